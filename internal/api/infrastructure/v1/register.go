// Package v1 holds the stored version of the HardwareProfile.
// +kubebuilder:object:generate=true
// +groupName=infrastructure.opendatahub.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.opendatahub.io", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &HardwareProfile{}, &HardwareProfileList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
