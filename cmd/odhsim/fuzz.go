package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/fuzz"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workspace"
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
	j, options := newJob(cmd), fuzz.Options{}
	cmd.Flags().Int64Var(&options.Seed, "seed", 1, "seed of every mutation")
	cmd.Flags().DurationVar(&options.Duration, "duration", time.Minute, "how long to search; confirming takes a little more")
	cmd.Flags().IntVar(&options.Rounds, "rounds", 0, "stop after this many rounds, and not by the clock unless --duration is given")
	crds := cmd.Flags().String("crds", "", "file or `folder` of any project's CRDs, to check their schemas and rules in place of the target")
	j.addShard()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Duration <= 0 || options.Rounds < 0 {
			return errors.New("--duration and --rounds must be positive")
		} else if options.Rounds > 0 && !cmd.Flags().Changed("duration") {
			options.Duration = 0
		}
		if *crds != "" {
			folder, err := schemas.Read(*crds)
			if err != nil {
				return err
			}
			options.CRDs = folder.CRDs
			options.CRDPath = *crds
			if len(folder.Patches) > 0 {
				j.tell("These patches are not applied; to include them, fuzz the output of kustomize build: " + strings.Join(folder.Patches, ", "))
			}
		}
		j.shard.plan(options.Seed, options.Rounds, options.Duration, options.CRDs)
		return j.conclude(j.run(1, func() error { return runCampaign(j, options) }))
	}
	return cmd
}

// runCampaign stops the job's cluster if there is something to confirm.
func runCampaign(j *job, options fuzz.Options) error {
	options.Progress, options.Shard, options.Shards = j.tell, j.shard.index(), j.shard.count()
	options.Fresh = func(ctx context.Context) (*testbed.Cluster, error) {
		if err := j.clusters[0].Stop(); err != nil {
			return nil, err
		}
		return j.startCluster(ctx)
	}
	campaign, findings, err := fuzz.Run(j.cmd.Context(), j.clusters[0], options)
	for i, finding := range findings {
		if finding.Reproducer != "" {
			findings[i].Rerun = strings.TrimSpace("odhsim run " + workspace.Quote(filepath.Join(j.dir, finding.File)) + " " + j.flags.repeat())
		}
	}
	j.result.Campaign, j.result.Cases = campaign, append(j.result.Cases, findings...)
	return err
}
