// Package llminference describes the schema of KServe's LLMInferenceService.
// +groupName=serving.kserve.io
// +versionName=v1alpha1
package llminference

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api/workloads/pieces"
)

// LLMInferenceService serves a language model.
type LLMInferenceService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec              `json:"spec,omitempty"`
	Status pieces.OpenStatus `json:"status,omitempty"`
}

// Spec is the model, the pods that run it, and the way to them.
type Spec struct {
	Pods `json:",inline"`

	Model    *Model                        `json:"model,omitempty"`
	Prefill  *Pods                         `json:"prefill,omitempty"`
	Router   *Router                       `json:"router,omitempty"`
	BaseRefs []corev1.LocalObjectReference `json:"baseRefs,omitempty"`
}

// Model says what to load.
type Model struct {
	URI  string `json:"uri"`
	Name string `json:"name,omitempty"`
	// +kubebuilder:validation:Enum=Critical;Standard;Sheddable
	Criticality string `json:"criticality,omitempty"`
	LoRA        *LoRA  `json:"lora,omitempty"`
}

// LoRA holds models that adapt the main one. A schema cannot refer to itself, so they are open.
type LoRA struct {
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Adapters []string `json:"adapters,omitempty"`
}

// Pods run one stage of inference.
type Pods struct {
	// +kubebuilder:validation:Minimum=0
	Replicas    int32          `json:"replicas,omitempty"`
	Parallelism *Parallelism   `json:"parallelism,omitempty"`
	Template    *pieces.LLMPod `json:"template,omitempty"`
	Worker      *pieces.LLMPod `json:"worker,omitempty"`
}

// Parallelism divides a model among devices.
type Parallelism struct {
	Tensor      Degree `json:"tensor,omitempty"`
	Pipeline    Degree `json:"pipeline,omitempty"`
	Data        Degree `json:"data,omitempty"`
	DataLocal   Degree `json:"dataLocal,omitempty"`
	DataRPCPort Port   `json:"dataRPCPort,omitempty"`
	Expert      bool   `json:"expert,omitempty"`
}

// Degree is a number of parts.
// +kubebuilder:validation:Minimum=1
type Degree int32

// Router brings requests to the pods.
type Router struct {
	Gateway   *Entrances `json:"gateway,omitempty"`
	Ingress   *Entrances `json:"ingress,omitempty"`
	Route     *Route     `json:"route,omitempty"`
	Scheduler *Scheduler `json:"scheduler,omitempty"`
}

// Entrances are existing Gateways or Ingresses.
type Entrances struct {
	Refs []Entrance `json:"refs,omitempty"`
}

// Entrance names one of them.
type Entrance struct {
	Name      ObjectName `json:"name,omitempty"`
	Namespace Namespace  `json:"namespace,omitempty"`
}

// Route has one protocol.
type Route struct {
	HTTP *HTTPRoutes `json:"http,omitempty"`
}

// HTTPRoutes names existing routes, or describes a new one.
type HTTPRoutes struct {
	Refs []corev1.LocalObjectReference `json:"refs,omitempty"`
	Spec *HTTPRoute                    `json:"spec,omitempty"`
}

// Scheduler picks a pod for each request.
type Scheduler struct {
	Pool     *Pool          `json:"pool,omitempty"`
	Template *pieces.LLMPod `json:"template,omitempty"`
}

// Pool names an existing InferencePool, or describes a new one.
type Pool struct {
	Ref  *corev1.LocalObjectReference `json:"ref,omitempty"`
	Spec *PoolSpec                    `json:"spec,omitempty"`
}

// PoolSpec selects the pods to pick from.
type PoolSpec struct {
	Selector         map[string]LabelValue `json:"selector"`
	TargetPortNumber Port                  `json:"targetPortNumber"`
	ExtensionRef     Picker                `json:"extensionRef"`
}

// Picker is the service that does the picking.
type Picker struct {
	Service `json:",inline"`

	PortNumber Port `json:"portNumber,omitempty"`
	// +kubebuilder:validation:Enum=FailOpen;FailClose
	// +kubebuilder:default=FailClose
	FailureMode string `json:"failureMode,omitempty"`
}
