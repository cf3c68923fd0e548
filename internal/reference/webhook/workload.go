package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

// These say that another program than the platform's operator admits a kind, with rules and messages of its own.
const (
	workbenchesWebhooks     release.Capability = "workbenches-webhooks"
	modelControllerWebhooks release.Capability = "model-controller-webhooks"
)

// registerInjection adds the webhooks that write into users' objects.
func registerInjection(mux *http.ServeMux, env *engine.Env) {
	stepsByPath := map[string][]editStep{
		"/mutate-hardware-profile":     {(*workloadEdit).applyProfile},
		"/mutate-notebook-connections": {(*workloadEdit).connectNotebook},
		"/mutate-model-connection":     {(*workloadEdit).connectModel},
		"/mutate-model":                {(*workloadEdit).connectModel, (*workloadEdit).applyProfile},
		"/mutate-monitor":              {(*workloadEdit).labelMonitor},
	}
	for path, steps := range stepsByPath {
		mux.Handle(path, &admission.Webhook{Handler: editor{env: env, steps: steps}})
	}
}

// An editStep changes the object. An error that is not a rejection is answered as the server's own.
type editStep func(*workloadEdit, context.Context) error

// An editor is a mutating webhook.
type editor struct {
	env   *engine.Env
	steps []editStep
}

// A workloadEdit is the change of one object.
type workloadEdit struct {
	*engine.Env
	request  admission.Request
	workload api.Workload
	obj      *unstructured.Unstructured
	// old is empty on creation.
	old      *unstructured.Unstructured
	warnings []string
}

// A rejection is an error that is the request's fault, with the HTTP status to answer it with.
type rejection struct {
	code    int32
	message string
}

func (r rejection) Error() string { return r.message }

func reject(code int32, format string, args ...any) error {
	return rejection{code: code, message: fmt.Sprintf(format, args...)}
}

func (h editor) Handle(ctx context.Context, request admission.Request) admission.Response {
	e := &workloadEdit{Env: h.env, request: request, obj: &unstructured.Unstructured{}, old: &unstructured.Unstructured{}}
	e.workload, _ = api.WorkloadOf(schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind})
	if err := api.Reshape(request.Object, &e.obj.Object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if err := api.Reshape(request.OldObject, &e.old.Object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if e.obj.GetDeletionTimestamp() != nil {
		return admission.Allowed("")
	}
	for _, step := range h.steps {
		if err := step(e, ctx); err != nil {
			return e.refuse(err)
		}
	}
	edited, err := e.obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, edited).WithWarnings(e.warnings...)
}

func (e *workloadEdit) refuse(err error) admission.Response {
	rejected := rejection{code: http.StatusInternalServerError}
	errors.As(err, &rejected)
	if rejected.code == http.StatusForbidden || e.byModelController() {
		return admission.Denied(err.Error())
	}
	return admission.Errored(rejected.code, err)
}

// warn adds a warning to the answer. The model controller only logs its own.
func (e *workloadEdit) warn(format string, args ...any) {
	if !e.byModelController() {
		e.warnings = append(e.warnings, fmt.Sprintf(format, args...))
	}
}

func (e *workloadEdit) is(workload api.Workload) bool { return e.workload.Kind == workload.Kind }

func (e *workloadEdit) byWorkbenches() bool {
	return e.is(api.Notebook) && e.Release.Has(workbenchesWebhooks)
}

func (e *workloadEdit) byModelController() bool {
	isModel := e.is(api.InferenceService) || e.is(api.LLMInferenceService)
	return isModel && e.Release.Has(modelControllerWebhooks)
}

// field returns the value at a path, to be changed in place.
func (e *workloadEdit) field(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(e.obj.Object, path...)
	return value
}

// set does nothing if a parent of the field is not an object, which the workload's schema then refuses.
func (e *workloadEdit) set(value any, path ...string) {
	_ = unstructured.SetNestedField(e.obj.Object, value, path...)
}

func (e *workloadEdit) remove(path ...string) { unstructured.RemoveNestedField(e.obj.Object, path...) }

func (e *workloadEdit) dropIfEmpty(path ...string) {
	fields, _ := e.field(path...).(engine.Fields)
	items, _ := e.field(path...).([]any)
	if len(fields) == 0 && len(items) == 0 {
		e.remove(path...)
	}
}
