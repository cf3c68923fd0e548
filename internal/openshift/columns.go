package openshift

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

var kindsWithPods = []string{"Notebook", "InferenceService", "LLMInferenceService", "RayCluster", "RayJob", "PyTorchJob"}

// columns has kubectl get say why a workload waits.
func (a API) columns() []apiextensionsv1.CustomResourceColumnDefinition {
	if !slices.Contains(kindsWithPods, a.Kind) {
		return nil
	}
	const ready = `.status.conditions[?(@.type=="Ready")]`
	return []apiextensionsv1.CustomResourceColumnDefinition{
		{Name: "Ready", Type: "string", JSONPath: ready + ".status"},
		{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
		{Name: "Message", Type: "string", JSONPath: ready + ".message"},
	}
}
