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

// AddLabels adds labels to an object.
func AddLabels(obj *unstructured.Unstructured, more map[string]string) *unstructured.Unstructured {
	obj.SetLabels(labels.Merge(obj.GetLabels(), more))
	return obj
}

// stamp marks an object with the owner, generation and release that it was made for.
func (p *Pass) stamp(obj *unstructured.Unstructured) {
	if obj.GroupVersionKind() == api.CRD {
		AddLabels(obj, map[string]string{api.PartOfLabel: "platform"})
		return
	}
	AddLabels(obj, map[string]string{api.PartOfLabel: p.controller.name()})
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), map[string]string{
		stampPrefix + "instance.generation": strconv.FormatInt(p.Object.GetGeneration(), 10),
		stampPrefix + "instance.name":       p.Object.GetName(),
		stampPrefix + "instance.uid":        string(p.Object.GetUID()),
		stampPrefix + "type":                p.Installed.Name,
		stampPrefix + "version":             p.Installed.Version.String(),
	}))
}

// findLive reads an object from the cache if a watch will correct a stale answer, and from the server otherwise.
func (p *Pass) findLive(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind := obj.GroupVersionKind()
	owned := slices.Contains(p.controller.Owns, kind)
	watched := slices.ContainsFunc(p.controller.Watches, func(w Watch) bool { return w.Kind == kind })
	var reader client.Reader = p.Client
	if owned || watched {
		reader = p.Cache
	}
	return Find(ctx, reader, kind, obj.GetNamespace(), obj.GetName())
}

// CreateMissing creates the objects that are missing, with no owner, and never changes one.
func (p *Pass) CreateMissing(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, obj := range objects {
		live, err := p.findLive(ctx, obj)
		if err != nil {
			return deployFailure(obj, err)
		}
		if live != nil {
			continue
		}
		p.stamp(obj)
		err = p.Client.Create(ctx, obj)
		if client.IgnoreAlreadyExists(err) != nil {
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
	live, err := p.findLive(ctx, obj)
	if err != nil {
		return err
	}
	p.stamp(obj)
	kind := obj.GroupVersionKind()
	if kind != api.Namespace && kind != api.CRD {
		obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(p.Object, p.controller.Kind)})
	}
	if live != nil && live.GetAnnotations()[ManagedAnnotation] == "false" {
		return p.disown(ctx, live)
	}
	if live != nil && kind == api.Deployment {
		deleted, err := p.makeWay(ctx, obj, live)
		if err != nil {
			return err
		}
		if deleted {
			live = nil
		}
	}
	if live != nil {
		if obj.GroupVersionKind() == api.Deployment && live.GetAnnotations()[ManagedAnnotation] != "true" {
			keepSizing(obj, live)
		}
		if api.Contains(live.Object, obj.Object) {
			return nil
		}
		p.RecordNamespaceTakeover(obj, live)
		if obj.GroupVersionKind() == api.Deployment {
			// The sizing was copied from live, so the write must fail if that has changed since.
			obj.SetResourceVersion(live.GetResourceVersion())
		}
	}
	return p.ForceApply(ctx, obj, p.controller.name())
}

// RecordNamespaceTakeover records when wanted is about to mark a namespace that already exists as generated.
func (e *Env) RecordNamespaceTakeover(wanted, live *unstructured.Unstructured) {
	if wanted.GetLabels()[api.GeneratedNamespaceLabel] == "true" && live.GetLabels()[api.GeneratedNamespaceLabel] != "true" {
		e.Defects.Hit(defects.ExistingNamespaceTaken, "namespace %q already existed", live.GetName())
	}
}

// ForceApply is forced server-side apply.
func (e *Env) ForceApply(ctx context.Context, obj *unstructured.Unstructured, fieldManager string) error {
	return e.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner(fieldManager), client.ForceOwnership)
}

// disown takes the pass's kind out of an object's owners, so that the object outlives it.
func (p *Pass) disown(ctx context.Context, live *unstructured.Unstructured) error {
	owners := live.GetOwnerReferences()
	others := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool {
		return owner.Kind == p.controller.Kind.Kind
	})
	if len(others) == len(owners) {
		return nil
	}
	return p.Client.Patch(ctx, live, install.MergePatch(Fields{"metadata": Fields{"ownerReferences": others}}))
}

// keepSizing carries a live Deployment's replicas and resources over to the wanted one.
func keepSizing(wanted, live *unstructured.Unstructured) {
	replicas, set, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
	if set {
		_ = unstructured.SetNestedField(wanted.Object, replicas, "spec", "replicas")
	}
	running := containersByName(live)
	for name, container := range containersByName(wanted) {
		resources := running[name]["resources"]
		if resources != nil {
			container["resources"] = resources
		}
	}
}

// containersByName returns a Deployment's containers, to be changed in place.
func containersByName(deployment *unstructured.Unstructured) map[string]Fields {
	byName := map[string]Fields{}
	list, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "template", "spec", "containers")
	items, _ := list.([]any)
	for _, item := range items {
		container, _ := item.(Fields)
		name, _ := container["name"].(string)
		byName[name] = container
	}
	return byName
}

// DeleteUnapplied deletes the objects of the given kinds that the pass's kind owns and that this pass did not apply.
func (p *Pass) DeleteUnapplied(ctx context.Context, kinds ...schema.GroupVersionKind) error {
	for _, kind := range kinds {
		var reader client.Reader = p.Client
		if slices.Contains(p.controller.Owns, kind) {
			reader = p.Cache
		}
		list := api.List(kind)
		err := reader.List(ctx, list, client.MatchingLabels{api.PartOfLabel: p.controller.name()})
		if IgnoreAbsent(err) != nil {
			return err
		}
		for _, obj := range list.Items {
			if !p.isLeftover(&obj) {
				continue
			}
			err := p.Client.Delete(ctx, &obj, client.PropagationPolicy(metav1.DeletePropagationForeground))
			if client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// isLeftover reports whether an object is ours to delete, and only an earlier generation of its owner wanted it.
func (p *Pass) isLeftover(obj *unstructured.Unstructured) bool {
	if p.applied[idOf(obj)] || p.stampedForThisGeneration(obj) {
		return false
	}
	owner := metav1.GetControllerOf(obj)
	if owner == nil || owner.Kind != p.controller.Kind.Kind {
		return false
	}
	return obj.GetDeletionTimestamp() == nil && obj.GetAnnotations()[ManagedAnnotation] != "false"
}

// Keep spares an object from DeleteUnapplied, although this pass does not apply it.
func (p *Pass) Keep(obj *unstructured.Unstructured) { p.applied[idOf(obj)] = true }

func (p *Pass) stampedForThisGeneration(obj *unstructured.Unstructured) bool {
	stamps := obj.GetAnnotations()
	return stamps[stampPrefix+"instance.uid"] == string(p.Object.GetUID()) &&
		stamps[stampPrefix+"instance.generation"] == strconv.FormatInt(p.Object.GetGeneration(), 10)
}
