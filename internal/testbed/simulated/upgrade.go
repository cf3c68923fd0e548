package simulated

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

// Upgrade replaces the platform's operator as OLM does, and leaves all stored objects as they are. It returns once the new
// operator has started. If OLM would refuse, the error is a *catalog.Refusal, and nothing has changed.
// A session's Close brings the first platform back.
func (c *Cluster) Upgrade(ctx context.Context, next Platform) error {
	members, err := c.platformMembers(next)
	if err != nil {
		return err
	}
	for _, crd := range c.changedAmong(c.ownCRDs(members)) {
		err := catalog.CheckReplacement(ctx, c.Client, crd)
		if err != nil {
			return err
		}
	}
	return inPhase("upgrading to "+next.String(), c.replacePlatform(ctx, next, members, false))
}

// Reinstall puts any platform, also an older one, on a cluster that holds none of its objects.
func (c *Cluster) Reinstall(ctx context.Context, p Platform) error {
	members, err := c.platformMembers(p)
	if err != nil {
		return err
	}
	for _, kind := range []string{api.DSCInitialization.Kind, api.DataScienceCluster.Kind} {
		err := c.requireNone(ctx, kind)
		if err != nil {
			return err
		}
	}
	return inPhase("installing "+p.String(), c.replacePlatform(ctx, p, members, true))
}

func (c *Cluster) requireNone(ctx context.Context, kind string) error {
	objects, err := await.Query{Kind: api.FirstVersionOf(kind)}.List(ctx, c.Client)
	if err == nil && len(objects.Items) > 0 {
		return fmt.Errorf("another release can be installed only before the %s is created", kind)
	}
	return err
}

// platformMembers reads what must be installed for a platform.
func (c *Cluster) platformMembers(p Platform) ([]member, error) {
	_, err := c.FirstPlatform()
	if err != nil {
		return nil, testbed.Unavailable(err.Error())
	}
	flavour := c.Target.Flavour
	if p.File == nil {
		installation, err := reference.Installation(api.ProjectODH, p.Release.In(flavour.Name), flavour)
		return []member{{Installation: installation, project: api.ProjectODH}}, err
	}
	if p.File.Flavour != "" && p.File.Flavour != flavour.Name {
		return nil, fmt.Errorf("%s is a build of flavour %s, and the cluster has %s", p.File.Path, p.File.Flavour, flavour.Name)
	}
	isGiven := func(file *target.File) bool { return file.Path == p.File.Path }
	if len(p.File.Images) > 0 && !slices.ContainsFunc(c.first.filesWithImages(), isGiven) {
		return nil, testbed.Unavailable(p.File.Path + " has images, which a cluster must be given when it starts: use --to-target")
	}
	var members []member
	for _, program := range p.File.Programs {
		installation, err := program.Installation(flavour)
		if err != nil {
			return nil, err
		}
		m := member{Installation: installation, program: &program}
		if !m.servesOtherProject() {
			members = append(members, m)
		}
	}
	return members, nil
}

func (m member) servesOtherProject() bool {
	return !m.servesKindOf(api.ProjectODH) && slices.ContainsFunc(api.Projects, m.servesKindOf)
}

func crdsOf(members []member) []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, m := range members {
		crds = append(crds, m.CRDs...)
	}
	return crds
}

// replacePlatform takes OLM's steps, in its order. afresh also takes away what only an earlier platform can have left.
func (c *Cluster) replacePlatform(ctx context.Context, next Platform, members []member, afresh bool) error {
	wasReference := c.CurrentPlatform().File == nil
	err := c.Operators.retirePlatform(ctx)
	if err != nil {
		return inPhase("stopping the old operator", err)
	}
	c.replaced = true
	oldVersion := c.PlatformRelease
	c.adopt(next, members)
	if wasReference != (next.File == nil) {
		err = c.removeOperands(ctx)
		if err != nil {
			return inPhase("removing the components' Deployments", err)
		}
	}
	// The conversion webhook must have an address by the time that a CRD names it.
	start, err := c.Operators.seatPlatform(ctx, members)
	if err != nil {
		return err
	}
	err = together(
		func() error { return inPhase("replacing the CRDs", c.replaceCRDs(ctx, members, afresh)) },
		func() error {
			return inPhase("replacing the ClusterServiceVersion", c.replaceCSV(ctx, members, oldVersion))
		},
	)
	if err != nil {
		return err
	}
	if next.File != nil && !afresh {
		err = c.hideUnusedLegacyKind(ctx)
		if err != nil {
			return inPhase("removing the stand-in for AcceleratorProfiles", err)
		}
	}
	err = c.startLateModuleStandIns(members)
	if err != nil {
		return inPhase("starting the stand-ins for modules", err)
	}
	return start(ctx)
}

// replaceCSV leaves the new ClusterServiceVersion as the only one, and has the Subscription name it.
func (c *Cluster) replaceCSV(ctx context.Context, members []member, oldVersion string) error {
	flavour := c.Target.Flavour
	owned := slices.DeleteFunc(crdsOf(members), func(crd *apiextensionsv1.CustomResourceDefinition) bool { return !isPlatformCRD(crd) })
	objects := openshift.Installation(flavour, c.PlatformRelease, owned)
	csv := objects[0]
	subscription := objects[1]
	old := openshift.Installation(flavour, oldVersion, nil)[0]
	if old.GetName() != csv.GetName() {
		err := client.IgnoreNotFound(c.Client.Delete(ctx, old))
		if err != nil {
			return err
		}
		err = await.Until(ctx, c.Client, await.For(old), await.Gone)
		if err != nil {
			return err
		}
	}
	// The user's own source and channel stay.
	err := c.Client.Create(ctx, testbed.Portable(subscription))
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	err = c.Client.Status().Patch(ctx, subscription.DeepCopy(), install.MergePatch(map[string]any{"status": subscription.Object["status"]}))
	if err != nil {
		return err
	}
	return install.Objects(ctx, c.Client, csv)
}

// removeOperands is for a step between the reference and a real operator. Their Deployments have the same names, and
// different selectors, which cannot be changed.
func (c *Cluster) removeOperands(ctx context.Context) error {
	deployments, err := testbed.Operands.List(ctx, c.Client)
	if err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		err := client.IgnoreNotFound(c.Client.Delete(ctx, &deployment))
		if err != nil {
			return err
		}
	}
	return nil
}

// hideUnusedLegacyKind removes the simulator's own CRD of AcceleratorProfiles. A real operator takes that CRD for a sign that
// the cluster has come from 2.x, and would then migrate workloads that no real cluster would have it migrate.
func (c *Cluster) hideUnusedLegacyKind(ctx context.Context) error {
	kind := openshift.MustAPI("AcceleratorProfile")
	leftOver, err := openshift.HasLegacyProfiles(ctx, c.Client)
	if leftOver || err != nil {
		return err
	}
	crd := api.Object(api.CRD, "", kind.CRDName())
	err = client.IgnoreNotFound(c.Client.Delete(ctx, crd))
	if err != nil {
		return err
	}
	delete(c.servedCRDs, kind.CRDName())
	return await.Until(ctx, c.Client, await.For(crd), await.Gone)
}

// startLateModuleStandIns is for a platform with modules that follows one without.
func (c *Cluster) startLateModuleStandIns(members []member) error {
	if !c.HasOwnModules() || c.standsInForModules {
		return nil
	}
	return c.addModuleStandIns(c.standIns, members)
}

// restoreFirstPlatform ends a session that has upgraded the platform, or had it uninstalled.
func (u *undoer) restoreFirstPlatform(ctx context.Context) error {
	c := u.cluster
	u.mu.Lock()
	uninstalled := u.uninstalled
	namespaces := slices.Clone(u.deletedNamespaces)
	u.mu.Unlock()
	for _, name := range namespaces {
		c.spareNamespaces.Delete(name)
		err := await.Until(ctx, c.Client, await.Query{Kind: api.Namespace, Name: name}, notBeingDeleted)
		if err != nil {
			return fmt.Errorf("waiting for a namespace that the target has deleted: %w", err)
		}
	}
	if !c.replaced && !uninstalled {
		return nil
	}
	first, err := c.FirstPlatform()
	if err != nil {
		return err
	}
	err = c.Reinstall(ctx, first)
	c.replaced = false
	return err
}

func notBeingDeleted(objects []unstructured.Unstructured) error {
	if len(objects) > 0 && objects[0].GetDeletionTimestamp() != nil {
		return await.Gone(objects)
	}
	return nil
}
