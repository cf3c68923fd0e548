package job

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/odhsim/odhsim/internal/fuzz"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/workspace"
)

// Fuzz runs a campaign, on the CRDs at options.CRDPath if that is set.
func (j *Job) Fuzz(ctx context.Context, options fuzz.Options) error {
	if err := j.withdrawEarlierVerdict(); err != nil {
		return err
	}
	if options.Duration < 0 || options.Rounds < 0 || options.Duration == 0 && options.Rounds == 0 {
		return errors.New("--duration and --rounds must be positive")
	}
	if options.CRDPath != "" {
		folder, err := schemas.Read(options.CRDPath)
		if err != nil {
			return err
		}
		options.CRDs = folder.CRDs
		if len(folder.Patches) > 0 {
			patches := strings.Join(folder.Patches, ", ")
			j.tell("These patches are not applied; to include them, fuzz the output of kustomize build: " + patches)
		}
	}
	j.Shard.notePlan(options.Seed, options.Rounds, options.Duration, options.CRDs)
	return j.perform(func() error {
		cluster, err := j.startComplete(ctx, j.options())
		if err != nil {
			return err
		}
		return j.runCampaign(ctx, cluster, options)
	}, j.printText)
}

// runCampaign stops the cluster if there is something to confirm, so that only one runs at a time.
func (j *Job) runCampaign(ctx context.Context, cluster *simulated.Cluster, options fuzz.Options) error {
	options.Progress = j.tell
	options.Shard, options.Shards = j.Shard.position()
	options.Fresh = func(ctx context.Context) (*simulated.Cluster, error) {
		if err := cluster.Stop(); err != nil {
			return nil, err
		}
		return j.startSimulated(ctx, j.options())
	}
	campaign, findings, err := fuzz.Run(ctx, cluster, options)
	for i, finding := range findings {
		if finding.Reproducer != "" {
			file := workspace.Quote(filepath.Join(j.Out, finding.File))
			findings[i].Rerun = strings.TrimSpace("odhsim run " + file + " " + j.Settings.asWords())
		}
	}
	j.result.Campaign = campaign
	j.result.Cases = append(j.result.Cases, findings...)
	return err
}
