package simulated

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/capacity"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/storage"
	"github.com/odhsim/odhsim/internal/workloads"
	"github.com/odhsim/odhsim/internal/workspace"
)

// boot goes in stages. Within each, whatever does not wait for something else runs at the same time.
func (c *Cluster) boot(ctx context.Context) error {
	space := c.options.Space
	if space == nil {
		var err error
		space, err = workspace.New()
		if err != nil {
			return err
		}
	}
	c.OnStop(space.Close)
	members, err := c.startEtcd(ctx, space)
	if err != nil {
		return err
	}
	err = c.startAPIServer(ctx)
	if err != nil {
		return err
	}
	err = c.Plane.StartControllers()
	if err != nil {
		return inPhase("starting the controller manager and the scheduler", err)
	}
	err = c.prepareNodesAndOperators(ctx, space, members)
	if err != nil {
		return err
	}
	c.kueue = c.newKueue(ctx, space)
	return c.startControllers(ctx, members)
}

// startEtcd reads what must be installed while etcd starts.
func (c *Cluster) startEtcd(ctx context.Context, space *workspace.Workspace) ([]member, error) {
	plane, err := c.chooseControlPlane(ctx, space)
	if err != nil {
		return nil, err
	}
	var members []member
	var reading errgroup.Group
	reading.Go(func() (err error) {
		// This parses OLM's large CRDs, and keeps them.
		openshift.CRDs(c.Release)
		members, err = c.members(space)
		if err != nil {
			c.End(err)
		}
		return err
	})
	reading.Go(func() error {
		err := c.prepareImages(space)
		if err != nil {
			c.End(err)
		}
		return err
	})
	c.Plane, err = controlplane.StartEtcd(ctx, space, plane, c.End)
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, inPhase("starting the control plane", err)
	}
	c.Kubeconfig = c.Plane.Kubeconfig()
	return members, c.chooseCRDs(members)
}

// chooseControlPlane settles the version of OpenShift, and finds or builds the binaries that serve it.
func (c *Cluster) chooseControlPlane(ctx context.Context, space *workspace.Workspace) (controlplane.Options, error) {
	programs, err := findBinaries(ctx, c.options.Assets)
	if err != nil {
		return controlplane.Options{}, err
	}
	c.openShift, err = programs.release(cmp.Or(c.options.OpenShift, programs.nearest(c.options.Release.OpenShift)))
	if err != nil {
		return controlplane.Options{}, err
	}
	c.OpenShift = c.openShift.Version()
	c.Kernel = c.openShift.NodeInfo().KernelVersion
	plane := controlplane.Options{Assets: c.options.Assets, Emulate: programs.emulation(c.openShift)}
	plane.ProgramsInPods = len(c.options.filesWithImages()) > 0
	if plane.Assets != "" {
		return plane, nil
	}
	if c.options.Binary == "" {
		c.options.Binary, err = controlplane.BuildBinary(ctx)
		if err != nil {
			return plane, err
		}
	}
	plane.Assets = space.Path("bin")
	return plane, inPhase("linking the control plane's programs", controlplane.LinkAssets(plane.Assets, c.options.Binary))
}

// startAPIServer returns once the server is healthy and serves the CRDs. It takes them from a snapshot, or else makes one.
func (c *Cluster) startAPIServer(ctx context.Context) error {
	restored, err := c.Plane.Restore(ctx, c.firstCRDs)
	if err != nil {
		return err
	}
	err = c.Plane.StartAPIServer(ctx)
	if err != nil {
		return inPhase("starting the control plane", err)
	}
	c.routeServices(ctx)
	err = c.Connect(ctx, c.Plane.Config)
	if err != nil {
		return inPhase("connecting to the API server", err)
	}
	// CRDs can be created while the API server is still on its way to being healthy.
	if restored {
		err = install.AwaitCRDs(ctx, c.Config, c.firstCRDs)
	} else {
		err = install.CRDs(ctx, c.Client, c.Config, c.firstCRDs...)
	}
	if err != nil {
		return inPhase("installing the CRDs", err)
	}
	err = c.Plane.AwaitHealth(ctx)
	if err != nil {
		return inPhase("waiting for the API server to be healthy", err)
	}
	if !restored {
		c.Plane.Save(ctx, c.firstCRDs)
	}
	return nil
}

func (c *Cluster) prepareNodesAndOperators(ctx context.Context, space *workspace.Workspace, members []member) error {
	if err := openshift.EnforceSchemas(ctx, c.Client, c.Plane.Network); err != nil {
		return inPhase("installing the workloads' schemas", err)
	}
	if err := c.startNodes(ctx, space); err != nil {
		return err
	}
	return c.Operators.prepare(ctx, space, members)
}

func (c *Cluster) startControllers(ctx context.Context, members []member) error {
	return together(
		func() error { return inPhase("starting the stand-in controllers", c.startStandIns(ctx, members)) },
		func() error { return inPhase("creating the nodes", c.Fleet.Reset(ctx, c.options.Nodes)) },
		func() error {
			if err := c.seed(ctx, members); err != nil {
				return inPhase("creating the objects of an OpenShift cluster", err)
			}
			// The target's OLM may have a part in the installs, so they go on while it starts.
			return together(
				func() error { return c.Operators.start(ctx) },
				func() error { return inPhase("installing the prerequisite operators", c.installPrerequisites(ctx)) },
			)
		},
		// The controller manager makes this account, so it shows that the controllers run.
		func() error { return c.AwaitDefaultAccount(ctx, metav1.NamespaceDefault) },
	)
}

// inPhase adds to an error what was being done. It leaves nil as it is.
func inPhase(phase string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", phase, err)
}

// together runs tasks at once, and returns the first error without waiting for the rest.
func together(tasks ...func() error) error {
	results := make(chan error, len(tasks))
	for _, task := range tasks {
		go func() { results <- task() }()
	}
	for range tasks {
		if err := <-results; err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) startNodes(ctx context.Context, space *workspace.Workspace) (err error) {
	c.Fleet, err = fleet.Start(ctx, fleet.Options{
		Config:       c.Config,
		Client:       c.Client,
		HasDriver:    c.hasDriver,
		FateByImage:  c.fateByImage,
		RunsPrograms: c.Pods.Runs,
		System:       c.openShift.NodeInfo(),
		Warn:         c.options.Warn,
		PluginGrace:  func() time.Duration { return cmp.Or(c.timers.Load().PluginGrace, fleet.DefaultPluginGrace) },
	})
	if err != nil {
		return inPhase("starting the simulated kubelet", err)
	}
	c.Registry, err = registry.Start(ctx, space.Path("registry"), func() { c.afterPush(ctx) })
	return inPhase("starting the image registry", err)
}

// startStandIns runs the controllers that a real cluster would have, whatever the target.
func (c *Cluster) startStandIns(ctx context.Context, members []member) error {
	mgr, err := controllers.NewManager(controllers.TrackPasses(ctx, c.Plane.Audit.Hold), c.Config, c.Log, nil)
	if err != nil {
		return err
	}
	c.standIns = mgr
	authority := c.Plane.Network.Authority
	serviceCA := openshift.ServiceCA{Bundle: authority.Bundle, HasProgram: c.Pods.Serves}
	if err := serviceCA.AddTo(mgr); err != nil {
		return err
	}
	if err := openshift.AddServingCertificates(mgr, authority); err != nil {
		return err
	}
	if err := c.addModuleStandIns(mgr, members); err != nil {
		return err
	}
	adders := []func(manager.Manager) error{storage.AddControllers}
	if !c.options.NoWorkloadPods {
		adders = append(adders, workloads.AddControllers, capacity.AddExplainer)
	}
	for _, add := range adders {
		err = add(mgr)
		if err != nil {
			return err
		}
	}
	if err := c.addOLMInstalls(mgr); err != nil {
		return err
	}
	checkDrivers := controllers.Reconciler(func(ctx context.Context, _ client.ObjectKey) error { return c.Fleet.CheckDrivers(ctx) })
	if err := builder.ControllerManagedBy(mgr).Named("drivers").For(api.Object(api.Module, "", "")).Complete(checkDrivers); err != nil {
		return err
	}
	_, err = controllers.Start(ctx, mgr, c.End)
	return err
}
