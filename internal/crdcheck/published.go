package crdcheck

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/api"
)

// Published returns the five CRDs in scope, as a flavour of a release publishes them.
func Published(r *release.Release, flavour api.Flavour) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var published []*apiextensionsv1.CustomResourceDefinition
	for _, project := range api.Projects {
		crds, err := r.CRDs(project, flavour)
		if err != nil {
			return nil, err
		}
		for _, crd := range crds {
			if inScope(crd) {
				published = append(published, crd)
			}
		}
	}
	return published, nil
}

func inScope(crd *apiextensionsv1.CustomResourceDefinition) bool {
	for _, kind := range api.InScope {
		if kind.Group == crd.Spec.Group && kind.Kind == crd.Spec.Names.Kind {
			return true
		}
	}
	return false
}
