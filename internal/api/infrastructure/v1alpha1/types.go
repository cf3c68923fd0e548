package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
)

// HardwareProfile has the same fields as in v1.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:deprecatedversion:warning="infrastructure.opendatahub.io/v1alpha1 is deprecated; please use infrastructure.opendatahub.io/v1"
type HardwareProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   v1.Spec   `json:"spec"`
	Status v1.Status `json:"status,omitempty"`
}

// HardwareProfileList is a page of HardwareProfile objects.
// +kubebuilder:object:root=true
type HardwareProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HardwareProfile `json:"items"`
}
