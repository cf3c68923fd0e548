package api

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/odhsim/odhsim/internal/api/common"
)

// Text returns the string at a path, or "" if there is none.
func Text(obj *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(obj.Object, path...)
	return text
}

// HasEnded reports whether a pod in this phase will never run again.
func HasEnded(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// Reshape copies from into the value that into points at, by way of JSON.
func Reshape(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// StatusOf returns an object's phase, observed generation and conditions; what has another shape is left out.
func StatusOf(obj *unstructured.Unstructured) common.Status {
	var status common.Status
	if fields, ok := obj.Object["status"].(map[string]any); ok {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status)
	}
	return status
}

// Contains reports whether have holds every field of want. Lists must be equally long and match in order.
// A null in want asks for the field to be absent.
func Contains(have, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, isObject := have.(map[string]any)
		if !isObject {
			return false
		}
		for key, value := range want {
			if !Contains(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, isList := have.([]any)
		return isList && slices.EqualFunc(items, want, Contains)
	default:
		return have == want
	}
}

// Current returns an error if an object's status, or the condition of that type, is about an earlier generation.
func Current(obj *unstructured.Unstructured, conditionType string) error {
	status := StatusOf(obj)
	observed := status.ObservedGeneration
	// The platform's kinds record the observed generation only on their ProvisioningSucceeded condition.
	for _, carrier := range []string{conditionType, "ProvisioningSucceeded"} {
		condition := status.Condition(carrier)
		if condition != nil && condition.ObservedGeneration != 0 {
			observed = condition.ObservedGeneration
		}
	}
	if observed != 0 && observed != obj.GetGeneration() {
		return fmt.Errorf("its status is for generation %d, and it is at %d", observed, obj.GetGeneration())
	}
	return nil
}

// HoldsApplications reports whether an object is the namespace that is labelled as the applications'. The operator reads
// the label only at start, so one that is labelled later needs a restart.
func HoldsApplications(obj *unstructured.Unstructured) bool {
	return obj.GroupVersionKind() == Namespace && obj.GetLabels()[ApplicationNamespaceLabel] == "true"
}

// JSON returns a value's text, for a message or a comparison.
func JSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
