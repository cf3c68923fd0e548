package check

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/manifest"
)

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(obj *unstructured.Unstructured) objectKey {
	return objectKey{obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName()}
}

// notAVerdict matches answers that are about our rights or the cluster's health, and not about the manifest.
var notAVerdict = regexp.MustCompile(`cannot \w+ resource|failed calling webhook`)

// refused includes a version that the cluster does not serve.
func refused(response sim.Response) bool {
	unwell := []metav1.StatusReason{metav1.StatusReasonUnauthorized, metav1.StatusReasonTooManyRequests, metav1.StatusReasonTimeout, metav1.StatusReasonServerTimeout, metav1.StatusReasonServiceUnavailable}
	return meta.IsNoMatchError(response.Err) ||
		response.Refused() && !slices.Contains(unwell, apierrors.ReasonForError(response.Err)) && !notAVerdict.MatchString(response.Err.Error())
}

// apply does what kubectl apply and Argo CD do by default: it creates, or sends a three-way merge patch.
func (c *checker) apply(ctx context.Context, obj *unstructured.Unstructured, dryRun bool) sim.Response {
	request := sim.Request{Verb: sim.Create, Object: obj, DryRun: dryRun || !c.Simulated(), Lenient: c.ToVersion != ""}
	previous := c.applied[keyOf(obj)]
	if live := c.Read(ctx, obj); live.Err == nil {
		original := []byte(live.Object.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
		if previous != nil {
			original, _ = json.Marshal(previous)
		}
		modified, _ := json.Marshal(obj)
		current, _ := json.Marshal(live.Object)
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
		if string(patch) == "{}" {
			return live
		}
		request.Verb, request.Object = sim.Patch, &unstructured.Unstructured{}
		if err == nil {
			err = api.Reshape(json.RawMessage(patch), &request.Object.Object)
		}
		if err != nil {
			return sim.Response{Err: err}
		}
		request.Object.SetGroupVersionKind(obj.GroupVersionKind())
		request.Object.SetNamespace(obj.GetNamespace())
		request.Object.SetName(obj.GetName())
	}
	response := c.Do(ctx, request)
	if response.Err == nil {
		c.applied[keyOf(obj)] = obj
	}
	return response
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

// unknowable says why a dry run cannot tell an object's fate, or is empty.
func (c *checker) unknowable(ctx context.Context, obj *unstructured.Unstructured) string {
	name := obj.GetAnnotations()[api.ProfileAnnotation]
	if c.Simulated() || name == "" {
		return ""
	}
	profile := api.Object(api.HardwareProfile, obj.GetAnnotations()[api.ProfileNamespaceAnnotation], name)
	if profile.GetNamespace() == "" {
		profile.SetNamespace(obj.GetNamespace())
	}
	if c.Read(ctx, profile).Err != nil && slices.ContainsFunc(c.input.Objects, func(other manifest.Object) bool {
		return kindOf(other) == api.HardwareProfile.GroupKind() && other.GetName() == name
	}) {
		return "its profile is not on the cluster yet, and a dry run stores nothing"
	}
	return ""
}
