package openshift

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
)

// The kinds that make the API server call a Service.
var (
	MutatingWebhooks   = api.Kind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration")
	ValidatingWebhooks = api.Kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")
	APIService         = api.Kind("apiregistration.k8s.io/v1", "APIService")
)

// AddServiceCA makes the API server trust whatever answers for a Service. Unlike OpenShift it does not wait for an
// annotation, because the components that would fill in their own bundle never run.
func AddServiceCA(mgr manager.Manager, bundle []byte) error {
	encoded := base64.StdEncoding.EncodeToString(bundle)
	for _, kind := range []schema.GroupVersionKind{MutatingWebhooks, ValidatingWebhooks, APIService, api.CRD} {
		pass := func(ctx context.Context, key client.ObjectKey) error {
			obj := api.Object(kind, "", "")
			if err := mgr.GetCache().Get(ctx, key, obj); err != nil {
				return err
			}
			return injectBundle(ctx, mgr.GetClient(), obj, encoded)
		}
		err := builder.ControllerManagedBy(mgr).
			Named("service-ca-" + strings.ToLower(kind.Kind)).
			For(api.Object(kind, "", "")).
			Complete(controllers.Reconciler(pass))
		if err != nil {
			return fmt.Errorf("adding the service CA's controller for %s: %w", kind.Kind, err)
		}
	}
	return nil
}

func injectBundle(ctx context.Context, c client.Client, obj *unstructured.Unstructured, bundle string) error {
	var operations []map[string]string
	for pointer, config := range clientConfigs(obj) {
		if config["service"] != nil && config["caBundle"] != bundle && config["insecureSkipTLSVerify"] != true {
			operations = append(operations, map[string]string{"op": "add", "path": pointer + "/caBundle", "value": bundle})
		}
	}
	if len(operations) == 0 {
		return nil
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	return c.Patch(ctx, obj, client.RawPatch(types.JSONPatchType, patch), client.FieldOwner("service-ca"))
}

// clientConfigs returns the places in an object that can name a Service, by JSON pointer.
func clientConfigs(obj *unstructured.Unstructured) map[string]map[string]any {
	configs := map[string]map[string]any{}
	switch obj.GroupVersionKind() {
	case APIService:
		configs["/spec"], _, _ = unstructured.NestedMap(obj.Object, "spec")
	case api.CRD:
		config, _, _ := unstructured.NestedMap(obj.Object, "spec", "conversion", "webhook", "clientConfig")
		configs["/spec/conversion/webhook/clientConfig"] = config
	default:
		webhooks, _ := obj.Object["webhooks"].([]any)
		for i, webhook := range webhooks {
			fields, _ := webhook.(map[string]any)
			configs[fmt.Sprintf("/webhooks/%d/clientConfig", i)], _ = fields["clientConfig"].(map[string]any)
		}
	}
	return configs
}
