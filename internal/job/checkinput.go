package job

import (
	"context"
	"fmt"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/kernel"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/repository"
)

// load reads the manifests, and the old ones if there are any. It fails if that leaves nothing to check.
func (c *checking) load(ctx context.Context, given CheckOptions) error {
	crds, err := check.ReadCRDs(given.CRDs)
	if err != nil {
		return fmt.Errorf("--crds: %w", err)
	}
	reading := repository.Options{
		Stdin:        c.Stdin,
		Output:       c.Out,
		Exclude:      given.Exclude,
		Config:       given.Config,
		DeployedOnly: given.ToVersion != "",
		WorthJudging: crds.WorthJudging,
	}
	if c.readsModules {
		reading.WorthJudging = func(objects []manifest.Object) bool { return kernel.HasModules(objects) || crds.WorthJudging(objects) }
	}
	c.repository, err = repository.Load(given.Paths, reading)
	if err != nil {
		return err
	}
	for i := range c.repository.Clusters {
		c.repository.Clusters[i].CRDs = crds
	}
	if given.From != "" {
		err = c.repository.Follow(ctx, given.From)
		if err != nil {
			return fmt.Errorf("--from %s: %w", given.From, err)
		}
	}
	if c.readsModules {
		return c.requireModules()
	}
	return check.RequireWork(c.repository.Clusters)
}

// waive applies the configuration's waivers to the result. Only a complete check can tell that one is no longer needed.
func (c *checking) waive(complete bool) {
	stale := c.repository.Waive(c.result.Findings())
	if complete {
		last := &c.result.Inputs[len(c.result.Inputs)-1]
		last.Remarks = append(last.Remarks, stale...)
	}
}
