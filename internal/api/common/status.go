// Package common holds the types that every Open Data Hub kind shares.
// +kubebuilder:object:generate=true
package common

import (
	"github.com/operator-framework/api/pkg/lib/version"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ManagementState says whether the operator looks after something.
// +kubebuilder:validation:Pattern=`^(Managed|Unmanaged|Force|Removed)$`
type ManagementState string

// The states that some field accepts.
const (
	Managed   ManagementState = "Managed"
	Unmanaged ManagementState = "Unmanaged"
	Removed   ManagementState = "Removed"
)

// Management is the on/off switch of a component or service.
type Management struct {
	// +kubebuilder:validation:Enum=Managed;Removed
	ManagementState ManagementState `json:"managementState,omitempty"`
}

// NamespaceName is a DNS label, or empty.
// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$`
// +kubebuilder:validation:MaxLength=63
type NamespaceName string

// SeverityInfo marks a condition that has no say in Ready.
const SeverityInfo = "Info"

// Condition is one observation in a status.
type Condition struct {
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$`
	// +kubebuilder:validation:MaxLength=316
	Type string `json:"type"`
	// +kubebuilder:validation:Enum=True;False;Unknown
	Status metav1.ConditionStatus `json:"status"`
	// +kubebuilder:validation:Minimum=0
	ObservedGeneration int64        `json:"observedGeneration,omitempty"`
	LastTransitionTime metav1.Time  `json:"lastTransitionTime,omitzero,omitempty"`
	LastHeartbeatTime  *metav1.Time `json:"lastHeartbeatTime,omitempty"`
	Reason             string       `json:"reason,omitempty"`
	Message            string       `json:"message,omitempty"`
	Severity           string       `json:"severity,omitempty"`
}

// Status is what a reconcile pass reports.
type Status struct {
	Phase              string `json:"phase,omitempty"`
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
	// +listType=atomic
	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition returns the condition of the given type, or nil.
func (s Status) Condition(conditionType string) *Condition {
	for i := range s.Conditions {
		if s.Conditions[i].Type == conditionType {
			return &s.Conditions[i]
		}
	}
	return nil
}

// Release names the product that reconciled an object.
type Release struct {
	Name    string                  `json:"name,omitempty"`
	Version version.OperatorVersion `json:"version,omitempty"`
}
