package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Operator lists the objects that make up an installed operator.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=olm
type Operator struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

// OperatorList is a page of Operator objects.
// +kubebuilder:object:root=true
type OperatorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Operator `json:"items"`
}

// Spec is empty: the name says everything.
type Spec struct{}

// Status is the observed state.
type Status struct {
	Components *Components `json:"components,omitempty"`
}

// Components is a selector and what it matches.
type Components struct {
	LabelSelector *metav1.LabelSelector `json:"labelSelector"`
	Refs          []Ref                 `json:"refs,omitempty"`
}

// Ref points at a component and repeats its conditions.
type Ref struct {
	corev1.ObjectReference `json:",inline"`

	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition is the part of a component's condition that OLM copies.
type Condition struct {
	Type               string       `json:"type"`
	Status             string       `json:"status"`
	Reason             string       `json:"reason,omitempty"`
	Message            string       `json:"message,omitempty"`
	LastUpdateTime     *metav1.Time `json:"lastUpdateTime,omitempty"`
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
}
