package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/api/components"
)

// DataScienceCluster chooses the platform's components.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=dsc
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
type DataScienceCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

// DataScienceClusterList is a page of DataScienceCluster objects.
// +kubebuilder:object:root=true
type DataScienceClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DataScienceCluster `json:"items"`
}

// Spec is the wanted state.
type Spec struct {
	Components Components `json:"components,omitempty"`
}

// Status is the observed state.
type Status struct {
	common.Status `json:",inline"`

	RelatedObjects      []corev1.ObjectReference `json:"relatedObjects,omitempty"`
	ErrorMessage        string                   `json:"errorMessage,omitempty"`
	Components          ComponentsStatus         `json:"components,omitempty"`
	Release             common.Release           `json:"release,omitempty"`
	InstalledComponents map[string]bool          `json:"installedComponents,omitempty"`
}

// Components has one stanza per component.
type Components struct {
	components.Shared `json:",inline"`

	DataSciencePipelines components.Pipelines `json:"datasciencepipelines,omitempty"`
	ModelMeshServing     common.Management    `json:"modelmeshserving,omitempty"`
	CodeFlare            common.Management    `json:"codeflare,omitempty"`
}

// ComponentsStatus has one entry per component.
type ComponentsStatus struct {
	components.SharedStatus `json:",inline"`

	DataSciencePipelines components.Status `json:"datasciencepipelines,omitempty"`
	ModelMeshServing     components.Status `json:"modelmeshserving,omitempty"`
	CodeFlare            components.Status `json:"codeflare,omitempty"`
}
