package api

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The annotations that an upgrade from 2.x reads or leaves.
const (
	AcceleratorAnnotation          = "opendatahub.io/accelerator-name"
	AcceleratorNamespaceAnnotation = "opendatahub.io/accelerator-profile-namespace"
	DeploymentModeAnnotation       = "serving.kserve.io/deploymentMode"
	MigratedFromAnnotation         = "opendatahub.io/migrated-from"
)

// UninstallLabel marks a ConfigMap in the operator's namespace that has the operator remove the platform and then itself.
const UninstallLabel = "api.openshift.com/addon-managed-odh-delete"

// AsksToUninstall reports whether a ConfigMap is such a one.
func AsksToUninstall(configMap metav1.Object, flavour Flavour) bool {
	return configMap.GetNamespace() == flavour.OperatorNamespace && configMap.GetLabels()[UninstallLabel] == "true"
}

// FirstVersionOf returns v1 of the DataScienceCluster or of the DSCInitialization, which every release serves.
func FirstVersionOf(kind string) schema.GroupVersionKind {
	return Kind(strings.ToLower(kind)+".opendatahub.io/v1", kind)
}
