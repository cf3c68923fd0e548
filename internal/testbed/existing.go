package testbed

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/footprint"
	"github.com/odhsim/odhsim/internal/target"
)

func (c *Cluster) connect(ctx context.Context) error {
	named := c.setup.file.Cluster
	config, err := named.Connect()
	if err != nil {
		return err
	}
	// The server takes the field manager of a write that names none from this.
	config.UserAgent = footprint.Manager
	c.Config = config
	err = c.openClient(ctx)
	if err != nil {
		return fmt.Errorf("reaching the cluster of context %q: %w", named.Context, err)
	}
	c.OpenShift = c.statedOpenShift(ctx)
	if !c.setup.AllowWrites {
		c.ReadOnly = "the cluster is read-only without --allow-writes"
	}
	if err := c.recoverEarlierRun(ctx); err != nil {
		return err
	}
	err = c.lookForPlatform(ctx)
	if err != nil {
		return fmt.Errorf("looking for a platform on the cluster of context %q: %w", named.Context, err)
	}
	if c.Target.Implements == nil {
		c.Target.Implements = c.servedProjects()
	}
	if err := c.recordBeforeWrites(ctx); err != nil {
		return err
	}
	if c.ReadOnly == "" {
		return nil
	}
	c.Config.Wrap(target.ReadOnly)
	c.Client, err = newClient(c.Config)
	return err
}

// lookForPlatform makes the cluster read-only, unless it is certain that no platform is there.
func (c *Cluster) lookForPlatform(ctx context.Context) error {
	for _, kind := range []schema.GroupVersionKind{api.DSCInitialization, api.DataScienceCluster} {
		// A 2.x platform serves only v1, so ask for whichever version there is.
		mapping, err := api.Mapping(c.Client.RESTMapper(), kind.GroupKind())
		if meta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return err
		}
		existing, err := await.Query{Kind: mapping.GroupVersionKind}.List(ctx, c.Client)
		switch {
		case apierrors.IsForbidden(err):
			c.ReadOnly = "this user may not see whether the cluster has a " + kind.Kind + ", so it is read-only"
		case err != nil:
			return err
		case len(existing.Items) > 0:
			c.HasPlatform = true
			c.ReadOnly = "the cluster already has a " + kind.Kind + ", so it is read-only"
		}
	}
	return nil
}

func (c *Cluster) servedProjects() []api.Project {
	var projects []api.Project
	for _, kind := range api.InScope {
		project := api.ProjectOf(kind.Group)
		_, err := c.Client.RESTMapper().RESTMapping(kind.GroupKind())
		if err == nil && !slices.Contains(projects, project) {
			projects = append(projects, project)
		}
	}
	return projects
}

// DefaultNamespace returns where kubectl would put an object that names no namespace.
func (c *Cluster) DefaultNamespace() (string, error) {
	if c.Simulated() {
		return metav1.NamespaceDefault, nil
	}
	return c.setup.file.Cluster.ContextNamespace()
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
