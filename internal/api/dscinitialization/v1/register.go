// Package v1 holds the DSCInitialization as 2.x clients know it.
// +kubebuilder:object:generate=true
// +groupName=dscinitialization.opendatahub.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "dscinitialization.opendatahub.io", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &DSCInitialization{}, &DSCInitializationList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
