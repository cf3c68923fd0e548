package testbed

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/driver"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference"
	"github.com/odhsim/odhsim/internal/reference/olm"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/workloads"
	"github.com/odhsim/odhsim/internal/workspace"
)

func (c *Cluster) boot(ctx context.Context) error {
	programs, err := findBinaries(ctx, c.setup.Assets)
	if err != nil {
		return err
	}
	c.release, err = programs.release(c.setup.OpenShift)
	if err != nil {
		return err
	}
	c.OpenShift = c.release.Version()
	space, err := workspace.New()
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, space.Close)
	assets, err := c.assets(ctx, space)
	if err != nil {
		return err
	}
	var members []member
	var loading errgroup.Group
	loading.Go(func() (err error) {
		openshift.CRDs()
		if members, err = c.members(); err != nil {
			c.end(err)
		}
		return err
	})
	c.Plane, err = controlplane.Start(ctx, space, controlplane.Options{Assets: assets, Emulate: programs.emulation(c.release)}, c.end)
	if err = cmp.Or(loading.Wait(), err); err != nil {
		return err
	}
	c.Config = c.Plane.Config
	c.Plane.Network.RouteRest(c.Plane.Network.HTTPS(ctx, openshift.StandIn()))
	if err := c.openClient(ctx); err != nil {
		return err
	}
	loading.Go(func() error {
		err := c.installAPIs(ctx, members)
		if err != nil {
			c.end(cmp.Or(c.Behind(err), err))
		}
		return err
	})
	if err := cmp.Or(c.prepareRest(ctx, space, members), loading.Wait()); err != nil {
		return err
	}
	if err := c.Plane.StartControllers(); err != nil {
		return err
	}
	return together(
		func() error { return c.startStandIns(ctx) },
		func() error { return c.Fleet.Reset(ctx, c.setup.nodes) },
		func() error {
			if err := c.seed(ctx, members); err != nil {
				return err
			}
			return c.startOperators(ctx)
		},
		// The controller manager makes this account, so it shows that the controllers run.
		func() error { return c.awaitDefaultAccount(ctx, metav1.NamespaceDefault) },
	)
}

func (c *Cluster) prepareRest(ctx context.Context, space *workspace.Workspace, members []member) error {
	if err := c.Plane.AwaitHealth(ctx); err != nil {
		return err
	}
	if err := openshift.EnforceSchemas(ctx, c.Client, c.Plane.Network); err != nil {
		return err
	}
	if err := c.startNodes(ctx, space); err != nil {
		return err
	}
	return c.prepareOperators(ctx, space, members)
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

func (c *Cluster) assets(ctx context.Context, space *workspace.Workspace) (dir string, err error) {
	if c.setup.Assets != "" {
		return c.setup.Assets, nil
	}
	if c.setup.Binary == "" {
		if c.setup.Binary, err = controlplane.BuildBinary(ctx); err != nil {
			return "", err
		}
	}
	return space.Path("bin"), controlplane.LinkAssets(space.Path("bin"), c.setup.Binary)
}

func (c *Cluster) startNodes(ctx context.Context, space *workspace.Workspace) (err error) {
	c.Fleet, err = fleet.Start(ctx, fleet.Options{
		Config: c.Config, Client: c.Client, HasDriver: c.hasDriver, System: c.release.NodeInfo(), Warn: c.setup.Warn,
		PluginGrace: func() time.Duration { return cmp.Or(c.timers.Load().PluginGrace, fleet.DefaultPluginGrace) },
	})
	if err == nil {
		c.Registry, err = registry.Start(ctx, space.Path("registry"), func() { _ = c.Fleet.CheckDrivers(ctx) })
	}
	return err
}

func (c *Cluster) hasDriver(ctx context.Context, moduleName, kernel string) bool {
	var module kmm.Module
	namespace, name, _ := strings.Cut(moduleName, "/")
	if c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &module) != nil || module.DeletionTimestamp != nil {
		return false
	}
	resolved, err := driver.Resolve(&module, kernel)
	if err != nil {
		return false
	}
	layers, err := resolved.Layers(ctx, c.Registry)
	return err == nil && resolved.Search(ctx, c.Registry, layers) == nil
}

// installAPIs serves the members' CRDs, and the facade's where no member has the same one.
func (c *Cluster) installAPIs(ctx context.Context, members []member) error {
	flavour := c.Target.Flavour
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, m := range members {
		for _, crd := range m.ServedCRDs(c.Plane.Network.Authority.Bundle) {
			if isPlatformCRD(crd) {
				metav1.SetMetaDataLabel(&crd.ObjectMeta, olm.ManagedLabel, "true")
				metav1.SetMetaDataLabel(&crd.ObjectMeta, olm.Key(flavour.Package+"."+flavour.OperatorNamespace), "")
			}
			crds = append(crds, crd)
		}
	}
	rest := slices.Clone(openshift.CRDs())
	for _, prerequisite := range c.setup.prerequisites {
		rest = append(rest, prerequisite.CRDs()...)
	}
	for _, crd := range rest {
		if !slices.ContainsFunc(crds, func(own *apiextensionsv1.CustomResourceDefinition) bool { return own.Name == crd.Name }) {
			crds = append(crds, crd)
		}
	}
	return install.CRDs(ctx, c.Client, c.Config, crds...)
}

func isPlatformCRD(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return strings.HasSuffix(crd.Spec.Group, ".opendatahub.io")
}

func (c *Cluster) seed(ctx context.Context, members []member) error {
	objects, err := openshift.Seed(c.release, c.Plane.Network.Authority, c.setup.nodes.Size() == 1)
	if err != nil {
		return err
	}
	var owned []*apiextensionsv1.CustomResourceDefinition
	var theirs []*unstructured.Unstructured
	for _, m := range members {
		owned = append(owned, slices.DeleteFunc(slices.Clone(m.CRDs), func(crd *apiextensionsv1.CustomResourceDefinition) bool { return !isPlatformCRD(crd) })...)
		theirs = append(theirs, m.Seed...)
	}
	for _, prerequisite := range c.setup.prerequisites {
		objects = append(objects, prerequisite.Objects()...)
	}
	// The first ClusterServiceVersion takes the server as long as all the rest.
	installation := append([]*unstructured.Unstructured{api.Object(api.Namespace, "", c.Target.Flavour.OperatorNamespace)},
		openshift.Installation(c.Target.Flavour, c.PlatformRelease(), owned)...)
	err = together(
		func() error { return install.Objects(ctx, c.Client, objects...) },
		func() error { return install.Objects(ctx, c.Client, installation...) },
	)
	if err != nil {
		return err
	}
	return install.Objects(ctx, c.Client, theirs...)
}

// PlatformRelease is the version of the Open Data Hub operator that answers, whoever supplies it.
func (c *Cluster) PlatformRelease() string {
	if slices.Contains(c.Target.Implements, api.ProjectODH) {
		return cmp.Or(c.Target.Release, reference.Release)
	}
	return reference.Release
}

// startStandIns runs the controllers that a real cluster would have, whatever the target.
func (c *Cluster) startStandIns(ctx context.Context) error {
	mgr, err := controllers.NewManager(controllers.TrackPasses(ctx, c.Plane.Audit.Hold), c.Config, c.Log, nil)
	if err != nil {
		return err
	}
	err = cmp.Or(openshift.AddServiceCA(mgr, c.Plane.Network.Authority.Bundle), workloads.AddControllers(mgr),
		builder.ControllerManagedBy(mgr).Named("drivers").For(api.Object(api.Module, "", "")).
			Complete(controllers.Reconciler(func(ctx context.Context, _ client.ObjectKey) error {
				return c.Fleet.CheckDrivers(ctx)
			})))
	if err == nil {
		_, err = controllers.Start(ctx, mgr, c.end)
	}
	return err
}
