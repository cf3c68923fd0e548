package v2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/common"
	services "github.com/odhsim/odhsim/internal/api/services/v1alpha1"
)

// DSCInitialization holds the settings that all components share.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=dsci
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=.metadata.creationTimestamp
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=.status.phase
// +kubebuilder:printcolumn:name="Created At",type=string,JSONPath=.metadata.creationTimestamp
// +kubebuilder:storageversion
type DSCInitialization struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

// DSCInitializationList is a page of DSCInitialization objects.
// +kubebuilder:object:root=true
type DSCInitializationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DSCInitialization `json:"items"`
}

// Spec is the wanted state.
type Spec struct {
	Shared `json:",inline"`

	DevFlags *DevFlags `json:"devFlags,omitempty"`
}

// Shared holds the settings that are the same in every version.
type Shared struct {
	// +kubebuilder:default=opendatahub
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="ApplicationsNamespace is immutable"
	ApplicationsNamespace common.NamespaceName `json:"applicationsNamespace,omitempty"`
	Monitoring            Monitoring           `json:"monitoring,omitempty"`
	TrustedCABundle       *TrustedCABundle     `json:"trustedCABundle,omitempty"`
}

// Monitoring switches on and configures the monitoring service.
type Monitoring struct {
	common.Management       `json:",inline"`
	services.MonitoringSpec `json:",inline"`
}

// TrustedCABundle is a set of certificates to hand to every user namespace.
type TrustedCABundle struct {
	// +kubebuilder:validation:Enum=Managed;Removed;Unmanaged
	// +kubebuilder:default=Removed
	ManagementState common.ManagementState `json:"managementState"`
	// +kubebuilder:default=""
	CustomCABundle string `json:"customCABundle"`
}

// DevFlags holds settings for the operator's developers.
type DevFlags struct {
	LogLevel string `json:"logLevel,omitempty"`
}

// Status is the observed state.
type Status struct {
	Phase          string                   `json:"phase,omitempty"`
	Conditions     []common.Condition       `json:"conditions,omitempty"`
	RelatedObjects []corev1.ObjectReference `json:"relatedObjects,omitempty"`
	ErrorMessage   string                   `json:"errorMessage,omitempty"`
	Release        common.Release           `json:"release,omitempty"`
}
