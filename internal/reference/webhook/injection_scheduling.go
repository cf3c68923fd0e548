package webhook

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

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
		if e.managesQueueLabel() {
			e.overwrite(profile, "label", []string{"metadata", "labels"}, api.QueueLabel, scheduling.Kueue.LocalQueueName)
		}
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
			e.set(all, e.workload.Path(tolerations)...)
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
		e.warn(format, what, key, old, profile.Name, value)
	}
	e.set(value, path...)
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

func (e *workloadEdit) managesQueueLabel() bool {
	return !e.is(api.Notebook) || e.Release.Has(notebookQueueLabel)
}

func (e *workloadEdit) dropQueueLabel() {
	if !e.managesQueueLabel() {
		return
	}
	e.remove("metadata", "labels", api.QueueLabel)
	e.dropIfEmpty("metadata", "labels")
}

// clearScheduling removes all scheduling from the workload: the user's own settings as well as the profile's.
func (e *workloadEdit) clearScheduling() {
	e.dropQueueLabel()
	e.remove(e.workload.Path(nodeSelector)...)
	e.remove(e.workload.Path(tolerations)...)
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
			e.set(e.otherTolerations(scheduling.Node), e.workload.Path(tolerations)...)
			e.dropIfEmpty(e.workload.Path(tolerations)...)
		}
	}
}
