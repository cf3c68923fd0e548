// Package v1alpha1 holds the platform services that a DSCInitialization creates.
// +kubebuilder:object:generate=true
// +groupName=services.platform.opendatahub.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "services.platform.opendatahub.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Auth{}, &AuthList{}, &GatewayConfig{}, &GatewayConfigList{}, &Monitoring{}, &MonitoringList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
