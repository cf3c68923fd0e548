// Package notebook describes the schema of the Notebook, which is the same in all of its versions.
// +groupName=kubeflow.org
// +versionName=v1
package notebook

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/workloads/pieces"
)

// Notebook is a workbench.
type Notebook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

// Spec holds nothing but the template.
type Spec struct {
	Template Template `json:"template,omitempty"`
}

// Template has no metadata, unlike that of a Deployment.
type Template struct {
	Spec pieces.NotebookPod `json:"spec,omitempty"`
}

// Status mirrors that of the pod.
type Status struct {
	Conditions     []Condition           `json:"conditions"`
	ReadyReplicas  int32                 `json:"readyReplicas"`
	ContainerState corev1.ContainerState `json:"containerState"`
}

// Condition is one of the pod's conditions.
type Condition struct {
	Type               string      `json:"type"`
	Status             string      `json:"status"`
	Reason             string      `json:"reason,omitempty"`
	Message            string      `json:"message,omitempty"`
	LastProbeTime      metav1.Time `json:"lastProbeTime,omitempty"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitempty"`
}
