package injection

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	nodeSelector = "nodeSelector"
	tolerations  = "tolerations"
)

func (e *edit) injectScheduling(profile *infrav1.HardwareProfile) {
	overwrite := func(what, key, value string, parent ...string) {
		path := append(slices.Clip(parent), key)
		if old, set := e.field(path...).(string); set && old != value && (old != "" || key != api.QueueLabel) {
			e.warnings = append(e.warnings, fmt.Sprintf("%s '%s' has value '%s' which will be overwritten by HardwareProfile '%s' which has value '%s'", what, key, old, profile.Name, value))
		}
		_ = unstructured.SetNestedField(e.obj.Object, value, path...)
	}
	switch scheduling := profile.Spec.Scheduling; {
	case scheduling == nil:
	case scheduling.Kueue != nil:
		overwrite("label", api.QueueLabel, scheduling.Kueue.LocalQueueName, "metadata", "labels")
		if scheduling.Kueue.PriorityClass != "" {
			e.Defects.Hit(defects.PriorityClassIgnored, "profile %q has a priority class", profile.Name)
		}
	case scheduling.Node != nil:
		for _, key := range slices.Sorted(maps.Keys(scheduling.Node.NodeSelector)) {
			overwrite("nodeSelector key", key, scheduling.Node.NodeSelector[key], e.workload.Path(nodeSelector)...)
		}
		var given []any
		if _ = api.Reshape(scheduling.Node.Tolerations, &given); len(given) > 0 {
			_ = unstructured.SetNestedSlice(e.obj.Object, append(given, e.otherTolerations(scheduling.Node)...), e.workload.Path(tolerations)...)
		}
	}
}

// otherTolerations returns those of the workload that are not literally the profile's.
func (e *edit) otherTolerations(node *infrav1.NodeScheduling) []any {
	present, _ := e.field(e.workload.Path(tolerations)...).([]any)
	return slices.DeleteFunc(slices.Clone(present), func(item any) bool {
		var toleration corev1.Toleration
		return api.Reshape(item, &toleration) == nil &&
			slices.ContainsFunc(node.Tolerations, func(given corev1.Toleration) bool { return reflect.DeepEqual(given, toleration) })
	})
}

func (e *edit) dropQueueLabel() {
	unstructured.RemoveNestedField(e.obj.Object, "metadata", "labels", api.QueueLabel)
	e.dropIfEmpty("metadata", "labels")
}

// clearScheduling takes the user's own settings along with the profile's.
func (e *edit) clearScheduling() {
	e.dropQueueLabel()
	unstructured.RemoveNestedField(e.obj.Object, e.workload.Path(nodeSelector)...)
	unstructured.RemoveNestedField(e.obj.Object, e.workload.Path(tolerations)...)
}

// withdrawScheduling takes out what the profile, as it is now, would put in.
func (e *edit) withdrawScheduling(profile *infrav1.HardwareProfile) {
	switch scheduling := profile.Spec.Scheduling; {
	case scheduling == nil:
	case scheduling.Kueue != nil:
		e.dropQueueLabel()
	case scheduling.Node != nil:
		selector, _ := e.field(e.workload.Path(nodeSelector)...).(engine.Fields)
		maps.DeleteFunc(selector, func(key string, value any) bool {
			given, set := scheduling.Node.NodeSelector[key]
			return set && value == given
		})
		e.dropIfEmpty(e.workload.Path(nodeSelector)...)
		if e.field(e.workload.Path(tolerations)...) != nil {
			_ = unstructured.SetNestedSlice(e.obj.Object, e.otherTolerations(scheduling.Node), e.workload.Path(tolerations)...)
			e.dropIfEmpty(e.workload.Path(tolerations)...)
		}
	}
}
