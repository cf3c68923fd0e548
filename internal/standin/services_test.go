package standin

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/odhsim/odhsim/internal/api"
)

func TestTheStandInAdmitsConvertsAndServesNothing(t *testing.T) {
	const conversion = `{"kind": "ConversionReview",
		"request": {"desiredAPIVersion": "a/v2", "objects": [{"apiVersion": "a/v1", "kind": "K", "x": 1}]}}`
	for _, row := range []struct {
		method, path, body string
		code               int
		want               string
	}{
		{"POST", "/any", `{"kind": "AdmissionReview", "request": {"uid": "u"}}`, http.StatusOK, `"uid":"u","allowed":true`},
		{"POST", "/convert", conversion, http.StatusOK, `[{"apiVersion":"a/v2","kind":"K","x":1}]`},
		{"POST", "/any", "{", http.StatusBadRequest, "EOF"},
		{"GET", "/apis/a/v1", "", http.StatusOK, `"groupVersion":"a/v1","resources":[]`},
		{"GET", "/other", "", http.StatusNotFound, "not found"},
	} {
		response := httptest.NewRecorder()
		Services(&Ledger{}).ServeHTTP(response, httptest.NewRequest(row.method, row.path, strings.NewReader(row.body)))
		if response.Code != row.code || !strings.Contains(response.Body.String(), row.want) {
			t.Errorf("%s %s: got %d %s", row.method, row.path, response.Code, response.Body)
		}
	}
}

func TestOnlyAWebhookBehindAServiceGetsTheBundle(t *testing.T) {
	g := NewWithT(t)
	obj := api.Object(ValidatingWebhooks, "", "a")
	obj.Object["webhooks"] = []any{
		map[string]any{"name": "url", "clientConfig": map[string]any{"url": "https://example.test"}},
		map[string]any{"name": "service", "clientConfig": map[string]any{"service": map[string]any{"name": "s"}}},
	}
	c := fake.NewClientBuilder().WithObjects(obj).Build()
	// The second call must write nothing, or the controller would never stop.
	g.Expect(injectBundle(t.Context(), c, obj, "Y2E=")).To(Succeed())
	written := obj.GetResourceVersion()
	g.Expect(injectBundle(t.Context(), c, obj, "Y2E=")).To(Succeed())

	var stored admissionregistrationv1.ValidatingWebhookConfiguration
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(obj), &stored)).To(Succeed())
	g.Expect(stored.ResourceVersion).To(Equal(written))
	g.Expect(stored.Webhooks[0].ClientConfig.CABundle).To(BeEmpty())
	g.Expect(stored.Webhooks[1].ClientConfig.CABundle).To(BeEquivalentTo("ca"))
}
