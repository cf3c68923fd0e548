package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

const (
	againstReference = "reference"
	againstNone      = "none"
	maxScale         = 200
)

func benchCommand() *cobra.Command {
	var loads strings.Builder
	for _, load := range bench.Loads {
		fmt.Fprintf(&loads, "\n  %-11s %s", load.Name, load.About)
	}
	cmd := &cobra.Command{
		Use:     "bench [LOADS...]",
		Short:   "Measure reconcile latency and load, against a reference",
		Long:    "Measure loads on the target, and fail on a significant regression against the other side. The loads are:\n" + loads.String(),
		Example: "  odhsim bench --target new.yaml --against last-release.yaml\n  odhsim bench ca-bundle --scale 10 --against baseline/result.json",
	}
	j, options := newJob(cmd), bench.Options{}
	against := cmd.Flags().String("against", "", "reference, none, a target `file`, or the result.json of an earlier run; by default the reference, unless that is the target")
	threshold := cmd.Flags().Float64("threshold", bench.DefaultThreshold, "ratio of latencies past which a significant difference fails")
	cmd.Flags().IntVar(&options.Rounds, "rounds", bench.DefaultRounds, "rounds of each load")
	cmd.Flags().Float64Var(&options.Scale, "scale", 1, "multiplies the number of namespaces, workloads, Modules and requests")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if holdsResult(j.dir, *against) {
			return fmt.Errorf("this run would replace its own baseline in %s: choose another --out", j.dir)
		}
		return j.withdrawEarlierVerdict()
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		if options.Rounds < 1 || !(options.Scale > 0 && options.Scale <= maxScale) || !(*threshold >= 1) {
			return fmt.Errorf("--rounds and --threshold must be at least 1, and --scale above 0 and at most %d", maxScale)
		}
		if options.Loads, err = bench.Named(names...); err != nil {
			return err
		}
		if *against == "" && j.flags.options.Target != "" {
			*against = againstReference
		}
		if options.Baseline, err = readOtherSide(*against); err != nil {
			return err
		}
		options.Gate = bench.Regression(*threshold)
		return j.conclude(j.run(1, func() error { return runBench(j, options, *against) }))
	}
	return cmd
}

// readOtherSide returns a baseline, or checks a target file.
func readOtherSide(against string) (*reports.Result, error) {
	if against == "" || against == againstNone || against == againstReference {
		return nil, nil
	}
	if info, err := os.Stat(against); err != nil {
		return nil, err
	} else if !info.IsDir() && filepath.Ext(against) != ".json" {
		_, err := target.Load(against)
		return nil, err
	}
	baseline, err := reports.Load(against)
	if err == nil && baseline.Bench == nil {
		return nil, fmt.Errorf("%s holds no measurements: it is the result of %s", against, baseline.Command)
	}
	return baseline, err
}

func runBench(j *job, options bench.Options, against string) (err error) {
	ctx, cluster := j.cmd.Context(), j.clusters[0]
	switch {
	case against == againstReference:
		options.Against, err = cluster.Reference(ctx)
	case against != "" && against != againstNone && options.Baseline == nil:
		other, _ := j.flags.resolve(j.cmd, j.log)
		other.Target = against
		if options.Against, err = testbed.Start(ctx, other); err == nil {
			j.clusters = append(j.clusters, options.Against)
		}
	}
	if err != nil {
		return err
	}
	options.Progress = j.tell
	figures, cases, err := bench.Run(ctx, cluster, options)
	if j.result.Bench, j.result.Cases = figures, append(j.result.Cases, cases...); err == nil && len(j.result.Cases) == 0 && j.result.Claim == nil {
		return errors.New("none of these loads is about a project that the target implements")
	}
	return err
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
