package api

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ModuleConfig returns the ConfigMap in which the platform tells the module of a kind which version it is.
func ModuleConfig(kind, namespace, platformVersion string) *unstructured.Unstructured {
	config := Object(ConfigMap, namespace, "odh-"+strings.ToLower(kind)+"-config")
	config.Object["data"] = map[string]any{"platformVersion": platformVersion}
	return config
}
