package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/install"
)

const (
	// ManagedAnnotation set to "false" on a live object makes the operator leave it alone; "true" takes all of a Deployment back.
	ManagedAnnotation = "opendatahub.io/managed"
	stampPrefix       = "platform.opendatahub.io/"
)

// Fields is the open content of an object.
type Fields = map[string]any

type objectID struct {
	kind schema.GroupVersionKind
	client.ObjectKey
}

func idOf(obj *unstructured.Unstructured) objectID {
	return objectID{obj.GroupVersionKind(), client.ObjectKeyFromObject(obj)}
}

// Object returns an object with content, whose values may be anything that becomes JSON.
func Object(kind schema.GroupVersionKind, namespace, name string, content Fields) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := api.Reshape(content, &obj.Object); err != nil {
		panic(err)
	}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// Label adds labels to an object.
func Label(obj *unstructured.Unstructured, more map[string]string) *unstructured.Unstructured {
	obj.SetLabels(labels.Merge(obj.GetLabels(), more))
	return obj
}

func (p *Pass) stamp(obj *unstructured.Unstructured) {
	if obj.GroupVersionKind() == api.CRD {
		Label(obj, map[string]string{api.PartOfLabel: "platform"})
		return
	}
	Label(obj, map[string]string{api.PartOfLabel: p.controller.name()})
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), map[string]string{
		stampPrefix + "instance.generation": strconv.FormatInt(p.Object.GetGeneration(), 10),
		stampPrefix + "instance.name":       p.Object.GetName(),
		stampPrefix + "instance.uid":        string(p.Object.GetUID()),
		stampPrefix + "type":                p.Release.Name,
		stampPrefix + "version":             p.Release.Version.String(),
	}))
}

// live reads an object from the cache if a watch will correct a stale answer, and from the server otherwise.
func (p *Pass) live(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind, reader := obj.GroupVersionKind(), client.Reader(p.Client)
	if slices.Contains(p.controller.Owns, kind) || slices.ContainsFunc(p.controller.Watches, func(w Watch) bool { return w.Kind == kind }) {
		reader = p.Cache
	}
	return Find(ctx, reader, kind, obj.GetNamespace(), obj.GetName())
}

// CreateOnly creates the objects that are missing, with no owner, and never changes one.
func (p *Pass) CreateOnly(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, obj := range objects {
		live, err := p.live(ctx, obj)
		if live == nil && err == nil {
			p.stamp(obj)
			err = client.IgnoreAlreadyExists(p.Client.Create(ctx, obj))
		}
		if err != nil {
			return deployFailure(obj, err)
		}
	}
	return nil
}

// Apply stamps and applies objects. All but namespaces and CRDs get the pass's object as their owner.
func (p *Pass) Apply(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, obj := range objects {
		if err := p.apply(ctx, obj); err != nil {
			return deployFailure(obj, err)
		}
	}
	return nil
}

func deployFailure(obj *unstructured.Unstructured, err error) error {
	return fmt.Errorf("failure deploying resource %s: %w", client.ObjectKeyFromObject(obj), err)
}

func (p *Pass) apply(ctx context.Context, obj *unstructured.Unstructured) error {
	p.applied[idOf(obj)] = true
	live, err := p.live(ctx, obj)
	if err != nil {
		return err
	}
	p.stamp(obj)
	if kind := obj.GroupVersionKind(); kind != api.Namespace && kind != api.CRD {
		obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(p.Object, p.controller.Kind)})
	}
	if live != nil {
		if live.GetAnnotations()[ManagedAnnotation] == "false" {
			return p.disown(ctx, live)
		}
		if obj.GroupVersionKind() == api.Deployment && live.GetAnnotations()[ManagedAnnotation] != "true" {
			keepSizing(obj, live)
		}
		if api.Contains(live.Object, obj.Object) {
			return nil
		}
		p.NoteTakeover(obj, live)
		if obj.GroupVersionKind() == api.Deployment {
			obj.SetResourceVersion(live.GetResourceVersion())
		}
	}
	return p.ForceApply(ctx, obj, p.controller.name())
}

// NoteTakeover records when wanted is about to mark a namespace that already exists as generated.
func (e *Env) NoteTakeover(wanted, live *unstructured.Unstructured) {
	if wanted.GetLabels()[api.GeneratedNamespaceLabel] == "true" && live.GetLabels()[api.GeneratedNamespaceLabel] != "true" {
		e.Defects.Hit(defects.ExistingNamespaceTaken, "namespace %q already existed", live.GetName())
	}
}

// ForceApply is forced server-side apply.
func (e *Env) ForceApply(ctx context.Context, obj *unstructured.Unstructured, fieldManager string) error {
	return e.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner(fieldManager), client.ForceOwnership)
}

func (p *Pass) disown(ctx context.Context, live *unstructured.Unstructured) error {
	owners := live.GetOwnerReferences()
	others := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool { return owner.Kind == p.controller.Kind.Kind })
	if len(others) == len(owners) {
		return nil
	}
	return p.Client.Patch(ctx, live, install.MergePatch(Fields{"metadata": Fields{"ownerReferences": others}}))
}

// keepSizing carries a live Deployment's replicas and resources over to the wanted one.
func keepSizing(wanted, live *unstructured.Unstructured) {
	if replicas, set, _ := unstructured.NestedInt64(live.Object, "spec", "replicas"); set {
		_ = unstructured.SetNestedField(wanted.Object, replicas, "spec", "replicas")
	}
	containers := func(deployment *unstructured.Unstructured) map[any]Fields {
		byName := map[any]Fields{}
		list, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "template", "spec", "containers")
		items, _ := list.([]any)
		for _, item := range items {
			container, _ := item.(Fields)
			byName[container["name"]] = container
		}
		return byName
	}
	running := containers(live)
	for name, container := range containers(wanted) {
		if resources := running[name]["resources"]; resources != nil {
			container["resources"] = resources
		}
	}
}

// Collect deletes the objects of the given kinds that the pass's kind owns and that this pass did not apply.
func (p *Pass) Collect(ctx context.Context, kinds ...schema.GroupVersionKind) error {
	for _, kind := range kinds {
		reader, list := client.Reader(p.Client), api.List(kind)
		if slices.Contains(p.controller.Owns, kind) {
			reader = p.Cache
		}
		if err := IgnoreAbsent(reader.List(ctx, list, client.MatchingLabels{api.PartOfLabel: p.controller.name()})); err != nil {
			return err
		}
		for _, obj := range list.Items {
			owner := metav1.GetControllerOf(&obj)
			if p.applied[idOf(&obj)] || p.stampedNow(&obj) || owner == nil || owner.Kind != p.controller.Kind.Kind ||
				obj.GetDeletionTimestamp() != nil || obj.GetAnnotations()[ManagedAnnotation] == "false" {
				continue
			}
			if err := client.IgnoreNotFound(p.Client.Delete(ctx, &obj, client.PropagationPolicy(metav1.DeletePropagationForeground))); err != nil {
				return err
			}
		}
	}
	return nil
}

// Keep spares an object from collection, although this pass does not apply it.
func (p *Pass) Keep(obj *unstructured.Unstructured) { p.applied[idOf(obj)] = true }

func (p *Pass) stampedNow(obj *unstructured.Unstructured) bool {
	stamps := obj.GetAnnotations()
	return stamps[stampPrefix+"instance.uid"] == string(p.Object.GetUID()) &&
		stamps[stampPrefix+"instance.generation"] == strconv.FormatInt(p.Object.GetGeneration(), 10)
}
