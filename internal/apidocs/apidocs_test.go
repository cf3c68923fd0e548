package apidocs

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/server/mux"
)

func TestADocumentIsBuiltWhenAskedForAndAgainOnlyIfACRDHasChanged(t *testing.T) {
	g := NewWithT(t)
	crd := apiextensionsv1.CustomResourceDefinition{}
	crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true}, {Name: "v2"}}
	var listErr, updateErr error
	listCRDs := func(context.Context) ([]apiextensionsv1.CustomResourceDefinition, error) {
		return []apiextensionsv1.CustomResourceDefinition{crd}, listErr
	}
	var described []string
	install := func(server *mux.PathRecorderMux) update {
		server.HandleFunc("/", func(http.ResponseWriter, *http.Request) {})
		return func(_, now []servedVersion) error {
			for _, version := range now {
				described = append(described, version.name)
			}
			return updateErr
		}
	}
	d := &document{source: Source{CRDs: listCRDs}, install: install}
	expect := func(status int, versions ...string) {
		t.Helper()
		described = nil
		answer := httptest.NewRecorder()
		d.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
		g.Expect(answer.Code).To(Equal(status))
		g.Expect(described).To(Equal(versions))
	}

	expect(http.StatusOK)
	crd.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
		{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue},
	}
	expect(http.StatusOK, "v1")
	expect(http.StatusOK)

	crd.Generation++
	updateErr = errors.New("cannot merge")
	expect(http.StatusServiceUnavailable, "v1")
	updateErr = nil
	expect(http.StatusOK, "v1")

	listErr = errors.New("no answer")
	expect(http.StatusServiceUnavailable)
}
