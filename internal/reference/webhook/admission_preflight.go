package webhook

import (
	"context"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/driver"
)

// RegisterKMM adds KMM's admission webhook to mux.
func RegisterKMM(mux *http.ServeMux) {
	mux.Handle("/validate-kernel-version", &admission.Webhook{Handler: validator{rules: []rule{kernelHasThreeFields}}})
}

func kernelHasThreeFields(_ context.Context, _ admission.Request, obj *unstructured.Unstructured) (string, error) {
	kernel := api.Text(obj, "spec", "kernelVersion")
	// KMM's webhook sees the version before it is normalised, and takes a comma as a separator too.
	hasThreeFields := driver.CheckKernel(strings.ReplaceAll(kernel, ",", ".")) == nil
	switch {
	case kernel == "":
		return "kernelVersion cannot be empty", nil
	case !hasThreeFields:
		return "invalid kernelVersion " + kernel, nil
	}
	return "", nil
}
