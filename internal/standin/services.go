package standin

import (
	"encoding/json"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Services answers for every Service whose pods do not really run. It admits everything, converts by changing
// only the apiVersion, and serves an aggregated API that has no resources.
func Services(ledger *Ledger) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := strings.Cut(r.Host, ":")
		ledger.Note("webhook " + host + r.URL.Path)
		// The API server would keep the connection, even if a real program came to serve that Service.
		w.Header().Set("Connection", "close")
		answerReview(w, r)
	})
	mux.HandleFunc("GET /apis/{group}/{version}", func(w http.ResponseWriter, r *http.Request) {
		reply(w, metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: r.PathValue("group") + "/" + r.PathValue("version"), APIResources: []metav1.APIResource{},
		})
	})
	mux.Handle("GET /", http.NotFoundHandler())
	return mux
}

// answerReview answers an AdmissionReview or a ConversionReview.
func answerReview(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		metav1.TypeMeta
		Request struct {
			UID               types.UID
			DesiredAPIVersion string
			Objects           []*unstructured.Unstructured
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if asked.Kind != "ConversionReview" {
		allowed := &admissionv1.AdmissionResponse{UID: asked.Request.UID, Allowed: true}
		reply(w, admissionv1.AdmissionReview{TypeMeta: asked.TypeMeta, Response: allowed})
		return
	}
	response := &apiextensionsv1.ConversionResponse{UID: asked.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, obj := range asked.Request.Objects {
		obj.SetAPIVersion(asked.Request.DesiredAPIVersion)
		response.ConvertedObjects = append(response.ConvertedObjects, runtime.RawExtension{Object: obj})
	}
	reply(w, apiextensionsv1.ConversionReview{TypeMeta: asked.TypeMeta, Response: response})
}

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}
