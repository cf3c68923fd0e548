package webhook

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

func (e *workloadEdit) injectScheduling(profile *infrav1.HardwareProfile) {
	scheduling := profile.Spec.Scheduling
	switch {
	case scheduling == nil:
	case scheduling.Kueue != nil:
		e.overwrite(profile, "label", []string{"metadata", "labels"}, api.QueueLabel, scheduling.Kueue.LocalQueueName)
		if scheduling.Kueue.PriorityClass != "" {
			e.Defects.Hit(defects.PriorityClassIgnored, "profile %q has a priority class", profile.Name)
		}
	case scheduling.Node != nil:
		selector := scheduling.Node.NodeSelector
		for _, key := range slices.Sorted(maps.Keys(selector)) {
			e.overwrite(profile, "nodeSelector key", e.workload.Path(nodeSelector), key, selector[key])
		}
		var given []any
		_ = api.Reshape(scheduling.Node.Tolerations, &given)
		if len(given) > 0 {
			all := slices.Concat(given, e.otherTolerations(scheduling.Node))
			_ = unstructured.SetNestedSlice(e.obj.Object, all, e.workload.Path(tolerations)...)
		}
	}
}

// overwrite sets a key of the map at parent, and warns if that replaces another value. The warning calls the key what.
func (e *workloadEdit) overwrite(profile *infrav1.HardwareProfile, what string, parent []string, key, value string) {
	path := slices.Concat(parent, []string{key})
	old, set := e.field(path...).(string)
	emptyQueueLabel := key == api.QueueLabel && old == ""
	if set && old != value && !emptyQueueLabel {
		const format = "%s '%s' has value '%s' which will be overwritten by HardwareProfile '%s' which has value '%s'"
		e.warnings = append(e.warnings, fmt.Sprintf(format, what, key, old, profile.Name, value))
	}
	_ = unstructured.SetNestedField(e.obj.Object, value, path...)
}

// otherTolerations returns those of the workload that are not literally the profile's.
func (e *workloadEdit) otherTolerations(node *infrav1.NodeScheduling) []any {
	present, _ := e.field(e.workload.Path(tolerations)...).([]any)
	return slices.DeleteFunc(slices.Clone(present), func(item any) bool {
		var toleration corev1.Toleration
		if err := api.Reshape(item, &toleration); err != nil {
			return false
		}
		return slices.ContainsFunc(node.Tolerations, func(given corev1.Toleration) bool { return reflect.DeepEqual(given, toleration) })
	})
}

func (e *workloadEdit) dropQueueLabel() {
	unstructured.RemoveNestedField(e.obj.Object, "metadata", "labels", api.QueueLabel)
	e.dropIfEmpty("metadata", "labels")
}

// clearScheduling removes all scheduling from the workload: the user's own settings as well as the profile's.
func (e *workloadEdit) clearScheduling() {
	e.dropQueueLabel()
	unstructured.RemoveNestedField(e.obj.Object, e.workload.Path(nodeSelector)...)
	unstructured.RemoveNestedField(e.obj.Object, e.workload.Path(tolerations)...)
}

// withdrawScheduling takes out what the profile, as it is now, would put in.
func (e *workloadEdit) withdrawScheduling(profile *infrav1.HardwareProfile) {
	scheduling := profile.Spec.Scheduling
	switch {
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
