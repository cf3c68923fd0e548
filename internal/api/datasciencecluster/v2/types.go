package v2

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
// +kubebuilder:storageversion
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

	RelatedObjects []corev1.ObjectReference `json:"relatedObjects,omitempty"`
	ErrorMessage   string                   `json:"errorMessage,omitempty"`
	Components     ComponentsStatus         `json:"components,omitempty"`
	Release        common.Release           `json:"release,omitempty"`
}

// Components has one stanza per component.
type Components struct {
	components.Shared `json:",inline"`
	Added             `json:",inline"`

	AIPipelines components.Pipelines `json:"aipipelines,omitempty"`
}

// Added holds the components that v1 has no place for.
type Added struct {
	Trainer        common.Management `json:"trainer,omitempty"`
	MLflowOperator common.Management `json:"mlflowoperator,omitempty"`
	SparkOperator  common.Management `json:"sparkoperator,omitempty"`
}

// ComponentsStatus has one entry per component.
type ComponentsStatus struct {
	components.SharedStatus `json:",inline"`
	AddedStatus             `json:",inline"`

	AIPipelines components.Status `json:"aipipelines,omitempty"`
}

// AddedStatus holds the status entries of the Added components.
type AddedStatus struct {
	Trainer        components.Status `json:"trainer,omitempty"`
	MLflowOperator components.Status `json:"mlflowoperator,omitempty"`
	SparkOperator  components.Status `json:"sparkoperator,omitempty"`
}
