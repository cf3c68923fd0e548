package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/conformance/crdcheck"
	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios"
)

type runFlags struct {
	tags    string
	jobs    int
	shuffle uint64
}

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
	cmd.Flags().StringVar(&f.tags, "tags", "", "run only the scenarios whose tags satisfy this `expression`")
	cmd.Flags().IntVar(&f.jobs, "jobs", 1, "number of control planes to share the scenarios among")
	cmd.Flags().Uint64Var(&f.shuffle, "shuffle", 0, "run in the random order of this `seed`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		chosen, crds, err := f.choose(paths)
		if err != nil {
			return err
		}
		return j.conclude(j.run(max(1, min(f.jobs, len(chosen))), func() error { return runSuite(j, chosen, crds, scenarios.Runner{}) }))
	}
	return cmd
}

// choose returns the scenarios to run, and whether the CRDs are to be compared too.
func (f *runFlags) choose(paths []string) (chosen []scenarios.Scenario, crds bool, err error) {
	if f.jobs < 1 {
		return nil, false, errors.New("--jobs must be at least 1")
	}
	if chosen, err = scenarios.Load(paths...); err != nil {
		return nil, false, err
	}
	// The comparison goes through the filter as if it were a scenario.
	if len(paths) == 0 {
		chosen = append(chosen, scenarios.Scenario{Feature: crdcheck.Suite, Tags: []string{crdcheck.Tag}})
	}
	if chosen, err = scenarios.Filter(chosen, f.tags); err != nil {
		return nil, false, err
	}
	all := len(chosen)
	chosen = slices.DeleteFunc(chosen, func(s scenarios.Scenario) bool { return len(s.Steps) == 0 })
	if f.shuffle != 0 {
		rand.New(rand.NewPCG(f.shuffle, 0)).Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	}
	return chosen, len(chosen) < all, nil
}

func runSuite(j *job, chosen []scenarios.Scenario, crds bool, runner scenarios.Runner) (err error) {
	ctx, subject := j.cmd.Context(), j.result.Subject
	fmt.Fprintf(j.cmd.ErrOrStderr(), "Running %d scenarios against %s, on Kubernetes %s\n", len(chosen), subject, subject.Kubernetes)
	var cases []reports.Case
	if crds {
		if j.result.Cases, err = crdcheck.Cases(ctx, j.clusters[0]); err != nil {
			return err
		}
	}
	bar := newProgress(j.cmd.ErrOrStderr(), len(chosen))
	defer bar.clear()
	runner.Flags, runner.Done = j.flags.repeat(), bar.add
	cases, err = runner.RunAll(ctx, j.clusters, chosen)
	j.result.Cases = slices.Concat(j.result.Cases, cases, scenarios.VanishedDefects(cases, subject.Defects))
	return err
}
