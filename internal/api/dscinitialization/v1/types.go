package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/common"
	v2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
)

// DSCInitialization holds the settings that all components share.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=dsci
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=.metadata.creationTimestamp
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=.status.phase
// +kubebuilder:printcolumn:name="Created At",type=string,JSONPath=.metadata.creationTimestamp
type DSCInitialization struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec      `json:"spec,omitempty"`
	Status v2.Status `json:"status,omitempty"`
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
	v2.Shared `json:",inline"`

	ServiceMesh *ServiceMesh `json:"serviceMesh,omitempty"`
	DevFlags    *DevFlags    `json:"devFlags,omitempty"`
}

// DevFlags holds settings for the operator's developers. Only the log level is stored.
type DevFlags struct {
	v2.DevFlags `json:",inline"`

	ManifestsURI string `json:"manifestsUri,omitempty"`
	// +kubebuilder:validation:Enum=devel;development;prod;production;default
	// +kubebuilder:default=production
	LogMode string `json:"logmode,omitempty"`
}

// ServiceMesh is accepted and never stored.
type ServiceMesh struct {
	// +kubebuilder:validation:Enum=Managed;Unmanaged;Removed
	// +kubebuilder:default=Removed
	ManagementState common.ManagementState `json:"managementState,omitempty"`
	ControlPlane    MeshControlPlane       `json:"controlPlane,omitempty"`
	Auth            MeshAuth               `json:"auth,omitempty"`
}

// MeshControlPlane locates the mesh.
type MeshControlPlane struct {
	// +kubebuilder:default=data-science-smcp
	Name string `json:"name,omitempty"`
	// +kubebuilder:default=istio-system
	Namespace common.NamespaceName `json:"namespace,omitempty"`
	// +kubebuilder:validation:Enum=Istio;None
	// +kubebuilder:default=Istio
	MetricsCollection string `json:"metricsCollection,omitempty"`
}

// MeshAuth configures the mesh's authorization provider.
type MeshAuth struct {
	Namespace common.NamespaceName `json:"namespace,omitempty"`
	// +kubebuilder:default={"https://kubernetes.default.svc"}
	Audiences []string `json:"audiences,omitempty"`
}
