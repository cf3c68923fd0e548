package schemas

import (
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

// A Folder is the CRDs that a project keeps in one place.
type Folder struct {
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Patches are the files that hold only part of a CRD, for kustomize to merge. They are not applied.
	Patches []string

	sources map[string]manifest.Document
}

// Read returns the whole CRDs in a file or a folder, and passes over all else, such as a kustomization and its patches.
func Read(path string) (*Folder, error) {
	files, err := manifest.Files(path, ".yaml", ".yml", ".json")
	if err != nil {
		return nil, err
	}
	folder := &Folder{sources: map[string]manifest.Document{}}
	for _, file := range files {
		if err := folder.read(file); err != nil {
			return nil, err
		}
	}
	if len(folder.CRDs) == 0 {
		return nil, fmt.Errorf("%s holds no whole CustomResourceDefinition", path)
	}
	return folder, nil
}

func (f *Folder) read(file string) error {
	data, err := manifest.ReadFile(file)
	if err != nil {
		return err
	}
	objects, others, err := manifest.Split(file, data)
	if err != nil {
		return err
	}
	for _, other := range others {
		// A JSON patch is a list of operations.
		if other.Has("0", "op") {
			f.notePatch(file)
		}
	}
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() != api.CRD.GroupKind() {
			continue
		}
		if !obj.Source.Has("spec", "names") || !obj.Source.Has("spec", "group") {
			f.notePatch(file)
			continue
		}
		if err := f.add(obj); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) notePatch(file string) {
	if !slices.Contains(f.Patches, file) {
		f.Patches = append(f.Patches, file)
	}
}

func (f *Folder) add(obj manifest.Object) error {
	if obj.GroupVersionKind() != api.CRD {
		return obj.Source.Errorf([]string{"apiVersion"}, "Kubernetes serves CRDs only as %s", api.CRD.GroupVersion())
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := api.Reshape(obj, crd); err != nil {
		return obj.Source.Errorf(nil, "%v", err)
	}
	index := slices.IndexFunc(f.CRDs, func(other *apiextensionsv1.CustomResourceDefinition) bool { return other.Name == crd.Name })
	if index < 0 {
		f.CRDs = append(f.CRDs, crd)
		f.sources[crd.Name] = obj.Source
		return nil
	}
	if !reflect.DeepEqual(f.CRDs[index].Spec.Versions, crd.Spec.Versions) {
		first := f.sources[crd.Name]
		const rivals = "%s has other schemas at %s:%d: name a folder that holds one of them"
		return obj.Source.Errorf(nil, rivals, crd.Name, first.File, first.Line())
	}
	return nil
}
