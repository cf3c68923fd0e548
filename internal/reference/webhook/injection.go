package webhook

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/release"
)

const (
	profileMerging         release.Capability = "profile-merging"
	notebookQueueLabel     release.Capability = "notebook-queue-label"
	mainContainerOnly      release.Capability = "main-container-only"
	extendedLimitIsRequest release.Capability = "extended-limit-is-request"
	limitIsRequest         release.Capability = "limit-is-request"
)

// applyProfile writes a hardware profile into a workload that names one, and takes out one that it has stopped naming.
func (e *workloadEdit) applyProfile(ctx context.Context) error {
	wanted := profileOf(e.obj)
	previous := profileOf(e.old)
	if wanted.Name != "" {
		return e.inject(ctx, wanted, previous)
	}
	if previous.Name != "" && e.Release.Has(profileMerging) {
		e.detachProfile(ctx, previous)
	}
	return nil
}

// detachProfile takes out the scheduling of a profile that the workload no longer names. Its resources stay.
func (e *workloadEdit) detachProfile(ctx context.Context, previous client.ObjectKey) {
	profile, _ := e.findProfile(ctx, previous)
	if profile != nil {
		e.withdrawScheduling(profile)
	}
	e.remove("metadata", "annotations", api.ProfileNamespaceAnnotation)
	e.dropIfEmpty("metadata", "annotations")
}

func profileOf(obj *unstructured.Unstructured) client.ObjectKey {
	annotations := obj.GetAnnotations()
	namespace := cmp.Or(annotations[api.ProfileNamespaceAnnotation], obj.GetNamespace())
	return client.ObjectKey{Namespace: namespace, Name: annotations[api.ProfileAnnotation]}
}

// findProfile returns nil if there is no such profile.
func (e *workloadEdit) findProfile(ctx context.Context, key client.ObjectKey) (*infrav1.HardwareProfile, error) {
	profile := &infrav1.HardwareProfile{}
	if err := e.Server.Get(ctx, key, profile); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if !e.byModelController() {
		return profile, nil
	}
	// The model controller reads every count first, even if the workload has values of its own.
	for _, identifier := range profile.Spec.Identifiers {
		_, err := resource.ParseQuantity(identifier.DefaultCount.String())
		if err != nil {
			return nil, fmt.Errorf("failed parsing defaultCount for identifier %q: %w", identifier.Identifier, err)
		}
	}
	return profile, nil
}

// inject writes the wanted profile into the workload.
func (e *workloadEdit) inject(ctx context.Context, wanted, previous client.ObjectKey) error {
	profile, err := e.findProfile(ctx, wanted)
	if err != nil && e.byModelController() {
		return fmt.Errorf("failed fetching hardware profile: %w", err)
	}
	if err != nil {
		return fmt.Errorf("failed to get hardware profile '%s' from namespace '%s': %w", wanted.Name, wanted.Namespace, err)
	}
	if profile == nil {
		return e.answerMissingProfile(wanted, previous)
	}
	e.set(wanted.Namespace, "metadata", "annotations", api.ProfileNamespaceAnnotation)
	if e.lacksMainContainer() {
		e.reportMissingContainer(ctx, profile.Name)
		return nil
	}
	switched := previous.Name != "" && previous != wanted
	if switched {
		e.withdrawPrevious(ctx, profile, previous)
	}
	if !e.Release.Has(profileMerging) {
		e.clearScheduling()
	}
	if err := e.injectResources(profile); err != nil {
		return fmt.Errorf("failed to apply resource requirements: %w", err)
	}
	e.injectScheduling(profile)
	if switched {
		// A user who switches profiles expects values to be overwritten.
		e.warnings = nil
	}
	return nil
}

func (e *workloadEdit) answerMissingProfile(wanted, previous client.ObjectKey) error {
	if e.byWorkbenches() && wanted.Name == previous.Name {
		e.warn("Referenced hardware profile '%s' in namespace '%s' no longer exists. "+
			"Profile settings were not applied. Remove or update the annotation to clear this warning.", wanted.Name, wanted.Namespace)
		return nil
	}
	if wanted == previous {
		e.Defects.Hit(defects.DeletedProfileBlocks, "profile %s is gone", wanted)
	}
	if e.byModelController() {
		return fmt.Errorf("hardware profile %q not found in namespace %q", wanted.Name, wanted.Namespace)
	}
	return reject(http.StatusBadRequest, "hardware profile '%s' not found in namespace '%s'", wanted.Name, wanted.Namespace)
}

// withdrawPrevious makes room for a profile in a workload that had another.
func (e *workloadEdit) withdrawPrevious(ctx context.Context, profile *infrav1.HardwareProfile, previous client.ObjectKey) {
	if e.byWorkbenches() && len(profile.Spec.Identifiers) > 0 {
		delete(e.mainContainer(), "resources")
	}
	hasDefect := e.Defects.Hit(defects.SwitchKeepsResources,
		"%s %q goes from profile %q to %q", e.obj.GetKind(), e.obj.GetName(), previous.Name, profile.Name)
	if hasDefect {
		e.clearScheduling()
		return
	}
	old, _ := e.findProfile(ctx, previous)
	if old != nil {
		e.withdrawScheduling(old)
		e.withdrawResources(old)
	}
}
