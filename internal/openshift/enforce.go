package openshift

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-logr/logr"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controlplane"
)

// The workloads' closed schemas have 17,000 fields. In CRDs they would cost every start some five seconds of CPU time
// and 700 MB. So those CRDs are open, and two webhooks do what the API server would, with its own code.
const (
	// enforcedAnnotation marks a CRD whose schema the webhooks enforce.
	enforcedAnnotation = "odhsim.io/schema"
	// releaseAnnotation names the release whose schema that is. Without it, it is the baseline's.
	releaseAnnotation = "odhsim.io/schema-release"
	// generationAnnotation gives the generation at which an upgrade of the platform has left the CRD.
	generationAnnotation = "odhsim.io/schema-generation"
	enforcerName         = "odhsim-schemas"
	// SchemaWebhook is the name that the API server puts before the webhooks' refusals.
	SchemaWebhook = "schemas.odhsim.io"
)

// IsEnforced is false once someone has applied a CRD of their own over ours, which the API server then enforces itself.
func IsEnforced(crd metav1.Object) bool {
	annotations := crd.GetAnnotations()
	isOurs := crd.GetGeneration() <= 1 || annotations[generationAnnotation] == strconv.FormatInt(crd.GetGeneration(), 10)
	return annotations[enforcedAnnotation] != "" && isOurs
}

// StillEnforced returns the merge patch that marks the last change of a workload's CRD as odhsim's own.
func StillEnforced(crd metav1.Object) map[string]any {
	annotations := map[string]string{generationAnnotation: strconv.FormatInt(crd.GetGeneration(), 10)}
	return map[string]any{"metadata": map[string]any{"annotations": annotations}}
}

// EnforcedCRD returns a CRD with the schema that its objects are really held to.
func EnforcedCRD(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	if !IsEnforced(crd) {
		return crd
	}
	enforced := crd.DeepCopy()
	for _, version := range enforced.Spec.Versions {
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		closed, err := workloadVersion{release: crd.Annotations[releaseAnnotation], kind: kind}.closedSchema()
		if err != nil {
			// Another version of odhsim made this CRD, so its schema is not known here.
			return crd
		}
		version.Schema.OpenAPIV3Schema = closed
	}
	return enforced
}

// EnforceSchemas holds the workloads to their closed schemas until ctx ends.
func EnforceSchemas(ctx context.Context, c client.Client, network *controlplane.Network) error {
	e := enforcer{reader: c}
	mux := http.NewServeMux()
	for path, step := range map[string]enforcement{"/decode": decodeWorkload, "/validate": validateWorkload} {
		handler, err := admission.StandaloneWebhook(e.webhook(step), admission.StandaloneOptions{Logger: logr.New(log.NullLogSink{})})
		if err != nil {
			return err
		}
		mux.Handle(path, handler)
	}
	address := network.Route(network.HTTPS(ctx, mux))
	for _, obj := range enforcerObjects(address, network.Authority.Bundle) {
		err := c.Create(ctx, obj)
		if err != nil {
			return fmt.Errorf("installing the webhooks for the workloads' schemas: %w", err)
		}
	}
	return nil
}

func enforcerObjects(address string, bundle []byte) []client.Object {
	var rules []admissionregistrationv1.RuleWithOperations
	for _, workload := range api.Workloads {
		rules = append(rules, admissionregistrationv1.RuleWithOperations{
			Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create, admissionregistrationv1.Update},
			Rule: admissionregistrationv1.Rule{
				APIGroups: []string{workload.Kind.Group}, APIVersions: []string{"*"}, Resources: []string{workload.Plural},
			},
		})
	}
	at := func(path string) admissionregistrationv1.WebhookClientConfig {
		service := &admissionregistrationv1.ServiceReference{Namespace: metav1.NamespaceSystem, Name: enforcerName, Path: &path}
		return admissionregistrationv1.WebhookClientConfig{Service: service, CABundle: bundle}
	}
	noEffects := new(admissionregistrationv1.SideEffectClassNone)
	versions := []string{"v1"}
	// Webhooks are called in order of name, and the API server decodes an object before any other sees it.
	first := metav1.ObjectMeta{Name: "0-" + enforcerName}
	return []client.Object{
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: enforcerName},
			Spec:       corev1.ServiceSpec{ClusterIP: address, Ports: []corev1.ServicePort{{Port: 443}}},
		},
		&admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: first, Webhooks: []admissionregistrationv1.MutatingWebhook{
			{Name: SchemaWebhook, ClientConfig: at("/decode"), Rules: rules, SideEffects: noEffects, AdmissionReviewVersions: versions},
		}},
		&admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: first, Webhooks: []admissionregistrationv1.ValidatingWebhook{
			{Name: SchemaWebhook, ClientConfig: at("/validate"), Rules: rules, SideEffects: noEffects, AdmissionReviewVersions: versions},
		}},
	}
}

type enforcer struct{ reader client.Reader }

// An enforcement is one of the API server's steps with an object.
type enforcement func(admission.Request, *unstructured.Unstructured, compiledSchema) admission.Response

func (e enforcer) webhook(step enforcement) *admission.Webhook {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		name := request.Resource.Resource + "." + request.Resource.Group
		crd := &metav1.PartialObjectMetadata{}
		crd.SetGroupVersionKind(api.CRD)
		// The server's cache spares it from decoding a real CRD, which is large, for each request.
		err := e.reader.Get(ctx, client.ObjectKey{Name: name}, crd, &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}})
		if err != nil {
			return admission.Errored(http.StatusServiceUnavailable, err)
		}
		if !IsEnforced(crd) {
			return admission.Allowed("")
		}
		obj := &unstructured.Unstructured{}
		err = obj.UnmarshalJSON(request.Object.Raw)
		if err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		served := workloadVersion{release: crd.Annotations[releaseAnnotation], kind: obj.GroupVersionKind()}
		compiled, err := served.compiledSchema()
		if err != nil {
			return admission.Errored(http.StatusServiceUnavailable, err)
		}
		return step(request, obj, compiled)
	})}
}
