package simulated

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/testbed"
)

// describeOwnKinds notes which CRDs a target has that implements none of the projects, and which of them is its module's.
func (c *Cluster) describeOwnKinds(crds []*apiextensionsv1.CustomResourceDefinition) error {
	file := c.options.File
	if len(file.Implements) > 0 {
		return nil
	}
	for _, crd := range crds {
		c.Target.OwnCRDs = append(c.Target.OwnCRDs, crd.Name)
	}
	if !file.IsModule() {
		return nil
	}
	module := &testbed.Module{}
	var kind string
	if file.Module != nil {
		kind = file.Module.Kind
		module.Spec = file.Module.Spec
	} else {
		replaced, err := c.Release.ComponentKeyed(file.Replaces[0])
		if err != nil {
			return err
		}
		kind = replaced.Kind
		module.Replaces = &replaced.Component
	}
	var err error
	module.CRD, err = file.ModuleCRD(kind, crds)
	if err != nil {
		return err
	}
	if module.Replaces == nil {
		err = c.refuseKnownModule(module.CRD)
	}
	c.Target.Module = module
	return err
}

// refuseKnownModule keeps the reference and the target from both reconciling one object.
func (c *Cluster) refuseKnownModule(crd *apiextensionsv1.CustomResourceDefinition) error {
	for _, component := range c.Release.Components {
		if component.Kind == crd.Spec.Names.Kind && component.GVK().Group == crd.Spec.Group {
			const known = "%s is a component of release %s: write \"replaces: [%s]\" in place of module"
			return c.options.File.ErrorAt("module", known, component.Kind, c.Release.Name, component.Key)
		}
	}
	return nil
}

// ObserveTarget calls observe for each of the target's own requests, until stop is called. It must return quickly.
func (c *Cluster) ObserveTarget(observe func(controlplane.Request)) (stop func()) {
	return c.Plane.Audit.Observe(func(request controlplane.Request) {
		if c.Operators.IsFromTarget(request) {
			observe(request)
		}
	})
}

// referenceRelease is what the reference plays: the chosen release, less the component that the target replaces.
func (c *Cluster) referenceRelease() *release.Release {
	module := c.Target.Module
	if module == nil || module.Replaces == nil {
		return c.options.Release
	}
	return c.options.Release.Replacing(module.Replaces.Kind)
}
