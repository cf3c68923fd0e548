package webhook

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

// post sends a review to a handler, and decodes the answer into it.
func post(t *testing.T, handler http.Handler, path string, review any) {
	t.Helper()
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(api.JSON(review)))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	enginetest.Must(t, json.Unmarshal(recorder.Body.Bytes(), review))
}

// admit asks a webhook about a creation if old is nil, a deletion if obj is nil, and otherwise an update.
// It applies the answer's patch to obj.
func admit(t *testing.T, cluster enginetest.Cluster, path string, old, obj *unstructured.Unstructured) *admissionv1.AdmissionResponse {
	t.Helper()
	subject := cmp.Or(obj, old)
	request := &admissionv1.AdmissionRequest{
		Kind:      metav1.GroupVersionKind(subject.GroupVersionKind()),
		Namespace: subject.GetNamespace(),
		Operation: admissionv1.Update,
	}
	if old == nil {
		request.Operation = admissionv1.Create
	} else {
		request.OldObject.Object = old
	}
	if obj == nil {
		request.Operation = admissionv1.Delete
	} else {
		request.Object.Object = obj
	}
	mux := http.NewServeMux()
	Register(mux, cluster.Env)
	review := &admissionv1.AdmissionReview{Request: request}
	review.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("AdmissionReview"))
	post(t, mux, path, review)
	if review.Response.Patch != nil {
		patch, err := jsonpatch.DecodePatch(review.Response.Patch)
		enginetest.Must(t, err)
		patched, err := patch.Apply([]byte(api.JSON(obj)))
		enginetest.Must(t, err)
		enginetest.Must(t, obj.UnmarshalJSON(patched))
	}
	return review.Response
}

func expectFields(t *testing.T, obj *unstructured.Unstructured, fields string) {
	t.Helper()
	if !api.Contains(obj.Object, enginetest.Parse(fields)) {
		t.Errorf("got %s\nwant it to contain %s", api.JSON(obj), fields)
	}
}

func TestValidation(t *testing.T) {
	const dscPath = "/validate-datasciencecluster"
	const dsciPath = "/validate-dscinitialization"
	dsc := enginetest.Singleton(api.DataScienceCluster, "status: {components: {kueue: {managementState: Unmanaged}}}")
	kueue := enginetest.Singleton(api.DataScienceCluster, "spec: {components: {kueue: {managementState: Managed}}}")
	badBundle := enginetest.Singleton(api.DSCInitialization, "spec: {trustedCABundle: {customCABundle: text}}")
	unreadable := enginetest.Singleton(api.DSCInitialization, "spec: {monitoring: {traces: {storage: {retention: soon}}}}")
	notebook := func(namespace, labels string) *unstructured.Unstructured {
		return enginetest.Object(api.Notebook.Kind, namespace, "nb", "metadata: {labels: {"+labels+"}}")
	}
	cases := []struct {
		path     string
		old, obj *unstructured.Unstructured
		denial   string
		// admittedBy is the defect that lets the request through.
		admittedBy defects.ID
	}{
		{dscPath, nil, dsc, "Only one instance of DataScienceCluster object is allowed", ""},
		{dscPath, dsc, dsc, "", ""},
		{dscPath, dsc, kueue, "Managed is no longer supported", defects.KueueManagedAdmitted},
		{dsciPath, nil, enginetest.DSCI(), "", ""},
		{dsciPath, enginetest.DSCI(), nil, "Cannot delete DSCInitialization v2 object", ""},
		{dsciPath, nil, badBundle, "must hold certificates in PEM", defects.AnyTextAsBundle},
		{dsciPath, nil, unreadable, "the operator could not read this object", defects.UnreadableAdmitted},
		{"/validate-kueue", nil, notebook("queued", ""), "missing required label", ""},
		{"/validate-kueue", nil, notebook("queued", api.QueueLabel+": ''"), "is set but empty", ""},
		{"/validate-kueue", nil, notebook("queued", api.QueueLabel+": mine"), "", ""},
		{"/validate-kueue", nil, notebook("free", ""), "", ""},
		{"/validate-dashboard-profile", nil, enginetest.Object(api.Kind("old/v1", "Profile"), "ns", "p", "{}"),
			"old/Profile is not supported", ""},
	}
	cluster := enginetest.New(t, dsc.DeepCopy(),
		enginetest.Object(api.Namespace, "", "queued", "metadata: {labels: {kueue-managed: 'true'}}"))
	for i, test := range cases {
		cluster.TurnOn()
		response := admit(t, cluster, test.path, test.old, test.obj)
		if response.Allowed != (test.denial == "") || !strings.Contains(response.Result.Message, test.denial) {
			t.Errorf("case %d: got %s, want the denial %q", i, api.JSON(response), test.denial)
		}
		if test.admittedBy == "" {
			continue
		}
		cluster.TurnOn(test.admittedBy)
		if !admit(t, cluster, test.path, test.old, test.obj).Allowed {
			t.Errorf("case %d is denied despite %s", i, test.admittedBy)
		}
	}
}

func TestDefaultingFillsTheRegistriesNamespace(t *testing.T) {
	for _, version := range []string{"v1", "v2"} {
		kind := api.DataScienceCluster.GroupKind().WithVersion(version)
		for given, want := range map[string]string{"''": "odh-model-registries", "mine": "mine"} {
			dsc := enginetest.Singleton(kind,
				"spec: {components: {modelregistry: {managementState: Managed, registriesNamespace: "+given+"}}}")
			admit(t, enginetest.New(t), "/mutate-datasciencecluster", nil, dsc)
			expectFields(t, dsc, "spec: {components: {ray: {}, modelregistry: {registriesNamespace: "+want+"}}}")
		}
	}
}
