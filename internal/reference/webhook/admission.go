package webhook

import (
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
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A guard holds the rules and defaults that need to see the cluster.
type guard struct{ *engine.Env }

// A rule returns why a request is denied, or "". On deletion, obj is empty.
type rule func(ctx context.Context, request admission.Request, obj *unstructured.Unstructured) (denial string, err error)

// registerAdmission adds the webhooks that default and guard the DSCInitialization, the DataScienceCluster and their neighbours.
func registerAdmission(mux *http.ServeMux, env *engine.Env) {
	g := guard{env}
	mux.Handle("/mutate-datasciencecluster-v1", defaulter(g.defaultV1))
	mux.Handle("/mutate-datasciencecluster-v2", defaulter(g.defaultV2))
	mux.Handle("/validate-datasciencecluster", validator(g.kueueNotManaged, g.singleton(api.DataScienceCluster), g.recordV1Loss))
	mux.Handle("/validate-dscinitialization", validator(g.singleton(api.DSCInitialization), g.notInUse, g.readable, g.bundleIsPEM))
	mux.Handle("/validate-kueue", validator(g.requireQueueLabel))
	mux.Handle("/validate-dashboard-profile", validator(denyLegacyProfile))
}

func validator(rules ...rule) http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		obj := &unstructured.Unstructured{}
		if err := api.Reshape(request.Object, &obj.Object); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		for _, check := range rules {
			denial, err := check(ctx, request, obj)
			if err != nil {
				return admission.Errored(http.StatusInternalServerError, err)
			}
			if denial != "" {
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
		if err := api.Reshape(request.Object, obj); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if err := fill(request, obj); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		filled, err := json.Marshal(obj)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		response := admission.PatchResponseFromRaw(request.Object.Raw, filled)
		// A field that the Go type only omits, such as a false, must stay in the object.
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
	if kept := old.Annotations[keptAnnotation]; kept != "" {
		metav1.SetMetaDataAnnotation(&dsc.ObjectMeta, keptAnnotation, kept)
	}
	return err
}

// listLive reads from the server, since a cache could let two creations through.
func (g guard) listLive(ctx context.Context, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	list := api.List(kind)
	err := g.Client.List(ctx, list)
	return list.Items, err
}

func (g guard) singleton(kind schema.GroupVersionKind) rule {
	return func(ctx context.Context, request admission.Request, _ *unstructured.Unstructured) (string, error) {
		if request.Operation != admissionv1.Create {
			return "", nil
		}
		existing, err := g.listLive(ctx, kind)
		if len(existing) == 0 {
			return "", err
		}
		return fmt.Sprintf("Only one instance of %s object is allowed", kind.Kind), nil
	}
}

func (g guard) notInUse(ctx context.Context, request admission.Request, _ *unstructured.Unstructured) (string, error) {
	if request.Operation != admissionv1.Delete {
		return "", nil
	}
	users, err := g.listLive(ctx, api.DataScienceCluster)
	if len(users) == 0 {
		return "", err
	}
	return fmt.Sprintf("Cannot delete DSCInitialization %s object when DataScienceCluster object still exists", request.Kind.Version), nil
}

func (g guard) kueueNotManaged(_ context.Context, request admission.Request, dsc *unstructured.Unstructured) (string, error) {
	if api.Text(dsc, "spec", "components", "kueue", "managementState") != string(common.Managed) {
		return "", nil
	}
	if request.Kind.Version != "v1" && g.Defects.Hit(defects.KueueManagedAdmitted, "spec.components.kueue.managementState is Managed") {
		return "", nil
	}
	return "Managed is no longer supported as a managementState", nil
}

// recordV1Loss denies nothing. The conversion cannot know what it loses, so the loss is recorded here.
func (g guard) recordV1Loss(ctx context.Context, request admission.Request, _ *unstructured.Unstructured) (string, error) {
	if request.Kind.Version != "v1" || request.Operation != admissionv1.Update {
		return "", nil
	}
	stored, err := g.listLive(ctx, api.DataScienceCluster)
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
	if unreadable == nil {
		return "", nil
	}
	if g.Defects.Hit(defects.UnreadableAdmitted, "the DSCInitialization is admitted, but %v", unreadable) {
		return "", nil
	}
	return "the operator could not read this object: " + unreadable.Error(), nil
}

func (g guard) bundleIsPEM(_ context.Context, _ admission.Request, dsci *unstructured.Unstructured) (string, error) {
	bundle := strings.TrimSpace(api.Text(dsci, "spec", "trustedCABundle", "customCABundle"))
	if bundle == "" {
		return "", nil
	}
	holdsCertificate := x509.NewCertPool().AppendCertsFromPEM([]byte(bundle))
	if holdsCertificate || g.Defects.Hit(defects.AnyTextAsBundle, "spec.trustedCABundle.customCABundle holds no certificate") {
		return "", nil
	}
	return "spec.trustedCABundle.customCABundle must hold certificates in PEM", nil
}
