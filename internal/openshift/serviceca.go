package openshift

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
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

// A ServiceCA makes the API server trust whatever answers for a Service.
type ServiceCA struct {
	Bundle []byte
	// HasProgram reports whether a real program is behind a Service, and so may bring a certificate of its own.
	HasProgram func(ctx context.Context, service client.ObjectKey) (bool, error)
}

// AddTo adds its controllers to a manager.
func (ca ServiceCA) AddTo(mgr manager.Manager) error {
	for _, kind := range []schema.GroupVersionKind{MutatingWebhooks, ValidatingWebhooks, APIService, api.CRD} {
		pass := func(ctx context.Context, key client.ObjectKey) error {
			obj := api.Object(kind, "", "")
			if err := mgr.GetCache().Get(ctx, key, obj); err != nil {
				return err
			}
			return ca.inject(ctx, mgr.GetClient(), obj)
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

// A clientConfig says how the API server calls a webhook or an aggregated API.
type clientConfig struct {
	Service               *admissionregistrationv1.ServiceReference `json:"service"`
	CABundle              []byte                                    `json:"caBundle"`
	InsecureSkipTLSVerify bool                                      `json:"insecureSkipTLSVerify"`
}

// bundleFor returns the bundle that a configuration should have, or nil to leave it. Unlike OpenShift it does not wait for
// the annotation, because a stand-in has our certificate whatever its component would have had.
func (ca ServiceCA) bundleFor(ctx context.Context, config clientConfig, asked bool) ([]byte, error) {
	if config.Service == nil || config.InsecureSkipTLSVerify || bytes.Contains(config.CABundle, ca.Bundle) {
		return nil, nil
	}
	if asked || len(config.CABundle) == 0 {
		return ca.Bundle, nil
	}
	hasProgram, err := ca.HasProgram(ctx, client.ObjectKey{Namespace: config.Service.Namespace, Name: config.Service.Name})
	if hasProgram || err != nil {
		return nil, err
	}
	// Its own bundle stays, in case that a program is yet to come.
	return slices.Concat(ca.Bundle, config.CABundle), nil
}

func (ca ServiceCA) inject(ctx context.Context, c client.Client, obj *unstructured.Unstructured) error {
	asked := obj.GetAnnotations()[api.InjectCAAnnotation] == "true"
	var operations []map[string]string
	for pointer, fields := range clientConfigs(obj) {
		var config clientConfig
		if err := api.Reshape(fields, &config); err != nil {
			return err
		}
		bundle, err := ca.bundleFor(ctx, config, asked)
		if err != nil {
			return err
		}
		if bundle != nil {
			encoded := base64.StdEncoding.EncodeToString(bundle)
			operations = append(operations, map[string]string{"op": "add", "path": pointer + "/caBundle", "value": encoded})
		}
	}
	if len(operations) == 0 {
		return nil
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	return c.Patch(ctx, obj, client.RawPatch(types.JSONPatchType, patch), serviceCAManager)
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
