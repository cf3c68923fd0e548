package repository

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

func kindOf(obj manifest.Object) schema.GroupKind { return obj.GroupVersionKind().GroupKind() }

// platformGroup matches the end of the API groups of the platform and of the workloads that run on it.
const platformGroup = `(opendatahub\.io|kserve\.io|kubeflow\.org|ray\.io|kmm\.sigs\.x-k8s\.io)`

// platformText tells whether text that cannot be parsed or built has to do with the platform.
var platformText = regexp.MustCompile(`apiVersion\W+[\w.]*` + platformGroup + `|kind\W+(DataScienceCluster|DSCInitialization)\b`)

func isDataScienceCluster(obj manifest.Object) bool {
	return kindOf(obj) == api.DataScienceCluster.GroupKind()
}

func isPlatformPackage(name string) bool { return name == api.ODH.Package || name == api.RHOAI.Package }

// installsPlatform reports whether an object is a Subscription to the platform's own operator.
func installsPlatform(obj manifest.Object) bool {
	return kindOf(obj) == api.Subscription.GroupKind() && isPlatformPackage(api.Text(obj.Unstructured, "spec", "name"))
}

// clusterScopedKinds are those without a namespace that the platform reads, besides the ones that clusterScoped tells by rule.
var clusterScopedKinds = []string{
	"AdmissionCheck", "CustomResourceDefinition", "DSCInitialization", "DataScienceCluster", "GatewayClass", "JobSetOperator", "Kueue",
	"LeaderWorkerSetOperator", "Namespace", "PreflightValidation", "PreflightValidationOCP", "PriorityClass", "ResourceFlavor",
	"StorageClass", "WorkloadPriorityClass",
}

func clusterScoped(obj manifest.Object) bool {
	return slices.Contains(clusterScopedKinds, obj.GetKind()) || strings.HasPrefix(obj.GetKind(), "Cluster") ||
		strings.HasSuffix(kindOf(obj).Group, ".platform.opendatahub.io")
}

// A slot is a place on a cluster that only one object can take.
type slot struct {
	kind            schema.GroupKind
	namespace, name string
}

func slotOf(obj manifest.Object) slot {
	switch {
	case isDataScienceCluster(obj), kindOf(obj) == api.DSCInitialization.GroupKind(), installsPlatform(obj):
		// A cluster has one of each, whatever its name.
		return slot{kind: kindOf(obj)}
	case clusterScoped(obj):
		return slot{kind: kindOf(obj), name: obj.GetName()}
	}
	return slot{kind: kindOf(obj), namespace: obj.GetNamespace(), name: obj.GetName()}
}

// listAt returns the list at a path in decoded YAML, or nothing.
func listAt(value any, path ...string) []any {
	list, _ := valueAt(value, path...).([]any)
	return list
}

// textAt returns the text at a path in decoded YAML, or "".
func textAt(value any, path ...string) string {
	text, _ := valueAt(value, path...).(string)
	return text
}

// fieldsAt returns the mapping at a path in decoded YAML, or nil.
func fieldsAt(value any, path ...string) map[string]any {
	fields, _ := valueAt(value, path...).(map[string]any)
	return fields
}

func valueAt(value any, path ...string) any {
	for _, key := range path {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}
