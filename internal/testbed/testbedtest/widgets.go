package testbedtest

import (
	"context"
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/schemas"
)

const widgetsCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wd]}
  versions:
  - name: v1
    served: true
    storage: false
    subresources: {status: {}}
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              note: {type: string}
              size: {type: integer, maximum: 10}
              colour:
                type: string
                x-kubernetes-validations: [{rule: self == oldSelf, message: the colour is fixed}]
              limits:
                type: object
                properties: {low: {type: integer}, high: {type: integer}}
                x-kubernetes-validations: [{rule: self.low <= self.high, message: low is above high}]
          status:
            type: object
            properties:
              phase: {type: string}
              parts: {type: array, items: {type: string}}
  - {name: v2, served: true, storage: true, subresources: {status: {}}, schema: *schema}
`

// Widgets returns a small kind with two faults: the rule on spec.limits cannot be evaluated without both of its fields,
// and spec.colour, which should be fixed, can be removed and added back. It is stored as v2, and also served as v1.
func Widgets() *schemas.Kind {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	utilruntime.Must(yaml.UnmarshalStrict([]byte(widgetsCRD), crd))
	kind, err := schemas.New(crd)
	utilruntime.Must(err)
	return kind
}

// Validating returns an Admit function that judges the objects of a kind by its schemas.
func Validating(kind *schemas.Kind) func(obj, old *unstructured.Unstructured) error {
	return func(obj, old *unstructured.Unstructured) error {
		if obj.GetKind() != kind.Stored.GVK.Kind {
			return nil
		}
		version := kind.Version(obj.GroupVersionKind().Version)
		writesStatus := old != nil && api.JSON(obj.Object["status"]) != api.JSON(old.Object["status"])
		verdict := version.Admit(context.Background(), bodyOf(obj), bodyOf(old), writesStatus)
		if verdict.Accepted() {
			return nil
		}
		return apierrors.NewInvalid(version.GVK.GroupKind(), obj.GetName(), verdict.Errors)
	}
}

func bodyOf(obj *unstructured.Unstructured) schemas.Fields {
	if obj == nil {
		return nil
	}
	body := maps.Clone(obj.Object)
	delete(body, "apiVersion")
	delete(body, "kind")
	delete(body, "metadata")
	return body
}

// Parse reads YAML with the types that an unstructured object has. It panics on a mistake in the test.
func Parse[T any](text string) T {
	var open any
	utilruntime.Must(yaml.Unmarshal([]byte(text), &open))
	var value T
	utilruntime.Must(api.Reshape(open, &value))
	return value
}
