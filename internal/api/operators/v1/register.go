// Package v1 holds OLM's Operator.
// +kubebuilder:object:generate=true
// +groupName=operators.coreos.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "operators.coreos.com", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Operator{}, &OperatorList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
