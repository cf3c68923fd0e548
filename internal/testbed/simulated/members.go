package simulated

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/bundle"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference"
	"github.com/odhsim/odhsim/internal/reference/olm"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/workspace"
)

// A member is one operator of the cluster, with all that must be installed for it: a program of the target, what the target
// ships, or else the reference for one project.
type member struct {
	target.Installation
	program  *target.Program
	shipment *target.Shipment
	project  api.Project
}

// members returns the target's own, and the reference for each project that the target does not implement.
func (c *Cluster) members(space *workspace.Workspace) ([]member, error) {
	members, err := c.targetMembers(space)
	if err != nil {
		return nil, err
	}
	crds := crdsOf(members)
	if err := c.describeOwnKinds(crds); err != nil {
		return nil, err
	}
	if c.Release.Precedes(c.PlatformRelease) {
		c.Release = c.Release.WithComponentsOf(crds)
	}
	for _, project := range c.Target.Implements {
		// This spares the user a suite of scenarios that all fail for one missing path.
		if !slices.ContainsFunc(members, func(m member) bool { return m.servesKindOf(project) }) {
			return nil, fmt.Errorf("%s implements %s, but none of its crds is for a kind of that project", c.options.File.Path, project)
		}
	}
	for _, project := range api.Projects {
		if slices.Contains(c.Target.Implements, project) {
			continue
		}
		installation, err := reference.Installation(project, c.referenceRelease(), c.Target.Flavour)
		if err != nil {
			return nil, err
		}
		if c.options.PatchCRD != nil {
			for _, crd := range installation.CRDs {
				c.options.PatchCRD(crd)
			}
		}
		members = append(members, member{Installation: installation, project: project})
	}
	return members, nil
}

func (c *Cluster) targetMembers(space *workspace.Workspace) ([]member, error) {
	file := c.options.File
	var members []member
	for _, program := range file.Programs {
		installation, err := program.Installation(c.Target.Flavour)
		if err != nil {
			return nil, err
		}
		members = append(members, member{Installation: installation, program: &program})
	}
	if !file.Ships() {
		return members, nil
	}
	shipment, err := file.Shipment(c.Target.Flavour, space.Path("bundle"))
	if err != nil {
		return nil, err
	}
	return append(members, member{Installation: target.Installation{CRDs: shipment.CRDs}, shipment: shipment}), nil
}

// servedCRDs returns copies of the member's CRDs, each with a conversion webhook that leads to it.
func (m member) servedCRDs(authority []byte) []*apiextensionsv1.CustomResourceDefinition {
	if m.shipment == nil {
		return m.ServedCRDs(authority)
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, crd := range m.CRDs {
		crds = append(crds, crd.DeepCopy())
	}
	return crds
}

func (m member) servesKindOf(project api.Project) bool {
	for _, kind := range api.InScope {
		isItsCRD := func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == api.CRDName(kind) }
		if api.ProjectOf(kind.Group) == project && slices.ContainsFunc(m.CRDs, isItsCRD) {
			return true
		}
	}
	return false
}

// ownCRDs returns the members' CRDs as they are served, with the labels that OLM gives to those of the platform.
func (c *Cluster) ownCRDs(members []member) []*apiextensionsv1.CustomResourceDefinition {
	flavour := c.Target.Flavour
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, m := range members {
		for _, crd := range m.servedCRDs(c.Plane.Network.Authority.Bundle) {
			if isPlatformCRD(crd) {
				metav1.SetMetaDataLabel(&crd.ObjectMeta, olm.ManagedLabel, "true")
				metav1.SetMetaDataLabel(&crd.ObjectMeta, olm.Key(flavour.Package+"."+flavour.OperatorNamespace), "")
			}
			crds = append(crds, crd)
		}
	}
	return crds
}

// chooseCRDs takes the members' CRDs, and the facade's where no member has the same one.
func (c *Cluster) chooseCRDs(members []member) error {
	crds := c.ownCRDs(members)
	standIns, err := c.firstKueueCRDs()
	if err != nil {
		return err
	}
	standIns = append(standIns, openshift.CRDs(c.Release)...)
	// Their InstallPlans would create these, but now they cost less, and the garbage collector knows them from its start.
	for _, prerequisite := range c.options.Prerequisites {
		standIns = append(standIns, prerequisite.CRDs()...)
	}
	for _, crd := range standIns {
		if !slices.ContainsFunc(crds, func(own *apiextensionsv1.CustomResourceDefinition) bool { return own.Name == crd.Name }) {
			crds = append(crds, crd)
		}
	}
	c.firstCRDs = crds
	c.servedCRDs = map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, crd := range crds {
		c.servedCRDs[crd.Name] = crd
	}
	return nil
}

func isPlatformCRD(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return strings.HasSuffix(crd.Spec.Group, ".opendatahub.io")
}

// seed creates what an OpenShift cluster with the platform's operator installed would hold, and then the members' own objects.
func (c *Cluster) seed(ctx context.Context, members []member) error {
	singleNode := c.options.Nodes.Size() == 1
	clusterObjects, err := openshift.Seed(c.openShift, c.Plane.Network.Authority, singleNode)
	if err != nil {
		return err
	}
	var platformCRDs []*apiextensionsv1.CustomResourceDefinition
	var memberObjects []*unstructured.Unstructured
	for _, m := range members {
		for _, crd := range m.CRDs {
			if isPlatformCRD(crd) {
				platformCRDs = append(platformCRDs, crd)
			}
		}
		memberObjects = append(memberObjects, m.Seed...)
	}
	olmObjects := []*unstructured.Unstructured{api.Object(api.Namespace, "", c.Target.Flavour.OperatorNamespace)}
	olmObjects = append(olmObjects, c.platformInstallation(platformCRDs)...)
	// The first ClusterServiceVersion takes the server as long as all the rest.
	err = together(
		func() error { return install.Objects(ctx, c.Client, clusterObjects...) },
		func() error { return install.Objects(ctx, c.Client, olmObjects...) },
	)
	if err != nil {
		return err
	}
	return install.Objects(ctx, c.Client, memberObjects...)
}

// platformInstallation returns what OLM would have left for the platform's operator. If that comes in a bundle, its own
// ClusterServiceVersion is installed with the rest of the bundle.
func (c *Cluster) platformInstallation(crds []*apiextensionsv1.CustomResourceDefinition) []*unstructured.Unstructured {
	objects := openshift.Installation(c.Target.Flavour, c.PlatformRelease, crds)
	own := c.Bundle()
	if own == nil || !slices.Contains(c.Target.Implements, api.ProjectODH) {
		return objects
	}
	var kept []*unstructured.Unstructured
	for _, obj := range objects {
		if obj.GroupVersionKind() == api.Subscription {
			_ = unstructured.SetNestedField(obj.Object, own.Name, "status", "installedCSV")
			kept = append(kept, obj)
		}
	}
	return kept
}

// Bundle returns the one that the target was installed from, or nil.
func (c *Cluster) Bundle() *bundle.Bundle {
	if c.Operators.shipped == nil {
		return nil
	}
	return c.Operators.shipped.Bundle
}
