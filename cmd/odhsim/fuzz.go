package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/fuzz"
)

func fuzzCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fuzz",
		Short: "Look for defects with random mutations of the CRDs' objects",
		Long: "Mutate objects at random, and check CEL rules, conversion and reconciliation. " +
			"Each finding is shrunk, confirmed on a clean cluster, and written as a feature that odhsim run replays.",
		Example: "  odhsim fuzz --seed 7 --duration 5m\n  odhsim fuzz --crds config/crd/bases",
		Args:    cobra.NoArgs,
	}
	j := newJudgingJob(cmd)
	addShardFlag(cmd, j)
	var options fuzz.Options
	cmd.Flags().Int64Var(&options.Seed, "seed", 1, "seed of every mutation")
	cmd.Flags().DurationVar(&options.Duration, "duration", time.Minute, "how long to search; confirming takes a little more")
	cmd.Flags().IntVar(&options.Rounds, "rounds", 0, "stop after this many rounds, and not by the clock unless --duration is given")
	cmd.Flags().StringVar(&options.CRDPath, "crds", "",
		"file or `folder` of any project's CRDs, to check their schemas and rules in place of the target")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Rounds > 0 && !cmd.Flags().Changed("duration") {
			options.Duration = 0
		}
		return j.Fuzz(cmd.Context(), options)
	}
	return cmd
}
