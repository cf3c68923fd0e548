package openshift

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/release"
)

// LoosePodSchema returns a pod's spec with every field that Kubernetes has, and no rule but their types. Projects embed
// it from different versions of Kubernetes and relax it in their own ways, and this admits whatever any of them does.
func LoosePodSchema() *apiextensionsv1.JSONSchemaProps {
	newest := newestPod()
	pod := newest.DeepCopy()
	release.WalkSchema(pod, func(field string, schema *jsonSchema) {
		schema.Required = nil
		schema.Default = nil
		schema.XListType = nil
		schema.XListMapKeys = nil
		if field == "metadata" {
			schema.XPreserveUnknownFields = new(true)
		}
	})
	return pod
}
