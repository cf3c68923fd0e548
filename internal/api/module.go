package api

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ModuleVersionKey is where a module's ConfigMap holds the platform's version.
const ModuleVersionKey = "platformVersion"

var moduleConfigName = regexp.MustCompile(`^odh-([a-z0-9]+)-config$`)

// ModuleOfConfig returns the kind, in lower case, of the module that a ConfigMap of this name is for, or "".
func ModuleOfConfig(name string) string {
	match := moduleConfigName.FindStringSubmatch(name)
	if match == nil {
		return ""
	}
	return match[1]
}

// ModuleConfig returns the ConfigMap in which the platform tells the module of a kind which version it is.
func ModuleConfig(kind, namespace, platformVersion string) *unstructured.Unstructured {
	config := Object(ConfigMap, namespace, "odh-"+strings.ToLower(kind)+"-config")
	config.Object["data"] = map[string]any{ModuleVersionKey: platformVersion}
	return config
}
