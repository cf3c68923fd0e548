package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
)

type runFlags struct {
	tags              string
	jobs              int
	shuffle           uint64
	rerunFailed, keep bool
}

// crdComparison goes through filters and shards as if it were a scenario.
var crdComparison = suite.Scenario{Feature: crdcheck.Suite, Tags: []string{crdcheck.Tag}}

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [FEATURES...]",
		Short: "Run the conformance suite, or your own features",
		Long: "Run the built-in suite, or the given features: files or folders, each optionally followed by :LINE. " +
			"A path that starts with builtin: is part of the built-in suite.",
		Example: "  odhsim run --tags '@conversion and not @provisional'\n  odhsim run my.feature --target my-operator.yaml",
	}
	j, f := newJob(cmd), &runFlags{}
	j.addAllowWrites()
	j.addShard()
	cmd.Flags().StringVar(&f.tags, "tags", "", "run only the scenarios whose tags satisfy this `expression`")
	cmd.Flags().IntVar(&f.jobs, "jobs", 0, "number of control planes to share the scenarios among; by default one per core, up to 4, for a long run on the reference")
	cmd.Flags().Uint64Var(&f.shuffle, "shuffle", 0, "run in the random order of this `seed`")
	cmd.Flags().BoolVar(&f.rerunFailed, "rerun-failed", false,
		"run again what failed in the result that the --out folder holds, with the same settings, and keep its other cases")
	cmd.Flags().BoolVar(&f.keep, "keep", false, "at the first failure, hold the cluster open as it is, until interrupted")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.rerunFailed {
			// The earlier result is this run's input.
			return nil
		}
		return j.withdrawEarlierVerdict()
	}
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if f.jobs < 0 || f.keep && f.jobs > 1 {
			return errors.New("--jobs cannot be negative, or more than 1 with --keep")
		}
		if f.rerunFailed {
			return f.rerun(j, paths)
		}
		all, err := suite.Load(paths...)
		if err != nil {
			return err
		}
		if len(paths) == 0 {
			all = slices.Insert(all, 0, crdComparison)
		}
		chosen, err := suite.Filter(all, f.tags)
		if err != nil {
			return err
		}
		return f.run(j, j.share(chosen), func() {})
	}
	return cmd
}

// run runs the scenarios, and calls afterwards before the result is stored.
func (f *runFlags) run(j *job, chosen []suite.Scenario, afterwards func()) error {
	if f.shuffle != 0 {
		rand.New(rand.NewPCG(f.shuffle, 0)).Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	}
	var runner suite.Runner
	if f.keep {
		kubeconfig, err := controlplane.ClaimKubeconfig(filepath.Join(j.dir, "kubeconfig"))
		if err != nil {
			return err
		}
		defer func() { _ = kubeconfig.Release() }()
		runner.OnFailure = func(cluster *testbed.Cluster, failed reports.Case) { j.keep(cluster, failed, kubeconfig) }
	}
	err := j.conclude(j.run(f.planes(j.flags.options, len(chosen)), func() error {
		defer afterwards()
		return runSuite(j, chosen, runner)
	}))
	if f.keep && errors.Is(err, errInterrupted) && j.result.Failing() {
		return errFindings
	}
	return err
}

// A control plane takes 1.5 GB, and as long to start as a few dozen scenarios take to run.
const (
	mostPlanes        = 4
	scenariosPerPlane = 60
	bytesPerPlane     = 3 << 30
)

func (f *runFlags) planes(cluster testbed.Options, scenarios int) int {
	if f.jobs > 0 || f.keep || cluster.Target != "" {
		return max(1, min(f.jobs, scenarios))
	}
	return max(1, min(mostPlanes, runtime.GOMAXPROCS(0), scenarios/scenariosPerPlane, int(usableMemory()/bytesPerPlane)))
}

// usableMemory is the machine's, or the container's limit if that is less.
func usableMemory() uint64 {
	limit, err := memlimit.FromCgroup()
	if err != nil {
		limit = math.MaxUint64
	}
	machine, _ := memlimit.FromSystem()
	return min(limit, machine)
}

func isComparison(s suite.Scenario) bool { return len(s.Steps) == 0 }

// share returns this shard's part. Dealing in turn spreads the slow features.
func (j *job) share(all []suite.Scenario) (part []suite.Scenario) {
	var whole []string
	for i, s := range all {
		if whole = append(whole, s.Gherkin()); i%j.shard.count() == j.shard.index() {
			part = append(part, s)
		}
	}
	j.shard.plan(whole)
	return part
}

func (j *job) keep(cluster *testbed.Cluster, failed reports.Case, kubeconfig *controlplane.Claim) {
	if j.cmd.Context().Err() != nil {
		return
	}
	fmt.Fprintf(j.cmd.ErrOrStderr(), "\nFAILED: %s\n%s", reports.FirstLine(failed.ID()), failed.Details())
	if !cluster.Simulated() {
		j.tell("Its objects stay on the cluster until Ctrl-C.")
		<-j.cmd.Context().Done()
	} else if err := hold(j.cmd, cluster, kubeconfig); err != nil {
		j.tell(err.Error())
	}
}

func runSuite(j *job, chosen []suite.Scenario, runner suite.Runner) (err error) {
	ctx, subject := j.cmd.Context(), j.result.Subject
	if slices.ContainsFunc(chosen, isComparison) {
		if j.result.Cases, err = crdcheck.Cases(ctx, j.clusters[0]); err != nil {
			return err
		}
	}
	chosen = slices.DeleteFunc(slices.Clone(chosen), isComparison)
	fmt.Fprintf(j.cmd.ErrOrStderr(), "Running %d scenarios against %s, on %s\n", len(chosen), subject, versionsOf(j.clusters[0]))
	bar := newProgress(j.cmd.ErrOrStderr(), len(chosen))
	defer bar.clear()
	runner.Flags, runner.Done = j.flags.repeat(), bar.add
	cases, err := runner.RunAll(ctx, j.clusters, chosen)
	j.result.Cases = append(j.result.Cases, cases...)
	return err
}
