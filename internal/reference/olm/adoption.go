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

// addAdoptionControllers adds the controllers that spread an Operator's label: from a Subscription to what it
// installed, and from a ClusterServiceVersion to what it owns.
func (o olm) addAdoptionControllers(mgr manager.Manager) error {
	toSubscriptions := o.requestsFor(api.Subscription, inSameNamespace)
	err := builder.ControllerManagedBy(mgr).
		Named("subscription-adoption").
		For(api.Object(api.Subscription, "", "")).
		Watches(api.Object(api.ClusterServiceVersion, "", ""), toSubscriptions).
		Watches(api.Object(api.InstallPlan, "", ""), toSubscriptions).
		Complete(o.reconcilerOf(api.Subscription, o.adoptForSubscription))
	if err != nil {
		return err
	}
	toOwners := o.requestsFor(api.ClusterServiceVersion, csvOwns)
	b := builder.ControllerManagedBy(mgr).Named("csv-adoption").For(api.Object(api.ClusterServiceVersion, "", ""))
	for _, kind := range componentKinds {
		b.Watches(api.Object(kind.GroupVersionKind, "", ""), toOwners)
	}
	return b.Complete(o.reconcilerOf(api.ClusterServiceVersion, o.adoptForCSV))
}

func inSameNamespace(subscription *unstructured.Unstructured, obj client.Object) bool {
	return subscription.GetNamespace() == obj.GetNamespace()
}

func csvOwns(csv *unstructured.Unstructured, obj client.Object) bool {
	for _, owner := range ownersOf(obj) {
		if owner == string(csv.GetUID()) || owner == client.ObjectKeyFromObject(csv).String() {
			return true
		}
	}
	return obj.GetObjectKind().GroupVersionKind() == api.CRD && ownedCRDs(csv)[obj.GetName()]
}

// addKeys labels an object with the keys that it lacks. The value of a key that is already there stays.
func (o olm) addKeys(ctx context.Context, obj *unstructured.Unstructured, keys ...string) error {
	changes := map[string]*string{}
	for _, key := range keys {
		if _, present := obj.GetLabels()[key]; !present {
			changes[key] = new("")
		}
	}
	return o.patchLabels(ctx, obj, changes)
}

func (o olm) removeKeys(ctx context.Context, obj *unstructured.Unstructured, keys ...string) error {
	changes := map[string]*string{}
	for _, key := range keys {
		if _, present := obj.GetLabels()[key]; present {
			changes[key] = nil
		}
	}
	return o.patchLabels(ctx, obj, changes)
}

// patchLabels sets labels, and removes those whose value is nil.
func (o olm) patchLabels(ctx context.Context, obj *unstructured.Unstructured, changes map[string]*string) error {
	if len(changes) == 0 {
		return nil
	}
	patch := install.MergePatch(map[string]any{"metadata": map[string]any{"labels": changes}})
	return client.IgnoreNotFound(o.Patch(ctx, obj, patch))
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

func (o olm) reconcilerOf(kind schema.GroupVersionKind, pass func(context.Context, *unstructured.Unstructured) error) reconcile.Func {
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

func (o olm) adopt(ctx context.Context, kind schema.GroupVersionKind, at client.ObjectKey, keys ...string) error {
	obj := api.Object(kind, "", "")
	if err := o.cache.Get(ctx, at, obj); err != nil {
		return client.IgnoreNotFound(err)
	}
	return o.addKeys(ctx, obj, keys...)
}

// adoptForSubscription labels a Subscription, its installed ClusterServiceVersion and its current InstallPlan.
// One failure does not stop the others from being labelled.
func (o olm) adoptForSubscription(ctx context.Context, subscription *unstructured.Unstructured) error {
	namespace := subscription.GetNamespace()
	packageName := api.Text(subscription, "spec", "name")
	if packageName == "" {
		return nil
	}
	key := Key(packageName + "." + namespace)
	subscriptionErr := o.addKeys(ctx, subscription, key)
	installed := client.ObjectKey{Namespace: namespace, Name: api.Text(subscription, "status", "installedCSV")}
	csvErr := o.adopt(ctx, api.ClusterServiceVersion, installed, key)
	planErr := o.adoptCurrentPlan(ctx, subscription, key)
	return errors.Join(subscriptionErr, csvErr, planErr)
}

// adoptCurrentPlan moves the key to the InstallPlan that a Subscription points at.
func (o olm) adoptCurrentPlan(ctx context.Context, subscription *unstructured.Unstructured, key string) error {
	current := api.Text(subscription, "status", "installPlanRef", "name")
	if current == "" {
		return nil
	}
	namespace := api.Text(subscription, "status", "installPlanRef", "namespace")
	plans := api.List(api.InstallPlan)
	if err := o.cache.List(ctx, plans, client.InNamespace(namespace)); err != nil {
		return err
	}
	var failures []error
	for _, plan := range plans.Items {
		if plan.GetName() == current {
			failures = append(failures, o.addKeys(ctx, &plan, key))
		} else {
			failures = append(failures, o.removeKeys(ctx, &plan, key))
		}
	}
	return errors.Join(failures...)
}

// adoptForCSV hands a ClusterServiceVersion's keys on to what it owns. A copy from another namespace loses them instead.
func (o olm) adoptForCSV(ctx context.Context, csv *unstructured.Unstructured) error {
	keys := keysOf(csv)
	home, annotated := csv.GetAnnotations()["olm.operatorNamespace"]
	awayFromHome := annotated && home != csv.GetNamespace()
	if awayFromHome || api.Text(csv, "status", "reason") == "Copied" {
		return o.removeKeys(ctx, csv, keys...)
	}
	var failures []error
	for _, owner := range []string{string(csv.GetUID()), client.ObjectKeyFromObject(csv).String()} {
		owned, err := o.find(ctx, byOwner, owner)
		failures = append(failures, err)
		for _, obj := range owned {
			failures = append(failures, o.addKeys(ctx, &obj, keys...))
		}
	}
	for name := range ownedCRDs(csv) {
		failures = append(failures, o.adopt(ctx, api.CRD, client.ObjectKey{Name: name}, keys...))
	}
	return errors.Join(failures...)
}
