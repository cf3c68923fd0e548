// Package injection is the webhook that writes a hardware profile into the workloads that name it.
package injection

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

// Register adds the webhook to mux.
func Register(mux *http.ServeMux, env *engine.Env) {
	mux.Handle("/mutate-hardware-profile", &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		return handle(ctx, env, request)
	})})
}

// An edit is the change of one workload.
type edit struct {
	*engine.Env
	workload api.Workload
	obj      *unstructured.Unstructured
	warnings []string
}

func handle(ctx context.Context, env *engine.Env, request admission.Request) admission.Response {
	workload, _ := api.WorkloadOf(schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind})
	e, old := &edit{Env: env, workload: workload, obj: &unstructured.Unstructured{}}, &unstructured.Unstructured{}
	if err := cmp.Or(api.Reshape(request.Object, &e.obj.Object), api.Reshape(request.OldObject, &old.Object)); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	wanted, previous := profileOf(e.obj), profileOf(old)
	switch {
	case e.obj.GetDeletionTimestamp() != nil || wanted.Name == "" && previous.Name == "":
		return admission.Allowed("")
	case wanted.Name == "":
		if profile, _ := e.fetch(ctx, previous); profile != nil {
			e.withdrawScheduling(profile)
		}
		unstructured.RemoveNestedField(e.obj.Object, "metadata", "annotations", api.ProfileNamespaceAnnotation)
		e.dropIfEmpty("metadata", "annotations")
	default:
		if code, err := e.inject(ctx, wanted, previous); err != nil {
			return admission.Errored(code, err)
		}
	}
	edited, err := e.obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, edited).WithWarnings(e.warnings...)
}

func profileOf(obj *unstructured.Unstructured) client.ObjectKey {
	annotations := obj.GetAnnotations()
	return client.ObjectKey{Name: annotations[api.ProfileAnnotation], Namespace: cmp.Or(annotations[api.ProfileNamespaceAnnotation], obj.GetNamespace())}
}

// fetch returns nil if there is no such profile.
func (e *edit) fetch(ctx context.Context, key client.ObjectKey) (*infrav1.HardwareProfile, error) {
	profile := &infrav1.HardwareProfile{}
	if err := e.Manager.GetAPIReader().Get(ctx, key, profile); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return profile, nil
}

func (e *edit) inject(ctx context.Context, wanted, previous client.ObjectKey) (code int32, err error) {
	profile, err := e.fetch(ctx, wanted)
	if err != nil {
		return http.StatusInternalServerError, fmt.Errorf("failed to get hardware profile '%s' from namespace '%s': %w", wanted.Name, wanted.Namespace, err)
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
		if e.Defects.Hit(defects.SwitchKeepsResources, "%s %q goes from profile %q to %q", e.obj.GetKind(), e.obj.GetName(), previous.Name, wanted.Name) {
			e.clearScheduling()
		} else if old, _ := e.fetch(ctx, previous); old != nil {
			e.withdrawScheduling(old)
			e.withdrawResources(old)
		}
	}
	if err := e.injectResources(profile); err != nil {
		return http.StatusInternalServerError, fmt.Errorf("failed to apply resource requirements: %w", err)
	}
	e.injectScheduling(profile)
	if switched {
		e.warnings = nil
	}
	return http.StatusOK, nil
}

// field returns the value at a path, to be changed in place.
func (e *edit) field(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(e.obj.Object, path...)
	return value
}

func (e *edit) dropIfEmpty(path ...string) {
	fields, _ := e.field(path...).(engine.Fields)
	if items, _ := e.field(path...).([]any); len(fields)+len(items) == 0 {
		unstructured.RemoveNestedField(e.obj.Object, path...)
	}
}
