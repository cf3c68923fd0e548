package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/common"
)

// GatewayConfig is the platform's way in from outside.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default-gateway'",message="GatewayConfig name must be default-gateway"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
type GatewayConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   GatewayConfigSpec   `json:"spec,omitempty"`
	Status GatewayConfigStatus `json:"status,omitempty"`
}

// GatewayConfigList is a page of GatewayConfig objects.
// +kubebuilder:object:root=true
type GatewayConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []GatewayConfig `json:"items"`
}

// GatewayConfigStatus is the observed state.
type GatewayConfigStatus struct {
	common.Status `json:",inline"`

	Domain string `json:"domain,omitempty"`
}

// GatewayConfigSpec is the wanted state.
type GatewayConfigSpec struct {
	// +kubebuilder:validation:Pattern=`^(\*\.)?([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)*[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Domain string `json:"domain,omitempty"`
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?)$`
	// +kubebuilder:validation:MaxLength=63
	Subdomain string `json:"subdomain,omitempty"`
	// +kubebuilder:validation:Enum=OcpRoute;LoadBalancer
	IngressMode string       `json:"ingressMode,omitempty"`
	Certificate *Certificate `json:"certificate,omitempty"`
	Cookie      *Cookie      `json:"cookie,omitempty"`
	OIDC        *OIDC        `json:"oidc,omitempty"`
	// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+$`
	AuthTimeout          string         `json:"authTimeout,omitempty"`
	AuthProxyTimeout     string         `json:"authProxyTimeout,omitempty"`
	NetworkPolicy        *NetworkPolicy `json:"networkPolicy,omitempty"`
	ProviderCASecretName string         `json:"providerCASecretName,omitempty"`
	// +kubebuilder:default=true
	VerifyProviderCertificate *bool `json:"verifyProviderCertificate,omitempty"`
	// +kubebuilder:default=true
	EnableK8sTokenValidation *bool `json:"enableK8sTokenValidation,omitempty"`
}

// Certificate says where the gateway's certificate comes from.
type Certificate struct {
	SecretName string `json:"secretName,omitempty"`
	// +kubebuilder:validation:Enum=SelfSigned;Provided;OpenshiftDefaultIngress
	// +kubebuilder:default=OpenshiftDefaultIngress
	Type string `json:"type,omitempty"`
}

// Cookie sets the lifetime of a login.
type Cookie struct {
	// +kubebuilder:default="24h"
	Expire string `json:"expire,omitempty"`
	// +kubebuilder:default="1h"
	Refresh string `json:"refresh,omitempty"`
}

// OIDC points at an external identity provider.
type OIDC struct {
	IssuerURL       string                   `json:"issuerURL"`
	ClientID        string                   `json:"clientID"`
	ClientSecretRef corev1.SecretKeySelector `json:"clientSecretRef"`
	SecretNamespace string                   `json:"secretNamespace,omitempty"`
}

// NetworkPolicy configures the policy around the login proxy.
type NetworkPolicy struct {
	Ingress *IngressPolicy `json:"ingress,omitempty"`
}

// IngressPolicy switches the ingress rules.
type IngressPolicy struct {
	Enabled bool `json:"enabled"`
}
