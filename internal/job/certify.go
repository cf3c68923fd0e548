package job

import (
	"context"
	"errors"
	"strings"

	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/fuzz"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// Certify runs every check that the target must answer for, and issues its certificate. A shard's is issued by Merge.
// jobs is the number of control planes for the scenarios, or 0 for it to follow the machine.
func (j *Job) Certify(ctx context.Context, jobs int) error {
	if jobs < 0 {
		return errors.New("--jobs cannot be negative")
	}
	if err := j.withdrawEarlierVerdict(); err != nil {
		return err
	}
	if j.Settings.Kubeconfig != "" || j.Signer.KeyFile != "" && j.Shard.part != nil {
		return errors.New("certify takes no kubeconfig, and shards are signed when they are merged")
	}
	file, err := certifiableTarget(j.Settings.Target)
	if err != nil {
		return err
	}
	if err := j.Signer.Load(); err != nil {
		return err
	}
	return j.perform(func() error {
		cluster, err := j.startComplete(ctx, j.options())
		if err != nil {
			return err
		}
		return j.runCertification(ctx, cluster, file, jobs)
	}, j.printText)
}

// certifiableTarget returns nil for the reference, which has no file.
func certifiableTarget(path string) (*target.File, error) {
	if path == "" {
		return nil, nil
	}
	file, err := target.Load(path)
	if err != nil {
		return nil, err
	}
	return file, certify.CheckTarget(file)
}

func (j *Job) runCertification(ctx context.Context, cluster *simulated.Cluster, file *target.File, jobs int) error {
	command := strings.TrimSpace("odhsim certify " + j.Settings.asWords())
	claim, err := certify.NewClaim(ctx, cluster.Info, file, j.Version, command)
	if err != nil {
		return err
	}
	certify.AddShipped(&claim, cluster.Pods.Images, cluster.Bundle())
	j.result.Claim = &claim
	checks, err := certify.Checks(claim)
	if err != nil {
		return err
	}
	err = j.shareChecks(ctx, j.Shard.shareOf(checks), jobs)
	if err != nil {
		return err
	}
	// A module answers for its contract alone.
	if cluster.Target.Module != nil {
		return nil
	}
	index, _ := j.Shard.position()
	if index == 0 {
		if err := j.runLatencyChecks(ctx, cluster); err != nil {
			return err
		}
	}
	return j.runCampaign(ctx, cluster, fuzz.Options{Seed: certify.Seed, Rounds: certify.CampaignRounds, EveryInvariant: true})
}

// shareChecks runs checks on the job's cluster and on further ones. It stops those, since latency is measured next.
func (j *Job) shareChecks(ctx context.Context, checks []suite.Check, jobs int) error {
	clusters, err := j.startUpTo(ctx, j.planesFor(len(checks), jobs))
	if err != nil {
		return err
	}
	err = j.runSuite(ctx, clusters, checks, suite.Runner{})
	for _, further := range clusters[1:] {
		err = errors.Join(err, further.Stop())
	}
	return err
}

func (j *Job) runLatencyChecks(ctx context.Context, cluster *simulated.Cluster) error {
	loads, err := bench.Named(certify.Loads...)
	if err != nil {
		return err
	}
	reference, err := cluster.ReferenceTwin(ctx)
	if err != nil {
		return err
	}
	return j.runBench(ctx, cluster, bench.Options{Loads: loads, Rounds: certify.LatencyRounds, Against: reference, Gate: bench.Generous})
}
