package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
)

// PreflightValidation asks whether every Module has a driver for a kernel.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=pfv
// +kubebuilder:deprecatedversion
type PreflightValidation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   v1beta2.Spec    `json:"spec"`
	Status PreflightStatus `json:"status,omitempty"`
}

// PreflightValidationList is a page of PreflightValidation objects.
// +kubebuilder:object:root=true
type PreflightValidationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PreflightValidation `json:"items"`
}

// PreflightStatus has its entries keyed by Module.
type PreflightStatus struct {
	CRStatuses map[string]*v1beta2.Verification `json:"crStatuses,omitempty"`
}
