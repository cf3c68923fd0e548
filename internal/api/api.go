// Package api names the kinds that odhsim works with, and registers their Go types.
package api

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	dsciv1 "github.com/odhsim/odhsim/internal/api/dscinitialization/v1"
	dsciv2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	infrav1alpha1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1alpha1"
	kmmv1beta1 "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	kmmv1beta2 "github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	operatorsv1 "github.com/odhsim/odhsim/internal/api/operators/v1"
	services "github.com/odhsim/odhsim/internal/api/services/v1alpha1"
)

// Scheme knows Kubernetes' own kinds and those of this package tree. The DataScienceCluster has no Go type, since its
// fields differ in every release.
var Scheme = newScheme()

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		dsciv1.AddToScheme, dsciv2.AddToScheme, services.AddToScheme,
		infrav1.AddToScheme, infrav1alpha1.AddToScheme, kmmv1beta1.AddToScheme, kmmv1beta2.AddToScheme, operatorsv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// The five kinds in scope, in their stored versions.
var (
	DataScienceCluster  = Kind("datasciencecluster.opendatahub.io/v2", "DataScienceCluster")
	DSCInitialization   = dsciv2.GroupVersion.WithKind("DSCInitialization")
	HardwareProfile     = infrav1.GroupVersion.WithKind("HardwareProfile")
	Operator            = operatorsv1.GroupVersion.WithKind("Operator")
	PreflightValidation = kmmv1beta2.GroupVersion.WithKind("PreflightValidation")

	InScope = []schema.GroupVersionKind{DataScienceCluster, DSCInitialization, HardwareProfile, Operator, PreflightValidation}
)

// Kinds that the five create or read.
var (
	Auth          = services.GroupVersion.WithKind("Auth")
	GatewayConfig = services.GroupVersion.WithKind("GatewayConfig")
	Monitoring    = services.GroupVersion.WithKind("Monitoring")
	Module        = kmmv1beta1.GroupVersion.WithKind("Module")

	PreflightValidationOCP = kmmv1beta2.GroupVersion.WithKind("PreflightValidationOCP")

	ClusterServiceVersion = Kind("operators.coreos.com/v1alpha1", "ClusterServiceVersion")
	InstallPlan           = Kind("operators.coreos.com/v1alpha1", "InstallPlan")
	Subscription          = Kind("operators.coreos.com/v1alpha1", "Subscription")
	OperatorCondition     = Kind("operators.coreos.com/v2", "OperatorCondition")

	CRD        = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition")
	ConfigMap  = Kind("v1", "ConfigMap")
	Deployment = Kind("apps/v1", "Deployment")
	Namespace  = Kind("v1", "Namespace")
	Node       = Kind("v1", "Node")
	Pod        = Kind("v1", "Pod")
)

// Labels and annotations that more than one package reads.
const (
	PartOfLabel                = "platform.opendatahub.io/part-of"
	ApplicationNamespaceLabel  = "opendatahub.io/application-namespace"
	GeneratedNamespaceLabel    = "opendatahub.io/generated-namespace"
	QueueLabel                 = "kueue.x-k8s.io/queue-name"
	ProfileAnnotation          = "opendatahub.io/hardware-profile-name"
	ProfileNamespaceAnnotation = "opendatahub.io/hardware-profile-namespace"
	// ConnectionsAnnotation names the Secrets that a workload is given.
	ConnectionsAnnotation = "opendatahub.io/connections"
)

// Kind joins an apiVersion and a kind.
func Kind(apiVersion, kind string) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind)
}

// Object returns an object that has only a kind and a name.
func Object(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// List returns an empty list of a kind.
func List(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// Mapping finds a kind in its stored version if that is served, since the others may lose fields, and else in any.
func Mapping(mapper meta.RESTMapper, kind schema.GroupKind) (*meta.RESTMapping, error) {
	for _, known := range append([]schema.GroupVersionKind{OperatorCondition, Subscription, PreflightValidationOCP}, InScope...) {
		if known.GroupKind() != kind {
			continue
		}
		mapping, err := mapper.RESTMapping(kind, known.Version)
		if !meta.IsNoMatchError(err) {
			return mapping, err
		}
	}
	return mapper.RESTMapping(kind)
}
