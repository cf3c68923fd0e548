package webhook

import (
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A replacingInjector is the simpler form of injection. It never looks at the workload's earlier profile, and it
// replaces the node selector and the tolerations whole, with no warning.
type replacingInjector struct{ *engine.Env }

func (r replacingInjector) Handle(ctx context.Context, request admission.Request) admission.Response {
	obj := &unstructured.Unstructured{}
	if err := api.Reshape(request.Object, &obj.Object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	wanted := profileOf(obj)
	if wanted.Name == "" || obj.GetDeletionTimestamp() != nil {
		return admission.Allowed("")
	}
	stored := api.Object(r.Release.Stored(api.HardwareProfile.GroupKind()), "", "")
	err := r.Server.Get(ctx, wanted, stored)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("hardware profile '%s' not found in namespace '%s'", wanted.Name, wanted.Namespace)
		return admission.Errored(http.StatusBadRequest, err)
	}
	if err != nil {
		err = fmt.Errorf("failed to get hardware profile '%s' from namespace '%s': %w", wanted.Name, wanted.Namespace, err)
		return admission.Errored(http.StatusInternalServerError, err)
	}
	// The versions of a profile have the same fields.
	profile := &infrav1.HardwareProfile{}
	if err := api.Reshape(stored.Object, profile); err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if len(profile.Spec.Identifiers) == 0 && profile.Spec.Scheduling == nil {
		return admission.Allowed("")
	}
	setAnnotation(obj, api.ProfileNamespaceAnnotation, wanted.Namespace)
	workload, _ := api.WorkloadOf(schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind})
	edit := &workloadEdit{Env: r.Env, workload: workload, obj: obj}
	if err := edit.fillEveryContainer(profile); err != nil {
		return admission.Errored(http.StatusInternalServerError, fmt.Errorf("failed to apply resource requirements: %w", err))
	}
	edit.replaceScheduling(profile)
	return admission.PatchResponseFromRaw(request.Object.Raw, []byte(api.JSON(obj.Object)))
}

// fillEveryContainer sets the requests and limits that each one lacks, whether or not a pod may have them.
func (e *workloadEdit) fillEveryContainer(profile *infrav1.HardwareProfile) error {
	if len(profile.Spec.Identifiers) == 0 {
		return nil
	}
	for _, container := range e.containers() {
		resources := ensureMap(container, "resources")
		requests := ensureMap(resources, "requests")
		if err := e.fillRequests(requests, profile); err != nil {
			return err
		}
		if err := e.fillLimits(requests, ensureMap(resources, "limits"), profile); err != nil {
			return err
		}
	}
	return nil
}

func (e *workloadEdit) replaceScheduling(profile *infrav1.HardwareProfile) {
	scheduling := profile.Spec.Scheduling
	if scheduling == nil {
		return
	}
	if scheduling.Kueue != nil {
		_ = unstructured.SetNestedField(e.obj.Object, scheduling.Kueue.LocalQueueName, "metadata", "labels", api.QueueLabel)
	}
	if scheduling.Node == nil {
		return
	}
	if len(scheduling.Node.NodeSelector) > 0 {
		_ = unstructured.SetNestedStringMap(e.obj.Object, scheduling.Node.NodeSelector, e.workload.Path(nodeSelector)...)
	}
	var given []any
	_ = api.Reshape(scheduling.Node.Tolerations, &given)
	if len(given) > 0 {
		_ = unstructured.SetNestedSlice(e.obj.Object, given, e.workload.Path(tolerations)...)
	}
}
