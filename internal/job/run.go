package job

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// RunOptions say which scenarios to run, and how.
type RunOptions struct {
	// Paths are features; by default the built-in suite is run.
	Paths []string
	Tags  string
	// Jobs is the number of control planes; by default it follows the machine.
	Jobs int
	// Shuffle is the seed of a random order; 0 keeps the order.
	Shuffle     uint64
	RerunFailed bool
	// Keep holds the cluster open at the first failure.
	Keep bool
}

// Run runs scenarios.
func (j *Job) Run(ctx context.Context, options RunOptions) error {
	if options.Jobs < 0 || options.Keep && options.Jobs > 1 {
		return errors.New("--jobs cannot be negative, or more than 1 with --keep")
	}
	if options.RerunFailed {
		return j.rerun(ctx, options)
	}
	if err := j.withdrawEarlierVerdict(); err != nil {
		return err
	}
	paths, err := j.featuresFor(options)
	if err != nil {
		return err
	}
	checks, err := suite.Select(paths, options.Tags)
	if err != nil {
		return err
	}
	return j.runChecks(ctx, j.Shard.shareOf(checks), options)
}

// featuresFor keeps a run that names no scenarios from passing a target for what the reference does beside it.
func (j *Job) featuresFor(options RunOptions) ([]string, error) {
	file := j.ownTarget()
	if file == nil || len(options.Paths) > 0 || options.Tags != "" {
		return options.Paths, nil
	}
	if !file.IsModule() {
		const nothingToRun = "the target implements none of the projects and is no module, so no built-in scenario is about it: " +
			"give features of your own"
		return nil, file.ErrorAt("implements", nothingToRun)
	}
	return []string{suite.BuiltIn + "module"}, nil
}

// ownTarget returns the target's file if it implements none of the projects. One that cannot be read is reported when it is started.
func (j *Job) ownTarget() *target.File {
	if j.Settings.Target == "" {
		return nil
	}
	file, err := target.Load(j.Settings.Target)
	if err != nil || len(file.Implements) > 0 {
		return nil
	}
	return file
}

func (j *Job) runChecks(ctx context.Context, checks []suite.Check, options RunOptions) error {
	if options.Shuffle != 0 {
		rand.New(rand.NewPCG(options.Shuffle, 0)).Shuffle(len(checks), func(a, b int) { checks[a], checks[b] = checks[b], checks[a] })
	}
	var runner suite.Runner
	if options.Keep {
		options.Jobs = 1
		kubeconfig, err := controlplane.ClaimKubeconfig(filepath.Join(j.Out, "kubeconfig"))
		if err != nil {
			return err
		}
		defer func() { _ = kubeconfig.Release() }()
		runner.OnFailure = func(cluster testbed.Cluster, failed reports.Case) { j.keepOpen(ctx, cluster, failed, kubeconfig) }
	}
	err := j.perform(func() error {
		clusters, err := j.startSeveral(ctx, j.planesFor(len(checks), options.Jobs))
		if len(clusters) > 0 {
			defer j.addEarlierCases()
		}
		if err != nil {
			return err
		}
		return j.runSuite(ctx, clusters, checks, runner)
	}, j.printText)
	if options.Keep && errors.Is(err, ErrInterrupted) && j.result.Failing() {
		return ErrFindings
	}
	return err
}

func (j *Job) runSuite(ctx context.Context, clusters []testbed.Cluster, checks []suite.Check, runner suite.Runner) error {
	scenarios := 0
	for _, check := range checks {
		if !check.ComparesCRDs {
			scenarios++
		}
	}
	fmt.Fprintf(j.Stderr, "Running %d scenarios against %s, on %s\n", scenarios, j.result.Subject, clusters[0].About().Versions())
	bar := newProgress(j.Stderr, scenarios)
	defer bar.clear()
	runner.Flags = j.Settings.asWords()
	runner.Done = bar.add
	cases, err := runner.RunAll(ctx, clusters, checks)
	j.result.Cases = append(j.result.Cases, cases...)
	return err
}

// keepOpen shows a failure, and leaves the cluster as it is until the user interrupts.
func (j *Job) keepOpen(ctx context.Context, cluster testbed.Cluster, failed reports.Case, kubeconfig *controlplane.Claim) {
	if ctx.Err() != nil {
		return
	}
	fmt.Fprintf(j.Stderr, "\nFAILED: %s\n%s", reports.FirstLine(failed.Title()), failed.Details())
	simulation, isSimulated := cluster.(*simulated.Cluster)
	if !isSimulated {
		j.tell("Its objects stay on the cluster until Ctrl-C.")
		<-ctx.Done()
		return
	}
	if err := j.offer(ctx, simulation, kubeconfig); err != nil {
		j.tell(err.Error())
	}
}
