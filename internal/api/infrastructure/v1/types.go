package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// HardwareProfile is a named set of resources and placement for workloads.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
type HardwareProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

// HardwareProfileList is a page of HardwareProfile objects.
// +kubebuilder:object:root=true
type HardwareProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HardwareProfile `json:"items"`
}

// Status is empty: nothing reconciles a profile.
type Status struct{}

// Spec is what the profile injects.
type Spec struct {
	Identifiers []Identifier `json:"identifiers,omitempty"`
	Scheduling  *Scheduling  `json:"scheduling,omitempty"`
}

// Identifier is one resource and its range.
type Identifier struct {
	DisplayName  string              `json:"displayName"`
	Identifier   string              `json:"identifier"`
	MinCount     intstr.IntOrString  `json:"minCount"`
	MaxCount     *intstr.IntOrString `json:"maxCount,omitempty"`
	DefaultCount intstr.IntOrString  `json:"defaultCount"`
	// +kubebuilder:validation:Enum=CPU;Memory;Accelerator
	ResourceType string `json:"resourceType,omitempty"`
}

// Scheduling places a workload through a queue or directly on nodes.
// +kubebuilder:validation:XValidation:rule="self.type == 'Queue' ? (has(self.kueue) && has(self.kueue.localQueueName) && !has(self.node)) : true",message="When schedulingType is 'Queue', the 'kueue.localQueueName' field must be specified and non-empty, and the 'node' field must not be set"
// +kubebuilder:validation:XValidation:rule="self.type == 'Node' ? (has(self.node) && !has(self.kueue)) : true",message="When schedulingType is 'Node', the 'node' field must be set, and the 'kueue' field must not be set"
type Scheduling struct {
	// +kubebuilder:validation:Enum=Queue;Node
	Type  string           `json:"type"`
	Kueue *QueueScheduling `json:"kueue,omitempty"`
	Node  *NodeScheduling  `json:"node,omitempty"`
}

// QueueScheduling names a Kueue queue.
type QueueScheduling struct {
	// +kubebuilder:validation:MinLength=1
	LocalQueueName string `json:"localQueueName"`
	PriorityClass  string `json:"priorityClass,omitempty"`
}

// NodeScheduling chooses nodes.
type NodeScheduling struct {
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
}
