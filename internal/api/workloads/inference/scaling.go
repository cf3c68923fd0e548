package inference

import "k8s.io/apimachinery/pkg/api/resource"

// Scaling decides how many pods a component has.
type Scaling struct {
	MinReplicas          int32 `json:"minReplicas,omitempty"`
	MaxReplicas          int32 `json:"maxReplicas,omitempty"`
	ContainerConcurrency int64 `json:"containerConcurrency,omitempty"`
	ScaleTarget          int32 `json:"scaleTarget,omitempty"`
	// +kubebuilder:validation:Enum=cpu;memory;concurrency;rps
	ScaleMetric     string       `json:"scaleMetric,omitempty"`
	ScaleMetricType TargetType   `json:"scaleMetricType,omitempty"`
	AutoScaling     *AutoScaling `json:"autoScaling,omitempty"`
}

// TargetType says how a metric is compared with its target.
// +kubebuilder:validation:Enum=Utilization;Value;AverageValue
type TargetType string

// AutoScaling scales on several metrics at once.
type AutoScaling struct {
	Metrics []Metric `json:"metrics,omitempty"`
}

// Metric has one of three sources.
type Metric struct {
	// +kubebuilder:validation:Enum=Resource;External;PodMetric
	Type      string          `json:"type"`
	Resource  *ResourceSource `json:"resource,omitempty"`
	External  *ExternalSource `json:"external,omitempty"`
	PodMetric *PodSource      `json:"podmetric,omitempty"`
}

// Target is the level that a metric is held at.
type Target struct {
	Type               TargetType         `json:"type,omitempty"`
	Value              *resource.Quantity `json:"value,omitempty"`
	AverageValue       *resource.Quantity `json:"averageValue,omitempty"`
	AverageUtilization int32              `json:"averageUtilization,omitempty"`
}

// ResourceSource measures what the pods use.
type ResourceSource struct {
	// +kubebuilder:validation:Enum=cpu;memory
	Name   string `json:"name"`
	Target Target `json:"target"`
}

// ExternalSource asks a monitoring system.
type ExternalSource struct {
	Metric            ExternalQuery   `json:"metric"`
	Target            Target          `json:"target"`
	AuthenticationRef *Authentication `json:"authenticationRef,omitempty"`
}

// ExternalQuery is what a monitoring system is asked.
type ExternalQuery struct {
	// +kubebuilder:validation:Enum=prometheus;graphite
	Backend       string `json:"backend,omitempty"`
	ServerAddress string `json:"serverAddress,omitempty"`
	Query         string `json:"query,omitempty"`
	Namespace     string `json:"namespace,omitempty"`
}

// Authentication says how to sign in to a monitoring system.
type Authentication struct {
	AuthenticationRef Credentials `json:"authenticationRef"`
	AuthModes         string      `json:"authModes,omitempty"`
}

// Credentials names the object that holds them.
type Credentials struct {
	Name string `json:"name"`
}

// PodSource collects metrics from the pods themselves.
type PodSource struct {
	Metric PodQuery `json:"metric"`
	Target Target   `json:"target"`
}

// PodQuery is what is collected from the pods.
type PodQuery struct {
	// +kubebuilder:validation:Enum=opentelemetry
	Backend           string   `json:"backend,omitempty"`
	ServerAddress     string   `json:"serverAddress,omitempty"`
	Query             string   `json:"query,omitempty"`
	MetricNames       []string `json:"metricNames,omitempty"`
	OperationOverTime string   `json:"operationOverTime,omitempty"`
}
