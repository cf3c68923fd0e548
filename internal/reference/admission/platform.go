// Package admission holds the webhooks that guard the DSCInitialization, the DataScienceCluster and their neighbours.
package admission

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/api/components"
	dscv1 "github.com/odhsim/odhsim/internal/api/datasciencecluster/v1"
	dscv2 "github.com/odhsim/odhsim/internal/api/datasciencecluster/v2"
	dsciv2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/conversion"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

type guard struct{ *engine.Env }

// A rule returns why a request is denied, or "". On deletion, obj is empty.
type rule func(ctx context.Context, request admission.Request, obj *unstructured.Unstructured) (denial string, err error)

// Register adds the webhooks to mux.
func Register(mux *http.ServeMux, env *engine.Env) {
	g := guard{env}
	mux.Handle("/mutate-datasciencecluster-v1", defaulter(g.defaultV1))
	mux.Handle("/mutate-datasciencecluster-v2", defaulter(g.defaultV2))
	mux.Handle("/validate-datasciencecluster", validator(g.kueueNotManaged, g.singleton(api.DataScienceCluster), g.noteV1Loss))
	mux.Handle("/validate-dscinitialization", validator(g.singleton(api.DSCInitialization), g.unused, g.readable, g.bundleIsPEM))
	mux.Handle("/validate-kueue", validator(g.queueLabel))
	mux.Handle("/validate-dashboard-profile", validator(legacyProfile))
}

func validator(rules ...rule) http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		obj := &unstructured.Unstructured{}
		if err := api.Reshape(request.Object, &obj.Object); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		for _, check := range rules {
			if denial, err := check(ctx, request, obj); err != nil {
				return admission.Errored(http.StatusInternalServerError, err)
			} else if denial != "" {
				return admission.Denied(denial)
			}
		}
		return admission.Allowed("")
	})}
}

// defaulter always answers with the Go type's own JSON, so every component's key appears and the schema's defaults
// then fill it. The library's defaulter does that only when something changed.
func defaulter[T any](fill func(admission.Request, *T) error) http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		obj := new(T)
		if err := cmp.Or(api.Reshape(request.Object, obj), fill(request, obj)); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		filled, err := json.Marshal(obj)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		response := admission.PatchResponseFromRaw(request.Object.Raw, filled)
		// What the type merely leaves out, such as a false, stays.
		response.Patches = slices.DeleteFunc(response.Patches, func(p jsonpatch.Operation) bool { return p.Operation == "remove" })
		if len(response.Patches) == 0 {
			response.PatchType = nil
		}
		return response
	})}
}

func (g guard) defaultRegistries(registry *components.ModelRegistry) {
	if registry.ManagementState == common.Managed && registry.RegistriesNamespace == "" {
		registry.RegistriesNamespace = common.NamespaceName(g.Flavour.RegistriesNamespace)
	}
}

func (g guard) defaultV2(_ admission.Request, dsc *dscv2.DataScienceCluster) error {
	g.defaultRegistries(&dsc.Spec.Components.ModelRegistry)
	return nil
}

func (g guard) defaultV1(request admission.Request, dsc *dscv1.DataScienceCluster) error {
	g.defaultRegistries(&dsc.Spec.Components.ModelRegistry)
	// A client that replaces the whole object does not send the annotation back.
	var old metav1.PartialObjectMetadata
	err := api.Reshape(request.OldObject, &old)
	if kept := old.Annotations[conversion.KeptAnnotation]; kept != "" {
		metav1.SetMetaDataAnnotation(&dsc.ObjectMeta, conversion.KeptAnnotation, kept)
	}
	return err
}

// live reads from the server, since a cache could let two creations through.
func (g guard) live(ctx context.Context, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	list := api.List(kind)
	err := g.Client.List(ctx, list)
	return list.Items, err
}

func (g guard) singleton(kind schema.GroupVersionKind) rule {
	return func(ctx context.Context, request admission.Request, _ *unstructured.Unstructured) (string, error) {
		if request.Operation != admissionv1.Create {
			return "", nil
		}
		if existing, err := g.live(ctx, kind); len(existing) == 0 {
			return "", err
		}
		return fmt.Sprintf("Only one instance of %s object is allowed", kind.Kind), nil
	}
}

func (g guard) unused(ctx context.Context, request admission.Request, _ *unstructured.Unstructured) (string, error) {
	if request.Operation != admissionv1.Delete {
		return "", nil
	}
	if users, err := g.live(ctx, api.DataScienceCluster); len(users) == 0 {
		return "", err
	}
	return fmt.Sprintf("Cannot delete DSCInitialization %s object when DataScienceCluster object still exists", request.Kind.Version), nil
}

func (g guard) kueueNotManaged(_ context.Context, request admission.Request, dsc *unstructured.Unstructured) (string, error) {
	if api.Text(dsc, "spec", "components", "kueue", "managementState") != string(common.Managed) ||
		request.Kind.Version != "v1" && g.Defects.Hit(defects.KueueManagedAdmitted, "spec.components.kueue.managementState is Managed") {
		return "", nil
	}
	return "Managed is no longer supported as a managementState", nil
}

// noteV1Loss denies nothing. The conversion cannot know what it loses, so the loss is recorded here.
func (g guard) noteV1Loss(ctx context.Context, request admission.Request, _ *unstructured.Unstructured) (string, error) {
	if request.Kind.Version != "v1" || request.Operation != admissionv1.Update {
		return "", nil
	}
	stored, err := g.live(ctx, api.DataScienceCluster)
	for _, dsc := range stored {
		for _, key := range []string{"trainer", "mlflowoperator", "sparkoperator"} {
			if api.Text(&dsc, "spec", "components", key, "managementState") == string(common.Managed) {
				g.Defects.Hit(defects.V1WriteDropsComponents, "%s goes from Managed to Removed", key)
			}
		}
	}
	return "", err
}

func (g guard) readable(_ context.Context, _ admission.Request, dsci *unstructured.Unstructured) (string, error) {
	unreadable := api.Reshape(dsci.Object, &dsciv2.DSCInitialization{})
	if unreadable != nil && !g.Defects.Hit(defects.UnreadableAdmitted, "the DSCInitialization is admitted, but %v", unreadable) {
		return "the operator could not read this object: " + unreadable.Error(), nil
	}
	return "", nil
}

func (g guard) bundleIsPEM(_ context.Context, _ admission.Request, dsci *unstructured.Unstructured) (string, error) {
	bundle := strings.TrimSpace(api.Text(dsci, "spec", "trustedCABundle", "customCABundle"))
	if bundle == "" || x509.NewCertPool().AppendCertsFromPEM([]byte(bundle)) ||
		g.Defects.Hit(defects.AnyTextAsBundle, "spec.trustedCABundle.customCABundle holds no certificate") {
		return "", nil
	}
	return "spec.trustedCABundle.customCABundle must hold certificates in PEM", nil
}
