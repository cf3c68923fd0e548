// Package existing is the back end for a cluster that the user names. It changes nothing there that it cannot put back.
package existing

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/running"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/existing/footprint"
	"github.com/odhsim/odhsim/internal/workspace"
)

// Options say which cluster to use, and how.
type Options struct {
	Named  target.Cluster
	Target testbed.Target
	// Release is what the cluster is taken to run.
	Release *release.Release
	// AllowWrites lets a cluster that has no platform be written to.
	AllowWrites bool
	// BesidePlatform extends that to one that has a platform. It is only for a cluster that odhsim up is running.
	BesidePlatform bool
	Warn           func(string)
}

type cluster struct {
	*testbed.Info
	*testbed.Lifetime
	*testbed.Sessions
	options Options
	// simulation is nil unless odhsim up is running the cluster, and lease unless that one may be written to.
	simulation *running.Cluster
	lease      *running.Lease
}

// Connect returns the cluster once it has been reached.
func Connect(ctx context.Context, options Options) (testbed.Cluster, error) {
	c := &cluster{Lifetime: testbed.NewLifetime(ctx), options: options}
	c.Info = &testbed.Info{
		FieldManager:    footprint.Manager,
		Kubeconfig:      options.Named.Kubeconfig,
		Target:          options.Target,
		Release:         options.Release,
		PlatformRelease: options.Release.Version.String(),
		// Scenarios need some kernel to name, and the cluster's nodes are not ours to ask.
		Kernel: openshift.Releases(controlplane.BuiltInMinor)[0].NodeInfo().KernelVersion,
		Log:    &workspace.Log{},
	}
	if err := c.Begin(ctx, c.connect); err != nil {
		return nil, err
	}
	c.Sessions = &testbed.Sessions{
		Info:            c.Info,
		Activity:        unseenActivity{},
		Namespace:       "odhsim-" + rand.String(5),
		NewUndoer:       func(s *testbed.Session) testbed.Undoer { return undoer{Session: s, lease: c.lease} },
		Uninterruptible: true,
	}
	if c.ReadOnly != "" {
		c.Sessions.Namespace = metav1.NamespaceDefault
	}
	return c, nil
}

// RestartTarget does nothing, since odhsim runs no operator here.
func (c *cluster) RestartTarget(context.Context) error { return nil }

// TakeDefectHits has none to give, since only the reference tells of them.
func (c *cluster) TakeDefectHits() []defects.Hit { return nil }

// unseenActivity stands for a target whose requests we cannot see. Waiting for its silence is then only a pause.
type unseenActivity struct{}

func (unseenActivity) SilentFor() time.Duration                        { return math.MaxInt64 }
func (unseenActivity) NoteWork()                                       {}
func (unseenActivity) CPUSeconds(context.Context) (float64, bool)      { return 0, false }
func (unseenActivity) IsOutOfWork(context.Context, time.Duration) bool { return false }

func (c *cluster) connect(ctx context.Context) error {
	named := c.options.Named
	config, err := named.Connect()
	if err != nil {
		return err
	}
	c.DefaultNamespace, err = named.ContextNamespace()
	if err != nil {
		return err
	}
	// The server takes the field manager of a write that names none from this.
	config.UserAgent = footprint.Manager
	if err := c.Info.Connect(ctx, config); err != nil {
		return fmt.Errorf("reaching the cluster of context %q: %w", named.Context, err)
	}
	c.describe(ctx)
	c.simulation = running.Serving(ctx, config)
	if !c.options.AllowWrites {
		c.ReadOnly = "the cluster is read-only without --allow-writes"
	}
	if err := c.recoverEarlierRun(ctx); err != nil {
		return err
	}
	if err := c.lookForPlatform(ctx); err != nil {
		return fmt.Errorf("looking for a platform on the cluster of context %q: %w", named.Context, err)
	}
	if err := c.recordBeforeWrites(ctx); err != nil {
		return err
	}
	if c.ReadOnly == "" {
		return c.takeLease(ctx)
	}
	config.Wrap(target.ReadOnly)
	return c.Info.Connect(ctx, config)
}

// describe finds out what the target file does not say.
func (c *cluster) describe(ctx context.Context) {
	clusterVersion := api.Object(api.Kind("config.openshift.io/v1", "ClusterVersion"), "", "")
	if c.Client.Get(ctx, client.ObjectKey{Name: "version"}, clusterVersion) == nil {
		c.OpenShift = api.Text(clusterVersion, "status", "desired", "version")
	}
	if c.Target.Implements == nil {
		c.Target.Implements = servedProjects(c.Client.RESTMapper())
	}
	if slices.Contains(c.Target.Implements, api.ProjectODH) {
		c.PlatformRelease = cmp.Or(c.Target.Release, c.PlatformRelease)
	}
}

func servedProjects(mapper meta.RESTMapper) []api.Project {
	var projects []api.Project
	for _, kind := range api.InScope {
		project := api.ProjectOf(kind.Group)
		_, err := mapper.RESTMapping(kind.GroupKind())
		if err == nil && !slices.Contains(projects, project) {
			projects = append(projects, project)
		}
	}
	return projects
}

// lookForPlatform makes the cluster read-only, unless it is certain that no platform is there.
func (c *cluster) lookForPlatform(ctx context.Context) error {
	for _, kind := range []schema.GroupVersionKind{api.DSCInitialization, api.DataScienceCluster} {
		// A 2.x platform serves only v1, so ask for whichever version there is.
		mapping, err := api.Mapping(c.Client.RESTMapper(), kind.GroupKind())
		if meta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return err
		}
		found, err := await.Query{Kind: mapping.GroupVersionKind}.List(ctx, c.Client)
		switch {
		case apierrors.IsForbidden(err):
			c.ReadOnly = "this user may not see whether the cluster has a " + kind.Kind + ", so it is read-only"
		case err != nil:
			return err
		case len(found.Items) > 0:
			c.notePlatform(kind.Kind)
		}
	}
	return nil
}

func (c *cluster) notePlatform(kind string) {
	c.HasPlatform = true
	if c.options.BesidePlatform {
		return
	}
	c.ReadOnly = "the cluster already has a " + kind + ", so it is read-only"
	if c.simulation != nil {
		c.ReadOnly += " without --cluster " + c.simulation.Name
	}
}

// takeLease lets scenarios cause faults, on a cluster that odhsim up is running.
func (c *cluster) takeLease(ctx context.Context) error {
	if c.simulation == nil {
		return nil
	}
	// An interrupted scenario still undoes its faults, and must do so before the lease ends.
	lease, err := c.simulation.Lease(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	c.OnStop(lease.Close)
	c.lease = lease
	c.Kernel = lease.Kernel
	return nil
}

// LeaseOf returns what causes faults on a cluster, or nil unless odhsim up is running it and it may be written to.
func LeaseOf(other testbed.Cluster) *running.Lease {
	if c, isExisting := other.(*cluster); isExisting {
		return c.lease
	}
	return nil
}
