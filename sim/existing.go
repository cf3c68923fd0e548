package sim

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/target"
)

func (c *Cluster) connect(ctx context.Context) (err error) {
	if c.Config, err = c.setup.file.Cluster.Connect(); err != nil {
		return err
	}
	if err := c.openClient(ctx); err != nil {
		return fmt.Errorf("reaching the cluster of context %q: %w", c.setup.file.Cluster.Context, err)
	}
	c.OpenShift = c.statedOpenShift(ctx)
	if !c.setup.AllowWrites {
		c.ReadOnly = "the cluster is read-only without --allow-writes"
	}
	for _, kind := range []schema.GroupVersionKind{api.DSCInitialization, api.DataScienceCluster} {
		// A 2.x platform serves only v1, so ask for whichever version there is.
		mapping, err := api.Mapping(c.Client.RESTMapper(), kind.GroupKind())
		if meta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return err
		}
		existing, err := await.Query{Kind: mapping.GroupVersionKind}.List(ctx, c.Client)
		if err != nil {
			return err
		}
		if len(existing.Items) > 0 {
			c.HasPlatform, c.ReadOnly = true, "the cluster already has a "+kind.Kind+", so it is read-only"
		}
	}
	if c.Target.Implements == nil {
		for _, kind := range api.InScope {
			project := api.ProjectOf(kind.Group)
			if _, err := c.Client.RESTMapper().RESTMapping(kind.GroupKind()); err == nil && !slices.Contains(c.Target.Implements, project) {
				c.Target.Implements = append(c.Target.Implements, project)
			}
		}
	}
	if c.ReadOnly != "" {
		c.Config.Wrap(target.ReadOnly)
		c.Client, err = newClient(c.Config)
	}
	return err
}

func (c *Cluster) openClient(ctx context.Context) error {
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	version, err := server.ServerVersionWithContext(ctx)
	if err != nil {
		return err
	}
	c.Version = effectiveVersion(version)
	c.Client, err = newClient(c.Config)
	return err
}
