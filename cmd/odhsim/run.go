package main

import (
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/job"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [FEATURES...]",
		Short: "Run the conformance suite, or your own features",
		Long: "Run the built-in suite, or the given features: files or folders, each optionally followed by :LINE. " +
			"A path that starts with builtin: is part of the built-in suite. For a module, the default is builtin:module.",
		Example: "  odhsim run --tags '@conversion and not @provisional'\n  odhsim run my.feature --target my-operator.yaml",
	}
	j := newJudgingJob(cmd)
	j.Settings.Flags.BoolVar(&j.Settings.AllowWrites, "allow-writes", false,
		"let scenarios write to an existing cluster that has no platform")
	j.Settings.Flags.StringVar(&j.Settings.Cluster, "cluster", "",
		"run on the cluster of this `name` that odhsim up is running, beside what it holds; writes and faults are undone")
	cmd.Flags().AddFlagSet(j.Settings.Flags)
	addShardFlag(cmd, j)
	var options job.RunOptions
	cmd.Flags().StringVar(&options.Tags, "tags", "", "run only the scenarios whose tags satisfy this `expression`")
	addJobsFlag(cmd, &options.Jobs)
	cmd.Flags().Uint64Var(&options.Shuffle, "shuffle", 0, "run in the random order of this `seed`")
	cmd.Flags().BoolVar(&options.RerunFailed, "rerun-failed", false,
		"run again what failed in the result that the --out folder holds, with the same settings, and keep its other cases")
	cmd.Flags().BoolVar(&options.Keep, "keep", false, "at the first failure, hold the cluster open as it is, until interrupted")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		options.Paths = paths
		return j.Run(cmd.Context(), options)
	}
	return cmd
}
