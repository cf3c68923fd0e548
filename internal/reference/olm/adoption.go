package olm

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/install"
)

func (o olm) addAdoptionControllers(mgr manager.Manager) error {
	neighbours := o.requestsFor(api.Subscription, func(subscription *unstructured.Unstructured, changed client.Object) bool {
		return subscription.GetNamespace() == changed.GetNamespace()
	})
	err := builder.ControllerManagedBy(mgr).Named("subscription-adoption").For(api.Object(api.Subscription, "", "")).
		Watches(api.Object(api.ClusterServiceVersion, "", ""), neighbours).Watches(api.Object(api.InstallPlan, "", ""), neighbours).
		Complete(o.each(api.Subscription, o.adoptForSubscription))
	if err != nil {
		return err
	}
	owners := o.requestsFor(api.ClusterServiceVersion, func(csv *unstructured.Unstructured, changed client.Object) bool {
		for _, owner := range ownersOf(changed) {
			if owner == string(csv.GetUID()) || owner == client.ObjectKeyFromObject(csv).String() {
				return true
			}
		}
		return changed.GetObjectKind().GroupVersionKind() == api.CRD && ownedCRDs(csv)[changed.GetName()]
	})
	b := builder.ControllerManagedBy(mgr).Named("csv-adoption").For(api.Object(api.ClusterServiceVersion, "", ""))
	for _, kind := range componentKinds {
		b.Watches(api.Object(kind.GroupVersionKind, "", ""), owners)
	}
	return b.Complete(o.each(api.ClusterServiceVersion, o.adoptForCSV))
}

// requestsFor starts a pass for each object of a kind that a change concerns.
func (o olm) requestsFor(kind schema.GroupVersionKind, concerns func(*unstructured.Unstructured, client.Object) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		list := api.List(kind)
		_ = o.cache.List(ctx, list, client.UnsafeDisableDeepCopy)
		for _, obj := range list.Items {
			if concerns(&obj, changed) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&obj)})
			}
		}
		return requests
	})
}

func (o olm) each(kind schema.GroupVersionKind, pass func(context.Context, *unstructured.Unstructured) error) reconcile.Func {
	return controllers.Reconciler(func(ctx context.Context, key client.ObjectKey) error {
		obj := api.Object(kind, "", "")
		if err := o.cache.Get(ctx, key, obj); err != nil {
			return err
		}
		return pass(ctx, obj)
	})
}

// ownersOf returns the ClusterServiceVersions that own an object: by UID for references, by namespace/name for labels.
func ownersOf(obj client.Object) []string {
	var owners []string
	for _, reference := range obj.GetOwnerReferences() {
		if reference.Kind == api.ClusterServiceVersion.Kind {
			owners = append(owners, string(reference.UID))
		}
	}
	if labels := obj.GetLabels(); labels["olm.owner.kind"] == api.ClusterServiceVersion.Kind {
		owners = append(owners, labels["olm.owner.namespace"]+"/"+labels["olm.owner"])
	}
	return owners
}

func ownedCRDs(csv *unstructured.Unstructured) map[string]bool {
	names := map[string]bool{}
	value, _, _ := unstructured.NestedFieldNoCopy(csv.Object, "spec", "customresourcedefinitions", "owned")
	owned, _ := value.([]any)
	for _, item := range owned {
		description, _ := item.(map[string]any)
		if name, ok := description["name"].(string); ok {
			names[name] = true
		}
	}
	return names
}

// setKeys makes an object carry the keys, or not. The value of a key that is already there stays.
func (o olm) setKeys(ctx context.Context, obj *unstructured.Unstructured, carried bool, keys ...string) error {
	changes := map[string]*string{}
	for _, key := range keys {
		if _, present := obj.GetLabels()[key]; carried && !present {
			changes[key] = new("")
		} else if present && !carried {
			changes[key] = nil
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return client.IgnoreNotFound(o.Patch(ctx, obj, install.MergePatch(map[string]any{"metadata": map[string]any{"labels": changes}})))
}

// adopt labels an object if it is there and visible.
func (o olm) adopt(ctx context.Context, kind schema.GroupVersionKind, at client.ObjectKey, keys ...string) error {
	obj := api.Object(kind, "", "")
	if err := o.cache.Get(ctx, at, obj); err != nil {
		return client.IgnoreNotFound(err)
	}
	return o.setKeys(ctx, obj, true, keys...)
}

func (o olm) adoptForSubscription(ctx context.Context, subscription *unstructured.Unstructured) error {
	namespace, pkg := subscription.GetNamespace(), api.Text(subscription, "spec", "name")
	if pkg == "" {
		return nil
	}
	key := Key(pkg + "." + namespace)
	err := errors.Join(o.setKeys(ctx, subscription, true, key),
		o.adopt(ctx, api.ClusterServiceVersion, client.ObjectKey{Namespace: namespace, Name: api.Text(subscription, "status", "installedCSV")}, key))
	current := api.Text(subscription, "status", "installPlanRef", "name")
	if current == "" {
		return err
	}
	plans := api.List(api.InstallPlan)
	err = errors.Join(err, o.cache.List(ctx, plans, client.InNamespace(api.Text(subscription, "status", "installPlanRef", "namespace"))))
	for _, plan := range plans.Items {
		err = errors.Join(err, o.setKeys(ctx, &plan, plan.GetName() == current, key))
	}
	return err
}

func (o olm) adoptForCSV(ctx context.Context, csv *unstructured.Unstructured) (err error) {
	keys := keysOf(csv)
	home, annotated := csv.GetAnnotations()["olm.operatorNamespace"]
	if api.Text(csv, "status", "reason") == "Copied" || annotated && home != csv.GetNamespace() {
		return o.setKeys(ctx, csv, false, keys...)
	}
	for _, owner := range []string{string(csv.GetUID()), client.ObjectKeyFromObject(csv).String()} {
		owned, findErr := o.find(ctx, byOwner, owner)
		err = errors.Join(err, findErr)
		for _, obj := range owned {
			err = errors.Join(err, o.setKeys(ctx, &obj, true, keys...))
		}
	}
	for name := range ownedCRDs(csv) {
		err = errors.Join(err, o.adopt(ctx, api.CRD, client.ObjectKey{Name: name}, keys...))
	}
	return err
}
