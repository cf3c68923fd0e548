package standin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/release"
)

// Modules stands in for the module operators that a real platform deploys, where the target does not give them.
// It goes by the ConfigMap that the platform gives each module that is on, which covers modules that no release of ours has.
type Modules struct {
	Ledger *Ledger
	// Components say which conditions a module reports besides Ready.
	Components release.Components
	// Runs reports whether a pod has an image that the target gives.
	Runs func(*corev1.PodSpec) bool
	// Programs are the user names of the target's processes, other than the platform's operator.
	Programs []string

	// client reads from the server, since a stale view could have the stand-in answer for a real module.
	client     client.Client
	mgr        manager.Manager
	controller controller.Controller
	watched    map[schema.GroupKind]bool
	// given holds the modules whose operators have been seen with an image that the target gives.
	given map[schema.GroupResource]bool
}

// AddTo adds the stand-in's controller to a manager.
func (m *Modules) AddTo(mgr manager.Manager) (err error) {
	m.mgr = mgr
	m.client, err = client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	m.watched = map[schema.GroupKind]bool{}
	m.given = map[schema.GroupResource]bool{}
	isConfig := predicate.NewPredicateFuncs(func(obj client.Object) bool { return api.ModuleOfConfig(obj.GetName()) != "" })
	m.controller, err = builder.ControllerManagedBy(mgr).
		Named("module-stand-ins").
		For(&corev1.ConfigMap{}, builder.OnlyMetadata, builder.WithPredicates(isConfig)).
		Watches(&appsv1.Deployment{}, m.everyModule()).
		Watches(api.Object(api.CRD, "", ""), m.everyModule()).
		Build(controllers.Reconciler(m.pass))
	return err
}

func (m *Modules) everyModule() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		configs := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
		_ = m.mgr.GetCache().List(ctx, configs)
		var requests []reconcile.Request
		for _, config := range configs.Items {
			if api.ModuleOfConfig(config.Name) != "" {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&config)})
			}
		}
		return requests
	})
}

func (m *Modules) pass(ctx context.Context, key client.ObjectKey) error {
	name := api.ModuleOfConfig(key.Name)
	var config corev1.ConfigMap
	if err := m.client.Get(ctx, key, &config); err != nil || config.Data[api.ModuleVersionKey] == "" {
		return err
	}
	mapping, err := m.watchKindOf(ctx, name)
	if err != nil {
		return err
	}
	if mapping == nil {
		return m.supplyCRD(ctx, name)
	}
	objects := &unstructured.UnstructuredList{}
	objects.SetGroupVersionKind(mapping.GroupVersionKind)
	if err := m.mgr.GetCache().List(ctx, objects); err != nil {
		return err
	}
	for _, obj := range objects.Items {
		if err := m.answer(ctx, &obj, mapping.Resource, config.Data[api.ModuleVersionKey]); err != nil {
			return fmt.Errorf("standing in for module %s: %w", name, err)
		}
	}
	return nil
}

// watchKindOf returns nil until the module's CRD is served, which may come with the module.
func (m *Modules) watchKindOf(ctx context.Context, module string) (*meta.RESTMapping, error) {
	crds := &unstructured.UnstructuredList{}
	crds.SetGroupVersionKind(api.CRD)
	if err := m.mgr.GetCache().List(ctx, crds); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(crds.Items, func(crd unstructured.Unstructured) bool {
		accepted := api.Text(&crd, "status", "acceptedNames", "kind")
		return api.Text(&crd, "spec", "group") == api.ComponentGroup.Group && strings.EqualFold(accepted, module)
	})
	if i < 0 {
		return nil, nil
	}
	kind := api.ComponentGroup.WithKind(api.Text(&crds.Items[i], "spec", "names", "kind")).GroupKind()
	mapping, err := m.mgr.GetRESTMapper().RESTMapping(kind)
	if err != nil || m.watched[kind] {
		return mapping, err
	}
	m.watched[kind] = true
	var like client.Object = api.Object(mapping.GroupVersionKind, "", "")
	return mapping, m.controller.Watch(source.Kind(m.mgr.GetCache(), like, m.everyModule()))
}

// supplyCRD is for a module whose manifests are a placeholder. Any CRD of its own would have come before its ConfigMap.
func (m *Modules) supplyCRD(ctx context.Context, module string) error {
	i := slices.IndexFunc(m.Components, func(c release.Component) bool { return c.Module && c.Name() == module })
	if i < 0 {
		return nil
	}
	component := m.Components[i]
	open := openshift.API{
		APIVersion: api.ComponentGroup.String(),
		Kind:       component.Kind,
		Plural:     component.Plural,
		Scope:      apiextensionsv1.ClusterScoped,
	}
	return client.IgnoreAlreadyExists(m.client.Create(ctx, open.CRD()))
}

func (m *Modules) answer(ctx context.Context, obj *unstructured.Unstructured, resource schema.GroupVersionResource, version string) error {
	status := readyStatus(obj, m.conditionsOf(obj.GetKind()), version)
	if obj.GetDeletionTimestamp() != nil || status.isShownBy(obj) {
		return nil
	}
	ours, err := m.isOurs(ctx, obj, resource.GroupResource())
	if !ours {
		return err
	}
	m.Ledger.Note(ModuleName(strings.ToLower(obj.GetKind())))
	var fields map[string]any
	if err := api.Reshape(status, &fields); err != nil {
		return err
	}
	obj.Object["status"] = fields
	return m.client.Status().Update(ctx, obj, client.FieldOwner("odhsim-stand-in"))
}

// conditionsOf includes those that the platform repeats, since it is not ready without them.
func (m *Modules) conditionsOf(kind string) []string {
	conditions := []string{"Ready", "ProvisioningSucceeded"}
	for _, component := range m.Components {
		if component.Kind != kind {
			continue
		}
		conditions = append(conditions, component.Advice...)
		for _, part := range component.Parts {
			if part.Condition != "" {
				conditions = append(conditions, part.Condition)
			}
		}
	}
	return conditions
}
