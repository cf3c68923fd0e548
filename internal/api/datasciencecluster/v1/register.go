// Package v1 holds the DataScienceCluster as 2.x clients know it.
// +kubebuilder:object:generate=true
// +groupName=datasciencecluster.opendatahub.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "datasciencecluster.opendatahub.io", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &DataScienceCluster{}, &DataScienceClusterList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
