// Package pieces holds what the schemas of the workloads share.
//
// Between them, the workloads have twelve pods and eleven more containers, which would be megabytes of generated YAML.
// So the pod is generated once, and the other types only mark where it goes. Package openshift fills in the marks.
// +groupName=pieces.odhsim.io
// +versionName=v1
package pieces

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pod is never served. It is here to have the schema of a pod generated.
type Pod struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec corev1.PodSpec `json:"spec"`
}

// NotebookPod marks the fields of a Notebook's pod.
type NotebookPod struct {
	Mark bool `json:"$notebookPod,omitempty"`
}

// ComponentPod marks the fields of the pod of a predictor, a transformer or an explainer.
type ComponentPod struct {
	Mark bool `json:"$componentPod,omitempty"`
}

// WorkerPod marks the fields of the pod of a predictor's workers.
type WorkerPod struct {
	Mark bool `json:"$workerPod,omitempty"`
}

// LLMPod marks the fields of a pod of an LLMInferenceService.
type LLMPod struct {
	Mark bool `json:"$llmPod,omitempty"`
}

// ServerContainer marks the fields of a model server's container.
type ServerContainer struct {
	Mark bool `json:"$serverContainer,omitempty"`
}

// OpenStatus accepts any status, since only controllers write one.
// +kubebuilder:pruning:PreserveUnknownFields
type OpenStatus struct{}
