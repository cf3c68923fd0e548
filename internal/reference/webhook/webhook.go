// Package webhook holds the reference's webhooks: admission, which defaults and guards the platform's objects;
// injection, which writes a hardware profile into the workloads that name it; and conversion between versions.
package webhook

import (
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/odhsim/odhsim/internal/reference/engine"
)

// Register adds Open Data Hub's admission and injection webhooks to mux.
func Register(mux *http.ServeMux, env *engine.Env) {
	mux.Handle("/mutate-replacing-scheduling", &admission.Webhook{Handler: replacingInjector{env}})
	registerAdmission(mux, env)
	registerInjection(mux, env)
}
