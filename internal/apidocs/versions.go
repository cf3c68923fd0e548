package apidocs

import (
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apiserver/pkg/server/mux"
	"k8s.io/apiserver/pkg/server/routes"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// installV2 serves one document for all kinds.
func (s Source) installV2(server *mux.PathRecorderMux) update {
	service, builtIn := routes.OpenAPI{Config: s.V2}.InstallV2(s.BuiltIn, server)
	return func(_, now []servedVersion) error {
		var parts []*spec.Swagger
		for _, version := range now {
			part, err := builder.BuildOpenAPIV2(version.crd, version.name, builder.Options{V2: true, IncludeSelectableFields: true})
			if err != nil {
				// As in kube-apiserver, one CRD that cannot be described does not hide the others.
				continue
			}
			part.Definitions = handler.PruneDefaults(part.Definitions)
			parts = append(parts, part)
		}
		whole, err := builder.MergeSpecs(builtIn, parts...)
		if err != nil {
			return err
		}
		return service.UpdateSpec(whole)
	}
}

// installV3 serves a document for each version of each group.
func (s Source) installV3(server *mux.PathRecorderMux) update {
	service := routes.OpenAPI{V3Config: s.V3}.InstallV3(s.BuiltIn, server)
	builtIn := map[string]bool{}
	for _, routes := range s.BuiltIn.RegisteredWebServices() {
		builtIn[routes.RootPath()] = true
	}
	return func(before, now []servedVersion) error {
		old := byPath(before)
		current := byPath(now)
		for path := range old {
			if current[path] == nil && !builtIn["/"+path] {
				service.DeleteGroupVersion(path)
			}
		}
		for path, versions := range current {
			if sameVersions(versions, old[path]) || builtIn["/"+path] {
				continue
			}
			whole, err := describeV3(versions)
			if err != nil {
				return err
			}
			service.UpdateGroupVersion(path, whole)
		}
		return nil
	}
}

func byPath(versions []servedVersion) map[string][]servedVersion {
	paths := map[string][]servedVersion{}
	for _, version := range versions {
		path := "apis/" + version.crd.Spec.Group + "/" + version.name
		paths[path] = append(paths[path], version)
	}
	return paths
}

func describeV3(versions []servedVersion) (*spec3.OpenAPI, error) {
	var parts []*spec3.OpenAPI
	for _, version := range versions {
		part, err := builder.BuildOpenAPIV3(version.crd, version.name, builder.Options{IncludeSelectableFields: true})
		if err == nil {
			parts = append(parts, part)
		}
	}
	return builder.MergeSpecsV3(parts...)
}
