package webhook

import (
	"context"
	"net/http"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/release"
)

// defaulterFillsStanzas is lacking where the library answers with the Go type's JSON only if a default was set.
const defaulterFillsStanzas release.Capability = "defaulter-fills-stanzas"

// defaultDSC answers with the Go type's own JSON, so every component's key appears and the schema's defaults then fill it.
func (g guard) defaultDSC(_ context.Context, request admission.Request) admission.Response {
	dsc := &unstructured.Unstructured{}
	if err := api.Reshape(request.Object, &dsc.Object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if err := rewriteDSC(g.Release, dsc); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	changed := g.setDefaults(dsc)
	if !changed && !g.Release.Has(defaulterFillsStanzas) {
		return admission.Allowed("")
	}
	// A v1 client that replaces the whole object does not send the annotation back.
	var old metav1.PartialObjectMetadata
	if err := api.Reshape(request.OldObject, &old); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if kept := old.Annotations[keptAnnotation]; kept != "" && request.Kind.Version == "v1" {
		setAnnotation(dsc, keptAnnotation, kept)
	}
	response := admission.PatchResponseFromRaw(request.Object.Raw, []byte(api.JSON(dsc.Object)))
	// A field that the Go type only omits, such as a false, must stay in the object.
	response.Patches = slices.DeleteFunc(response.Patches, func(p jsonpatch.Operation) bool { return p.Operation == "remove" })
	if len(response.Patches) == 0 {
		response.PatchType = nil
	}
	return response
}

// setDefaults fills in the fields that a managed component must not leave empty, and reports whether there were any.
func (g guard) setDefaults(dsc *unstructured.Unstructured) (changed bool) {
	defaults := []struct {
		path  []string
		value string
	}{
		{[]string{"modelregistry", "registriesNamespace"}, g.Flavour.RegistriesNamespace},
		{[]string{"kserve", "nim", stateField}, string(common.Managed)},
	}
	for _, field := range defaults {
		path := append([]string{"spec", "components"}, field.path...)
		if isManaged(dsc, "spec", field.path[0]) && api.Text(dsc, path...) == "" {
			_ = unstructured.SetNestedField(dsc.Object, field.value, path...)
			changed = true
		}
	}
	return changed
}

func setAnnotation(obj *unstructured.Unstructured, key, value string) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), map[string]string{key: value}))
}

// takeAnnotation removes an annotation, and returns its value.
func takeAnnotation(obj *unstructured.Unstructured, key string) string {
	value := obj.GetAnnotations()[key]
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", key)
	return value
}
