package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

const (
	v1WriteGuard   release.Capability = "v1-write-guard"
	dsciValidation release.Capability = "dsci-validation"
)

// A guard holds the rules and defaults that need to see the cluster.
type guard struct{ *engine.Env }

// A rule returns why a request is denied, or "". On deletion, obj is empty.
type rule func(ctx context.Context, request admission.Request, obj *unstructured.Unstructured) (denial string, err error)

// A validator admits what none of its rules denies.
type validator struct {
	rules []rule
	// warn may be nil.
	warn func(obj *unstructured.Unstructured) []string
}

// registerAdmission adds the webhooks that default and guard the DSCInitialization, the DataScienceCluster and their neighbours.
func registerAdmission(mux *http.ServeMux, env *engine.Env) {
	g := guard{env}
	mux.Handle("/mutate-datasciencecluster", &admission.Webhook{Handler: admission.HandlerFunc(g.defaultDSC)})
	validators := map[string]validator{
		"/validate-datasciencecluster": {rules: []rule{g.kueueNotManaged, g.singleton, g.v1WriteLosesNothing}, warn: g.warnOfOldMaaS},
		"/validate-dscinitialization":  {rules: []rule{g.singleton, g.notInUse, g.readable, g.bundleIsPEM}},
		"/validate-kueue":              {rules: []rule{g.requireQueueLabel}},
		"/validate-singleton":          {rules: []rule{g.singleton, g.notInUseInAnyVersion}},
		"/validate-dashboard-profile":  {rules: []rule{denyLegacyProfile}},
	}
	for path, v := range validators {
		mux.Handle(path, &admission.Webhook{Handler: v})
	}
}

// An undecodable is a failure that is the request's fault.
type undecodable struct{ error }

func (v validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	obj := &unstructured.Unstructured{}
	if err := api.Reshape(request.Object, &obj.Object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	for _, check := range v.rules {
		denial, err := check(ctx, request, obj)
		if errors.As(err, new(undecodable)) {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		if denial != "" {
			return admission.Denied(denial)
		}
	}
	if v.warn == nil {
		return admission.Allowed("")
	}
	return admission.Allowed("").WithWarnings(v.warn(obj)...)
}

// listLive reads from the server, since a cache could let two creations through.
func (g guard) listLive(ctx context.Context, kind schema.GroupKind) ([]unstructured.Unstructured, error) {
	list := api.List(g.Release.Stored(kind))
	err := g.Client.List(ctx, list)
	return list.Items, err
}

func (g guard) singleton(ctx context.Context, request admission.Request, obj *unstructured.Unstructured) (string, error) {
	if request.Operation != admissionv1.Create {
		return "", nil
	}
	existing, err := g.listLive(ctx, obj.GroupVersionKind().GroupKind())
	if len(existing) == 0 {
		return "", err
	}
	return fmt.Sprintf("Only one instance of %s object is allowed", obj.GetKind()), nil
}
