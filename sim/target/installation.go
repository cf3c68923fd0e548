package target

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/manifest"
)

const rbacAPI = "rbac.authorization.k8s.io/v1"

// An Installation is what a cluster must hold for one program. Its service account and its Service have its name.
type Installation struct {
	Name, Namespace string
	CRDs            []*apiextensionsv1.CustomResourceDefinition
	// Converts names CRDs that it converts, besides those that already say they have a webhook.
	Converts []string
	// RBAC's roles are all granted to it.
	RBAC, Webhooks, Seed []*unstructured.Unstructured
}

// Installation reads a program's files.
func (p Program) Installation(flavour api.Flavour) (Installation, error) {
	in := Installation{Name: p.Name, Namespace: cmp.Or(p.Namespace, flavour.OperatorNamespace)}
	var err error
	load := func(paths []string) (objects []*unstructured.Unstructured) {
		loaded, loadErr := manifest.Load(paths...)
		err = cmp.Or(err, loadErr)
		for _, obj := range loaded {
			objects = append(objects, obj.Unstructured)
		}
		return objects
	}
	in.RBAC, in.Seed = load(p.RBAC), load(p.Seed)
	if p.Webhooks != nil {
		in.Webhooks, in.Converts = load(p.Webhooks.Configurations), p.Webhooks.Converts
	}
	if err == nil {
		in.CRDs, err = LoadCRDs(p.CRDs...)
	}
	for _, name := range in.Converts {
		if !slices.ContainsFunc(in.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == name }) {
			err = cmp.Or(err, fmt.Errorf("program %s converts %s, which is not among its crds", p.Name, name))
		}
	}
	return in, err
}

// LoadCRDs returns the CRDs in files and folders, and passes over other objects.
func LoadCRDs(paths ...string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	objects, err := manifest.Load(paths...)
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, obj := range objects {
		if obj.GroupVersionKind() != api.CRD {
			continue
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := api.Reshape(obj, crd); err != nil {
			return nil, obj.Source.Errorf(nil, "%v", err)
		} else if crd.Name == "" {
			return nil, obj.Source.Errorf(nil, "this CustomResourceDefinition has no name")
		}
		crd.ResourceVersion, crd.UID = "", ""
		crds = append(crds, crd)
	}
	return crds, err
}

// Host is the name that the API server expects in the program's certificate.
func (in Installation) Host() string { return in.Name + "." + in.Namespace + ".svc" }

// Objects returns the program's namespace, identity, rights and Service, and its webhooks pointed at that Service.
func (in Installation) Objects(address string, bundle []byte) []*unstructured.Unstructured {
	service := api.Object(api.Kind("v1", "Service"), in.Namespace, in.Name)
	service.Object["spec"] = map[string]any{"clusterIP": address, "ports": []any{map[string]any{"port": int64(443)}}}
	objects := []*unstructured.Unstructured{
		api.Object(api.Namespace, "", in.Namespace), api.Object(api.Kind("v1", "ServiceAccount"), in.Namespace, in.Name), service,
	}
	for _, obj := range in.RBAC {
		obj = obj.DeepCopy()
		if kind := obj.GetKind(); kind != "ClusterRole" && kind != "ClusterRoleBinding" && obj.GetNamespace() == "" {
			obj.SetNamespace(in.Namespace)
		}
		if objects = append(objects, obj); obj.GetKind() == "Role" || obj.GetKind() == "ClusterRole" {
			objects = append(objects, in.bind(obj))
		}
	}
	for _, configuration := range in.Webhooks {
		configuration = configuration.DeepCopy()
		// Generated configurations all have the same name.
		configuration.SetName(in.Name + "-" + configuration.GetName())
		webhooks, _ := configuration.Object["webhooks"].([]any)
		for _, item := range webhooks {
			if webhook, ok := item.(map[string]any); ok {
				webhook["clientConfig"] = map[string]any{
					"caBundle": base64.StdEncoding.EncodeToString(bundle),
					"service":  map[string]any{"name": in.Name, "namespace": in.Namespace, "path": pathOf(&unstructured.Unstructured{Object: webhook})},
				}
			}
		}
		objects = append(objects, configuration)
	}
	return objects
}

func pathOf(webhook *unstructured.Unstructured) string {
	if address, err := url.Parse(api.Text(webhook, "clientConfig", "url")); err == nil && address.Path != "" {
		return address.Path
	}
	return cmp.Or(api.Text(webhook, "clientConfig", "service", "path"), "/")
}

func (in Installation) bind(role *unstructured.Unstructured) *unstructured.Unstructured {
	binding := api.Object(api.Kind(rbacAPI, role.GetKind()+"Binding"), role.GetNamespace(), in.Name+":"+role.GetName())
	binding.Object["roleRef"] = map[string]any{"apiGroup": role.GroupVersionKind().Group, "kind": role.GetKind(), "name": role.GetName()}
	binding.Object["subjects"] = []any{map[string]any{"kind": "ServiceAccount", "namespace": in.Namespace, "name": in.Name}}
	return binding
}

// ServedCRDs returns the CRDs with their conversion pointed at the program's Service.
func (in Installation) ServedCRDs(bundle []byte) []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, crd := range in.CRDs {
		crd = crd.DeepCopy()
		crds = append(crds, crd)
		path, given := "/convert", crd.Spec.Conversion
		if given != nil && given.Webhook != nil && given.Webhook.ClientConfig != nil && given.Webhook.ClientConfig.Service != nil {
			path = *cmp.Or(given.Webhook.ClientConfig.Service.Path, &path)
		}
		if slices.Contains(in.Converts, crd.Name) || given != nil && given.Strategy == apiextensionsv1.WebhookConverter {
			crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"},
				ClientConfig: &apiextensionsv1.WebhookClientConfig{
					CABundle: bundle, Service: &apiextensionsv1.ServiceReference{Namespace: in.Namespace, Name: in.Name, Path: &path},
				},
			}}
		}
	}
	return crds
}
