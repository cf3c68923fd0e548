package footprint

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// platformWord is in the names of the platform's API groups, labels, annotations and field managers.
const platformWord = "opendatahub"

// These labels belong to other projects, but the operator sets them too.
var (
	// policyLabels go on the namespaces that it takes for its own.
	policyLabels = []string{"pod-security.kubernetes.io/enforce", "openshift.io/cluster-monitoring"}
	// kueueLabels both go on a namespace that has either.
	kueueLabels = []string{"kueue.openshift.io/managed", "kueue-managed"}
)

// marks are the labels and annotations that the operator may set, under the keys "labels" and "annotations".
type marks map[string]map[string]string

func marksOf(obj metav1.ObjectMeta) marks {
	found := marks{}
	for field, values := range map[string]map[string]string{"labels": obj.Labels, "annotations": obj.Annotations} {
		for key, value := range values {
			if strings.Contains(key, platformWord) || slices.Contains(policyLabels, key) || slices.Contains(kueueLabels, key) {
				found.set(field, key, value)
			}
		}
	}
	return found
}

func (m marks) set(field, key, value string) {
	if m[field] == nil {
		m[field] = map[string]string{}
	}
	m[field][key] = value
}

// manages reports whether a field manager's entry covers a label or an annotation.
func manages(entry metav1.ManagedFieldsEntry, field, key string) bool {
	var fields struct {
		Metadata map[string]map[string]json.RawMessage `json:"f:metadata"`
	}
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
		return false
	}
	_, found := fields.Metadata["f:"+field]["f:"+key]
	return found
}

// mentionsPlatform reports whether an object's group, labels or annotations name the platform.
func mentionsPlatform(obj object) bool {
	if strings.Contains(obj.kind.Group, platformWord) {
		return true
	}
	for key, value := range obj.Labels {
		if strings.Contains(key, platformWord) || key == "app.kubernetes.io/part-of" && strings.Contains(value, platformWord) {
			return true
		}
	}
	for key := range obj.Annotations {
		if strings.Contains(key, platformWord) {
			return true
		}
	}
	return false
}
