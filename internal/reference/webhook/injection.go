package webhook

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// registerInjection adds the webhook that writes a hardware profile into the workloads that name it.
func registerInjection(mux *http.ServeMux, env *engine.Env) {
	handle := func(ctx context.Context, request admission.Request) admission.Response {
		return injectProfile(ctx, env, request)
	}
	mux.Handle("/mutate-hardware-profile", &admission.Webhook{Handler: admission.HandlerFunc(handle)})
}

// A workloadEdit is the change of one workload.
type workloadEdit struct {
	*engine.Env
	workload api.Workload
	obj      *unstructured.Unstructured
	warnings []string
}

func injectProfile(ctx context.Context, env *engine.Env, request admission.Request) admission.Response {
	obj := &unstructured.Unstructured{}
	if err := api.Reshape(request.Object, &obj.Object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	old := &unstructured.Unstructured{}
	if err := api.Reshape(request.OldObject, &old.Object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	workload, _ := api.WorkloadOf(schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind})
	e := &workloadEdit{Env: env, workload: workload, obj: obj}
	wanted := profileOf(obj)
	previous := profileOf(old)
	switch {
	case obj.GetDeletionTimestamp() != nil:
		return admission.Allowed("")
	case wanted.Name != "":
		if code, err := e.inject(ctx, wanted, previous); err != nil {
			return admission.Errored(code, err)
		}
	case previous.Name != "":
		e.detachProfile(ctx, previous)
	default:
		return admission.Allowed("")
	}
	edited, err := obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, edited).WithWarnings(e.warnings...)
}

// detachProfile takes out the scheduling of a profile that the workload no longer names. Its resources stay.
func (e *workloadEdit) detachProfile(ctx context.Context, previous client.ObjectKey) {
	profile, _ := e.findProfile(ctx, previous)
	if profile != nil {
		e.withdrawScheduling(profile)
	}
	unstructured.RemoveNestedField(e.obj.Object, "metadata", "annotations", api.ProfileNamespaceAnnotation)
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
	return profile, nil
}

// inject writes the wanted profile into the workload. On failure it also returns the HTTP status to answer with.
func (e *workloadEdit) inject(ctx context.Context, wanted, previous client.ObjectKey) (code int32, err error) {
	profile, err := e.findProfile(ctx, wanted)
	if err != nil {
		err = fmt.Errorf("failed to get hardware profile '%s' from namespace '%s': %w", wanted.Name, wanted.Namespace, err)
		return http.StatusInternalServerError, err
	}
	if profile == nil {
		if wanted == previous {
			e.Defects.Hit(defects.DeletedProfileBlocks, "profile %s is gone", wanted)
		}
		return http.StatusBadRequest, fmt.Errorf("hardware profile '%s' not found in namespace '%s'", wanted.Name, wanted.Namespace)
	}
	_ = unstructured.SetNestedField(e.obj.Object, wanted.Namespace, "metadata", "annotations", api.ProfileNamespaceAnnotation)
	switched := previous.Name != "" && previous != wanted
	if switched {
		e.withdrawPrevious(ctx, wanted, previous)
	}
	if err := e.injectResources(profile); err != nil {
		return http.StatusInternalServerError, fmt.Errorf("failed to apply resource requirements: %w", err)
	}
	e.injectScheduling(profile)
	if switched {
		// A user who switches profiles expects values to be overwritten.
		e.warnings = nil
	}
	return http.StatusOK, nil
}

// withdrawPrevious makes room for the wanted profile in a workload that had another.
func (e *workloadEdit) withdrawPrevious(ctx context.Context, wanted, previous client.ObjectKey) {
	keepsResources := e.Defects.Hit(defects.SwitchKeepsResources,
		"%s %q goes from profile %q to %q", e.obj.GetKind(), e.obj.GetName(), previous.Name, wanted.Name)
	if keepsResources {
		e.clearScheduling()
		return
	}
	old, _ := e.findProfile(ctx, previous)
	if old != nil {
		e.withdrawScheduling(old)
		e.withdrawResources(old)
	}
}

// field returns the value at a path, to be changed in place.
func (e *workloadEdit) field(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(e.obj.Object, path...)
	return value
}

func (e *workloadEdit) dropIfEmpty(path ...string) {
	fields, _ := e.field(path...).(engine.Fields)
	items, _ := e.field(path...).([]any)
	if len(fields) == 0 && len(items) == 0 {
		unstructured.RemoveNestedField(e.obj.Object, path...)
	}
}
