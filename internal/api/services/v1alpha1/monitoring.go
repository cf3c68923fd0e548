package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/odhsim/odhsim/internal/api/common"
)

// Monitoring is the platform's observability stack.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default-monitoring'",message="Monitoring name must be default-monitoring"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=.status.url
type Monitoring struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   MonitoringSpec   `json:"spec,omitempty"`
	Status MonitoringStatus `json:"status,omitempty"`
}

// MonitoringList is a page of Monitoring objects.
// +kubebuilder:object:root=true
type MonitoringList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Monitoring `json:"items"`
}

// MonitoringStatus is the observed state.
type MonitoringStatus struct {
	common.Status `json:",inline"`

	URL string `json:"url,omitempty"`
}

// MonitoringSpec is the wanted state. Its rules read fields that may be absent, as published (BUG-3).
// +kubebuilder:validation:XValidation:rule="has(self.alerting) ? has(self.metrics.storage)  : true",message="Alerting configuration requires metrics.storage to be configured"
// +kubebuilder:validation:XValidation:rule="!has(self.collectorReplicas) || (self.collectorReplicas > 0 && (self.metrics.storage != null || self.traces != null))",message="CollectorReplicas can only be set when metrics.storage or traces are configured, and must be > 0"
type MonitoringSpec struct {
	// +kubebuilder:default=opendatahub
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="MonitoringNamespace is immutable"
	Namespace         common.NamespaceName `json:"namespace,omitempty"`
	Metrics           *Metrics             `json:"metrics,omitempty"`
	Traces            *Traces              `json:"traces,omitempty"`
	Alerting          *Alerting            `json:"alerting,omitempty"`
	CollectorReplicas int32                `json:"collectorReplicas,omitempty"`
}

// Alerting switches alert rules on by being present.
type Alerting struct{}

// Metrics configures Prometheus and the metric exporters.
// +kubebuilder:validation:XValidation:rule="has(self.storage) || !has(self.replicas) || self.replicas == 0",message="Non-zero replicas require metrics.storage to be configured"
type Metrics struct {
	Storage *MetricsStorage `json:"storage,omitempty"`
	// +kubebuilder:validation:Minimum=0
	Replicas int32 `json:"replicas,omitempty"`
	// +kubebuilder:validation:XValidation:rule="!('prometheus' in self)",message="exporter name 'prometheus' is reserved and cannot be used"
	// +kubebuilder:validation:XValidation:rule="!('otlp/tempo' in self)",message="exporter name 'otlp/tempo' is reserved and cannot be used"
	// +kubebuilder:validation:XValidation:rule="size(self) <= 10",message="maximum 10 exporters allowed"
	Exporters map[string]runtime.RawExtension `json:"exporters,omitempty"`
}

// MetricsStorage sizes Prometheus's volume.
type MetricsStorage struct {
	// +kubebuilder:default="5Gi"
	Size resource.Quantity `json:"size,omitempty"`
	// +kubebuilder:default="90d"
	Retention string `json:"retention,omitempty"`
}

// Traces configures Tempo and the trace exporters.
type Traces struct {
	Storage TracesStorage `json:"storage"`
	// +kubebuilder:default="0.1"
	// +kubebuilder:validation:Pattern=`^(0(\.[0-9]+)?|1(\.0+)?)$`
	SampleRatio string                          `json:"sampleRatio,omitempty"`
	TLS         *TracesTLS                      `json:"tls,omitempty"`
	Exporters   map[string]runtime.RawExtension `json:"exporters,omitempty"`
}

// TracesTLS secures the connection to Tempo.
type TracesTLS struct {
	Enabled           bool   `json:"enabled,omitempty"`
	CertificateSecret string `json:"certificateSecret,omitempty"`
	CAConfigMap       string `json:"caConfigMap,omitempty"`
}

// TracesStorage says where traces are kept, and for how long.
// +kubebuilder:validation:XValidation:rule="self.backend != 'pv' ? (has(self.secret) && self.secret != \"\") : true",message="When backend is s3 or gcs, the 'secret' field must be specified and non-empty"
// +kubebuilder:validation:XValidation:rule="self.backend != 'pv' ? !has(self.size) : true",message="Size is supported when backend is pv only"
type TracesStorage struct {
	// +kubebuilder:validation:Enum=pv;s3;gcs
	// +kubebuilder:default=pv
	Backend string `json:"backend"`
	Size    string `json:"size,omitempty"`
	Secret  string `json:"secret,omitempty"`
	// +kubebuilder:default="2160h"
	Retention metav1.Duration `json:"retention,omitempty"`
}
