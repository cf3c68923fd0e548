// Package api names the kinds that tests of Open Data Hub usually need.
package api

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
)

// The five kinds that odhsim judges, in their stored versions.
var (
	DataScienceCluster  = api.DataScienceCluster
	DSCInitialization   = api.DSCInitialization
	HardwareProfile     = api.HardwareProfile
	Operator            = api.Operator
	PreflightValidation = api.PreflightValidation
)

// Kinds of Kubernetes' own.
var (
	ConfigMap  = api.ConfigMap
	Deployment = api.Deployment
	Namespace  = api.Namespace
	Node       = api.Node
	Pod        = api.Pod
)

// Kind names any other kind, such as Kind("kubeflow.org/v1", "Notebook").
func Kind(apiVersion, kind string) schema.GroupVersionKind { return api.Kind(apiVersion, kind) }

// Object returns an object that has only a kind and a name.
func Object(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	return api.Object(kind, namespace, name)
}
