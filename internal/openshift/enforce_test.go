package openshift

import (
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
)

// admitNotebook runs one step over a Notebook that has the given container.
func admitNotebook(
	t *testing.T, crd *apiextensionsv1.CustomResourceDefinition, step enforcement, container, mode string,
) admission.Response {
	t.Helper()
	var request admission.Request
	request.Resource = metav1.GroupVersionResource{Group: "kubeflow.org", Version: "v1", Resource: "notebooks"}
	request.Options.Raw = []byte(`{"fieldValidation": "` + mode + `"}`)
	request.Object.Raw = []byte(`{"apiVersion": "kubeflow.org/v1", "kind": "Notebook", "metadata": {"name": "a"}, "status": {"odd": 1},
		"spec": {"template": {"spec": {"containers": [` + container + `]}}}}`)
	e := enforcer{reader: fake.NewClientBuilder().WithScheme(api.Scheme).WithObjects(crd).Build()}
	return e.webhook(step).Handler.Handle(t.Context(), request)
}

func TestAnUnknownFieldIsRefusedOrDroppedAsAsked(t *testing.T) {
	g := NewWithT(t)
	decode := func(mode string) admission.Response {
		return admitNotebook(t, MustAPI("Notebook").CRD(), decodeWorkload, `{"name": "a", "image": "b", "imag": "c"}`, mode)
	}
	const complaint = `unknown field "spec.template.spec.containers[0].imag"`
	g.Expect(decode("Strict").Allowed).To(BeFalse())
	g.Expect(decode("Strict").Result.Message).To(HaveSuffix(complaint))
	g.Expect(decode("Warn").Warnings).To(ConsistOf(complaint))
	ignored := decode("Ignore")
	g.Expect(ignored.Warnings).To(BeEmpty())
	g.Expect(ignored.Patches).To(ConsistOf(HaveField("Path", "/spec/template/spec/containers/0/imag")))
}

func TestAWorkloadIsHeldToItsClosedSchema(t *testing.T) {
	for container, allowed := range map[string]bool{
		`{"name": "a", "image": "b"}`:              true,
		`{"name": "a", "image": "b", "env": null}`: true,
		`{"name": "a"}`:                            false,
		`{"name": "a", "image": 1}`:                false,
		``:                                         false,
	} {
		response := admitNotebook(t, MustAPI("Notebook").CRD(), validateWorkload, container, "")
		if response.Allowed != allowed {
			t.Errorf("%s: got %v", container, response.Result)
		}
	}
}

func TestACRDThatWasReplacedIsLeftToTheAPIServer(t *testing.T) {
	g := NewWithT(t)
	crd := MustAPI("Notebook").CRD()
	g.Expect(EnforcedCRD(crd).Spec.Versions[0].Schema.OpenAPIV3Schema.Properties).To(HaveKey("spec"))
	crd.Generation = 2
	g.Expect(EnforcedCRD(crd)).To(BeIdenticalTo(crd))
	g.Expect(admitNotebook(t, crd, validateWorkload, "", "").Allowed).To(BeTrue())
}
