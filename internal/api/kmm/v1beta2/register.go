// Package v1beta2 holds the stored version of KMM's PreflightValidation.
// +kubebuilder:object:generate=true
// +groupName=kmm.sigs.x-k8s.io
package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "kmm.sigs.x-k8s.io", Version: "v1beta2"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &PreflightValidation{}, &PreflightValidationList{})
	s.AddKnownTypes(GroupVersion, &PreflightValidationOCP{}, &PreflightValidationOCPList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
