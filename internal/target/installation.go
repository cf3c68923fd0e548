package target

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

const (
	rbacAPI = "rbac.authorization.k8s.io/v1"
	// placeholderNamespace is what kubebuilder writes where a later kustomization is to set the namespace.
	placeholderNamespace = "system"
)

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
	in.RBAC, err = loadObjects(p.RBAC)
	if err != nil {
		return in, err
	}
	in.Seed, err = loadObjects(p.Seed)
	if err != nil {
		return in, err
	}
	if p.Webhooks != nil {
		in.Converts = p.Webhooks.Converts
		in.Webhooks, err = loadObjects(p.Webhooks.Configurations)
		if err != nil {
			return in, err
		}
		// A kustomization of webhooks has their Service too, and the program gets one of its own.
		isService := func(obj *unstructured.Unstructured) bool { return obj.GetKind() == "Service" }
		in.Webhooks = slices.DeleteFunc(in.Webhooks, isService)
	}
	in.CRDs, err = LoadCRDs(p.CRDs...)
	if err != nil {
		return in, err
	}
	for _, name := range in.Converts {
		if !slices.ContainsFunc(in.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == name }) {
			return in, fmt.Errorf("program %s converts %s, which is not among its crds", p.Name, name)
		}
	}
	return in, nil
}

func loadObjects(paths []string) ([]*unstructured.Unstructured, error) {
	loaded, err := manifest.Build(paths...)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, obj := range loaded {
		objects = append(objects, obj.Unstructured)
	}
	return objects, nil
}

// LoadCRDs returns the CRDs in files, folders and kustomizations, and passes over other objects.
func LoadCRDs(paths ...string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	objects, err := manifest.Build(paths...)
	if err != nil {
		return nil, err
	}
	return CRDsAmong(objects)
}

// CRDsAmong returns those of some objects that are CRDs.
func CRDsAmong(objects []manifest.Object) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, obj := range objects {
		if obj.GroupVersionKind() != api.CRD {
			continue
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := api.Reshape(obj, crd); err != nil {
			return nil, obj.Source.Errorf(nil, "%v", err)
		}
		if crd.Name == "" {
			return nil, obj.Source.Errorf(nil, "this CustomResourceDefinition has no name")
		}
		crd.ResourceVersion = ""
		crd.UID = ""
		crds = append(crds, crd)
	}
	return crds, nil
}

// Host is the name that the API server expects in the program's certificate.
func (in Installation) Host() string { return in.Name + "." + in.Namespace + ".svc" }

// Objects returns the program's namespace, identity, rights and Service, and its webhooks pointed at that Service.
func (in Installation) Objects(address string, bundle []byte) []*unstructured.Unstructured {
	service := api.Object(api.Kind("v1", "Service"), in.Namespace, in.Name)
	service.Object["spec"] = map[string]any{"clusterIP": address, "ports": []any{map[string]any{"port": int64(443)}}}
	objects := []*unstructured.Unstructured{
		api.Object(api.Namespace, "", in.Namespace),
		api.Object(api.Kind("v1", "ServiceAccount"), in.Namespace, in.Name),
		service,
	}
	for _, obj := range in.RBAC {
		obj = obj.DeepCopy()
		kind := obj.GetKind()
		unplaced := obj.GetNamespace() == "" || obj.GetNamespace() == placeholderNamespace
		if kind != "ClusterRole" && kind != "ClusterRoleBinding" && unplaced {
			obj.SetNamespace(in.Namespace)
		}
		objects = append(objects, obj)
		if kind == "Role" || kind == "ClusterRole" {
			objects = append(objects, in.bind(obj))
		}
	}
	return append(objects, in.WebhookConfigurations(bundle)...)
}

// WebhookConfigurations returns the program's webhooks, pointed at its Service.
func (in Installation) WebhookConfigurations(bundle []byte) []*unstructured.Unstructured {
	var configurations []*unstructured.Unstructured
	for _, configuration := range in.Webhooks {
		configurations = append(configurations, in.pointAtService(configuration, bundle))
	}
	return configurations
}

// pointAtService returns a copy of a webhook configuration whose webhooks all call the program's Service.
func (in Installation) pointAtService(configuration *unstructured.Unstructured, bundle []byte) *unstructured.Unstructured {
	configuration = configuration.DeepCopy()
	// Generated configurations all have the same name.
	configuration.SetName(in.Name + "-" + configuration.GetName())
	webhooks, _ := configuration.Object["webhooks"].([]any)
	for _, item := range webhooks {
		webhook, isObject := item.(map[string]any)
		if !isObject {
			continue
		}
		path := pathOf(&unstructured.Unstructured{Object: webhook})
		webhook["clientConfig"] = map[string]any{
			"caBundle": base64.StdEncoding.EncodeToString(bundle),
			"service":  map[string]any{"name": in.Name, "namespace": in.Namespace, "path": path},
		}
	}
	return configuration
}

func pathOf(webhook *unstructured.Unstructured) string {
	address, err := url.Parse(api.Text(webhook, "clientConfig", "url"))
	if err == nil && address.Path != "" {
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
		given := crd.Spec.Conversion
		hasWebhook := given != nil && given.Strategy == apiextensionsv1.WebhookConverter
		if hasWebhook || slices.Contains(in.Converts, crd.Name) {
			crd.Spec.Conversion = in.conversion(conversionPath(given), bundle)
		}
		crds = append(crds, crd)
	}
	return crds
}

func (in Installation) conversion(path string, bundle []byte) *apiextensionsv1.CustomResourceConversion {
	service := &apiextensionsv1.ServiceReference{Namespace: in.Namespace, Name: in.Name, Path: &path}
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{CABundle: bundle, Service: service},
		},
	}
}

// conversionPath is the path that a CRD gives for its webhook, or else the one that controller-runtime serves.
func conversionPath(given *apiextensionsv1.CustomResourceConversion) string {
	const usual = "/convert"
	if given == nil || given.Webhook == nil || given.Webhook.ClientConfig == nil {
		return usual
	}
	service := given.Webhook.ClientConfig.Service
	if service == nil || service.Path == nil {
		return usual
	}
	return *service.Path
}
