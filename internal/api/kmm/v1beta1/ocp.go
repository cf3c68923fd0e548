package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
)

// PreflightValidationOCP is OpenShift's front for a PreflightValidation.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=preflightvalidationsocp,scope=Cluster,shortName=pfvo
type PreflightValidationOCP struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   v1beta2.OCPSpec `json:"spec,omitempty"`
	Status PreflightStatus `json:"status,omitempty"`
}

// PreflightValidationOCPList is a page of PreflightValidationOCP objects.
// +kubebuilder:object:root=true
type PreflightValidationOCPList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PreflightValidationOCP `json:"items"`
}
