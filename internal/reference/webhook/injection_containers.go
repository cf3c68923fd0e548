package webhook

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// containers returns the workload's containers, to be changed in place.
func (e *workloadEdit) containers() []engine.Fields {
	var all []engine.Fields
	switch value := e.field(e.workload.Path(e.workload.Containers)...).(type) {
	case engine.Fields:
		all = append(all, value)
	case []any:
		for _, item := range value {
			if container, ok := item.(engine.Fields); ok {
				all = append(all, container)
			}
		}
	}
	return all
}

// mainName is what the container that does the workload's job should be called.
func (e *workloadEdit) mainName() string {
	if e.is(api.LLMInferenceService) {
		return "main"
	}
	return e.obj.GetName()
}

// namedMainIndex returns the index of the container that has the main name, or -1.
func (e *workloadEdit) namedMainIndex() int {
	return slices.IndexFunc(e.containers(), func(container engine.Fields) bool { return container["name"] == e.mainName() })
}

// mainIndex takes the first container to be the main one if none has that name.
func (e *workloadEdit) mainIndex() int { return max(e.namedMainIndex(), 0) }

// mainContainer returns nil if the workload has no containers.
func (e *workloadEdit) mainContainer() engine.Fields {
	containers := e.containers()
	if len(containers) == 0 {
		return nil
	}
	return containers[e.mainIndex()]
}

// lacksMainContainer reports whether the release applies no profile because of the containers' names.
// Only an LLMInferenceService must also name a container that is alone.
func (e *workloadEdit) lacksMainContainer() bool {
	if !e.Release.Has(mainContainerOnly) || e.namedMainIndex() >= 0 {
		return false
	}
	if e.is(api.LLMInferenceService) {
		return len(e.containers()) > 0
	}
	return len(e.containers()) > 1
}

// reportMissingContainer tells the user why a profile was not applied.
func (e *workloadEdit) reportMissingContainer(ctx context.Context, profile string) {
	const skipped = "All hardware profile settings (identifiers, scheduling, etc.) are skipped."
	name := e.mainName()
	cause := fmt.Sprintf("no matching main container found in %s '%s/%s': expected container name '%s'",
		e.obj.GetKind(), e.obj.GetNamespace(), e.obj.GetName(), name)
	switch {
	case e.byWorkbenches():
		e.warn("Hardware profile '%s' was not applied: %s. %s", profile, cause, skipped)
	case e.byModelController():
		const format = "HardwareProfile %q was not applied: no container named %q found in spec.template.containers. " +
			"Rename a container to %q to enable HWP injection."
		e.recordMismatch(ctx, fmt.Sprintf(format, profile, name, name))
	default:
		const warning = "Hardware profile '%s' was not applied: %s. To use this hardware profile, rename your container to '%s'. %s"
		e.warn(warning, profile, cause, name, skipped)
		const format = "Hardware profile '%s' settings not applied to this workload: %s. " +
			"Rename container to '%s' to enable hardware profile injection."
		e.recordMismatch(ctx, fmt.Sprintf(format, profile, cause, name))
	}
}

// recordMismatch writes an Event, even in a dry run, as the real programs do. Its fixed name allows one for each workload.
func (e *workloadEdit) recordMismatch(ctx context.Context, message string) {
	now := metav1.Now()
	involved := corev1.ObjectReference{
		APIVersion: e.obj.GetAPIVersion(),
		Kind:       e.obj.GetKind(),
		Namespace:  e.obj.GetNamespace(),
		Name:       e.obj.GetName(),
		UID:        e.obj.GetUID(),
	}
	event := engine.Object(api.Kind("v1", "Event"), involved.Namespace, involved.Name+".hwp-container-name-mismatch", engine.Fields{
		"involvedObject": involved,
		"type":           corev1.EventTypeWarning,
		"reason":         "ContainerNameMismatch",
		"message":        message,
		"source":         corev1.EventSource{Component: "hardwareprofile-webhook"},
		"firstTimestamp": now,
		"lastTimestamp":  now,
		"count":          1,
	})
	// The workload is admitted whether or not the Event can be written.
	_ = e.Client.Create(ctx, event)
}
