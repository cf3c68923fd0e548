package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/testbed"
)

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(obj *unstructured.Unstructured) objectKey {
	return objectKey{kind: obj.GroupVersionKind().GroupKind(), namespace: obj.GetNamespace(), name: obj.GetName()}
}

// apply does what kubectl apply and Argo CD do by default: it creates, or sends a three-way merge patch.
func (c *checker) apply(ctx context.Context, obj *unstructured.Unstructured, dryRun bool) testbed.Response {
	request := testbed.Request{Verb: testbed.Create, Object: obj, DryRun: dryRun || c.dryRunsOnly}
	live := c.Read(ctx, obj)
	if live.Err == nil {
		patch, err := threeWayPatch(c.applied[keyOf(obj)], obj, live.Object)
		if err != nil {
			return testbed.Response{Err: fmt.Errorf("working out the patch: %w", err)}
		}
		if patch == nil {
			return live
		}
		request.Verb = testbed.Patch
		request.Object = patch
	}
	response := c.Do(ctx, request)
	if response.Err == nil && !request.DryRun {
		c.applied[keyOf(obj)] = obj
	}
	return response
}

// threeWayPatch returns nil if nothing would change. With no previous manifest, it takes the one that kubectl noted.
func threeWayPatch(previous, wanted, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	original := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	if previous != nil {
		original = api.JSON(previous)
	}
	text, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(original), []byte(api.JSON(wanted)), []byte(api.JSON(live)))
	if err != nil || string(text) == "{}" {
		return nil, err
	}
	patch := &unstructured.Unstructured{}
	err = api.Reshape(json.RawMessage(text), &patch.Object)
	if err != nil {
		return nil, err
	}
	patch.SetGroupVersionKind(wanted.GroupVersionKind())
	patch.SetNamespace(wanted.GetNamespace())
	patch.SetName(wanted.GetName())
	return patch, nil
}

// readStored returns an object in the version that loses nothing, or nil.
func (c *checker) readStored(ctx context.Context, obj *unstructured.Unstructured) *unstructured.Unstructured {
	for _, kind := range api.InScope {
		if kind.GroupKind() == obj.GroupVersionKind().GroupKind() {
			return c.Read(ctx, api.Object(kind, obj.GetNamespace(), obj.GetName())).Object
		}
	}
	return nil
}

// awaitsProfile reports whether an object needs a profile of the input that an existing cluster does not show.
func (c *checker) awaitsProfile(ctx context.Context, obj *unstructured.Unstructured) bool {
	name := obj.GetAnnotations()[api.ProfileAnnotation]
	if !c.dryRunsOnly || name == "" {
		return false
	}
	if !c.tree.mayHold(profileKind, anyNamespace, name) {
		return false
	}
	namespace := cmp.Or(obj.GetAnnotations()[api.ProfileNamespaceAnnotation], obj.GetNamespace())
	kind := c.choice.Release.Stored(api.HardwareProfile.GroupKind())
	return c.Read(ctx, api.Object(kind, namespace, name)).Err != nil
}
