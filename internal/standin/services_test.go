package standin

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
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
