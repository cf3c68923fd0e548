package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/job"
)

func benchCommand() *cobra.Command {
	var loads strings.Builder
	for _, load := range bench.Loads {
		fmt.Fprintf(&loads, "\n  %-11s %s", load.Name, load.About)
	}
	cmd := &cobra.Command{
		Use:   "bench [LOADS...]",
		Short: "Measure reconcile latency and load, against a reference",
		Long: "Measure loads on the target, and fail on a significant regression against the other side. " +
			"A load is a file of your own, or one of:\n" + loads.String(),
		Example: "  odhsim bench --target new.yaml --against last-release.yaml\n" +
			"  odhsim bench ca-bundle --scale 10 --against baseline/result.json",
	}
	j := newJudgingJob(cmd)
	var options job.BenchOptions
	cmd.Flags().StringVar(&options.Against, "against", "",
		"reference, none, a target `file`, or the result.json of an earlier run; by default the reference, unless that is the target")
	cmd.Flags().Float64Var(&options.Threshold, "threshold", bench.DefaultThreshold,
		"ratio of latencies past which a significant difference fails")
	cmd.Flags().IntVar(&options.Rounds, "rounds", bench.DefaultRounds, "rounds of each load")
	cmd.Flags().Float64Var(&options.Scale, "scale", 1, "multiplies the number of namespaces, workloads, Modules and requests")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		options.Loads = names
		return j.Bench(cmd.Context(), options)
	}
	return cmd
}
