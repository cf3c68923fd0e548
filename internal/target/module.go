package target

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
)

// A Module describes a module that the platform does not know, so that odhsim can create its object.
type Module struct {
	Kind string         `yaml:"kind"`
	Spec map[string]any `yaml:"spec,omitempty"`
}

// IsModule reports whether the target is a module operator.
func (f *File) IsModule() bool { return f.Module != nil || len(f.Replaces) > 0 }

func (f *File) checkModule() error {
	field := "replaces"
	if f.Module != nil {
		field = "module"
	}
	switch {
	case !f.IsModule():
		return nil
	case f.Module != nil && len(f.Replaces) > 0:
		return f.ErrorAt(field, "a target that replaces a component takes no module, since the platform makes its object")
	case len(f.Replaces) > 1:
		return f.ErrorAt(field, "a target is one module, so it replaces one component")
	case len(f.Implements) > 0:
		return f.ErrorAt(field, "a module runs beside the reference, so it implements none of %v", api.Projects)
	case f.Module != nil && f.Module.Kind == "":
		return f.ErrorAt(field, "a module needs the kind of its object")
	case f.Module == nil:
		return nil
	}
	// This gives its numbers the types that objects have.
	written := f.Module.Spec
	f.Module.Spec = nil
	if err := api.Reshape(written, &f.Module.Spec); err != nil {
		return f.ErrorAt("module spec", "this cannot be the spec of an object: %v", err)
	}
	return nil
}

// ModuleCRD returns the one among the target's CRDs that is for a module's kind.
func (f *File) ModuleCRD(kind string, crds []*apiextensionsv1.CustomResourceDefinition) (*apiextensionsv1.CustomResourceDefinition, error) {
	field := "replaces"
	if f.Module != nil {
		field = "module kind"
	}
	for _, crd := range crds {
		if crd.Spec.Names.Kind != kind || crd.Spec.Scope != apiextensionsv1.ClusterScoped {
			continue
		}
		platformCanWrite := crd.Spec.Group == api.ComponentGroup.Group && slices.ContainsFunc(crd.Spec.Versions, isComponentVersion)
		if f.Module != nil || platformCanWrite {
			return crd, nil
		}
	}
	if f.Module != nil {
		return nil, f.ErrorAt(field, "none of the target's CRDs is for a cluster-scoped %s", kind)
	}
	return nil, f.ErrorAt(field, "none of the target's CRDs serves a cluster-scoped %s in %s", kind, api.ComponentGroup)
}

func isComponentVersion(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
	return version.Served && version.Name == api.ComponentGroup.Version
}

// addPlatformVariables gives the target's own containers the variables that the platform sets for a module's operator.
func (f *File) addPlatformVariables(deployment *unstructured.Unstructured, flavour api.Flavour) {
	variables := []struct{ name, value string }{
		{"APPLICATIONS_NAMESPACE", flavour.ApplicationsNamespace},
		{"MONITORING_NAMESPACE", flavour.MonitoringNamespace},
		{"ODH_MODULE_OPERATOR_PLATFORM_TYPE", flavour.Product},
	}
	for _, container := range Containers(deployment) {
		if !f.givesImageOf(container) {
			continue
		}
		env, _ := container["env"].([]any)
		for _, variable := range variables {
			env = slices.DeleteFunc(env, func(entry any) bool { return api.Contains(entry, map[string]any{"name": variable.name}) })
			env = append(env, map[string]any{"name": variable.name, "value": variable.value})
		}
		container["env"] = env
	}
}
