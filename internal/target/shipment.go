package target

import (
	"cmp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/bundle"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/image"
	"github.com/odhsim/odhsim/internal/manifest"
)

// A Shipment is what a target's install and bundle put into a cluster.
type Shipment struct {
	// Namespace is where objects go that name none.
	Namespace string
	CRDs      []*apiextensionsv1.CustomResourceDefinition
	// Objects are all the others.
	Objects []manifest.Object
	// Deployments are those among them that run one of the target's images.
	Deployments []*unstructured.Unstructured
	// Bundle is nil for a target that has none.
	Bundle *bundle.Bundle
}

// Ships reports whether the target has manifests or a bundle to install.
func (f *File) Ships() bool { return len(f.Install) > 0 || f.Bundle != "" }

// Shipment reads the target's manifests and its bundle. scratch is a private folder.
func (f *File) Shipment(flavour api.Flavour, scratch string) (*Shipment, error) {
	s := &Shipment{Namespace: flavour.OperatorNamespace}
	if f.IsModule() {
		s.Namespace = flavour.ApplicationsNamespace
	}
	objects, err := manifest.Build(f.Install...)
	if err != nil {
		return nil, err
	}
	objects = withoutCertManager(objects)
	if f.Bundle != "" {
		s.Namespace = flavour.OperatorNamespace
		s.Bundle, err = bundle.Read(f.Bundle, scratch)
		if err != nil {
			return nil, err
		}
		objects = append(objects, s.Bundle.Objects(s.Namespace)...)
	}
	s.CRDs, err = CRDsAmong(objects)
	if err != nil {
		return nil, err
	}
	s.Objects = slices.DeleteFunc(objects, func(obj manifest.Object) bool { return obj.GroupVersionKind() == api.CRD })
	for _, obj := range s.Objects {
		if obj.GroupVersionKind() != api.Deployment || !slices.ContainsFunc(Containers(obj.Unstructured), f.givesImageOf) {
			continue
		}
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), s.Namespace))
		if f.IsModule() {
			f.addPlatformVariables(obj.Unstructured, flavour)
		}
		s.Deployments = append(s.Deployments, obj.Unstructured)
	}
	if len(s.Deployments) == 0 && len(f.Programs) == 0 {
		const nothingRuns = "none of the target's Deployments names one of its images, so nothing of it would run: they name [%s]"
		return nil, f.ErrorAt("images", nothingRuns, strings.Join(ImagesOf(s.Objects), ", "))
	}
	return s, nil
}

// Containers returns those of a Deployment, to be read or changed in place.
func Containers(deployment *unstructured.Unstructured) []map[string]any {
	items, _ := fieldpath.Path{"spec", "template", "spec", "containers"}.In(deployment.Object).([]any)
	var containers []map[string]any
	for _, item := range items {
		container, isObject := item.(map[string]any)
		if isObject {
			containers = append(containers, container)
		}
	}
	return containers
}

// ImagesOf returns each image that the Deployments among some objects name, once.
func ImagesOf(objects []manifest.Object) []string {
	var names []string
	for _, obj := range objects {
		if obj.GroupVersionKind() != api.Deployment {
			continue
		}
		for _, container := range Containers(obj.Unstructured) {
			name, _ := container["image"].(string)
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (f *File) givesImageOf(container map[string]any) bool {
	var given []*image.Image
	for _, candidate := range f.Images {
		given = append(given, &image.Image{Source: image.Source{Name: candidate.Name}})
	}
	name, _ := container["image"].(string)
	return image.Find(given, name) != nil
}
