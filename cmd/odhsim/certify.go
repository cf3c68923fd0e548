package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/fuzz"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/target"
)

func certifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "certify --target FILE",
		Short: "Issue a conformance report for a target",
		Long: "Run every profile that the target implements, a campaign with a fixed seed, and the latency checks, and write certificate.yaml. " +
			"Without a target it is a self-test. The status is 1 if the result is failure, and 2 if it is incomplete.",
		Example: "  odhsim certify --target my-operator.yaml --sign odhsim.key",
		Args:    cobra.NoArgs,
	}
	j, key := newJob(cmd), addSigner(cmd)
	j.addShard()
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		var file *target.File
		if given := j.flags.options; given.Kubeconfig != "" || key.path != "" && j.shard.Shard != nil {
			return errors.New("certify takes no kubeconfig, and shards are signed when they are merged")
		} else if given.Target != "" {
			if file, err = target.Load(given.Target); err == nil {
				err = certify.CheckTarget(file)
			}
		}
		if err = errors.Join(err, key.load()); err != nil {
			return err
		}
		j.finish = func() (err error) {
			if j.shard.Shard == nil {
				j.result.Certificate, err = certify.Issue(j.result)
			}
			return err
		}
		j.signer = key
		return j.conclude(j.run(1, func() error { return runCertification(j, file) }))
	}
	return cmd
}

func runCertification(j *job, file *target.File) error {
	claim, err := certify.NewClaim(j.cmd.Context(), j.clusters[0], file, ownVersion(), strings.TrimSpace("odhsim certify "+j.flags.repeat()))
	if err != nil {
		return err
	}
	j.result.Claim = &claim
	chosen, err := certify.Scenarios(claim)
	if err != nil {
		return err
	}
	if err := runSuite(j, j.share(slices.Insert(chosen, 0, crdComparison)), suite.Runner{}); err != nil {
		return err
	}
	if j.shard.index() == 0 {
		loads, _ := bench.Named(certify.Loads...)
		if err := runBench(j, bench.Options{Loads: loads, Rounds: certify.LatencyRounds, Gate: bench.Generous}, againstReference); err != nil {
			return err
		}
	}
	return runCampaign(j, fuzz.Options{Seed: certify.Seed, Rounds: certify.CampaignRounds, EveryInvariant: true})
}
