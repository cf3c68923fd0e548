package bridge

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/kueue"
)

// longestOwnerChain keeps owners that own each other from being followed for ever.
const longestOwnerChain = 10

// An owner is a kind whose pods are admitted together.
type owner struct {
	framework string
	kind      schema.GroupVersionKind
	// describe fills in a job's pod sets and what it knows of its progress.
	describe func(*unstructured.Unstructured, *job) error
	// podSetOf names the pod set of one of its pods.
	podSetOf func(*corev1.Pod) v1beta2.PodSetReference
	// suspend is the path of the field that keeps it from making pods, if it has one.
	suspend []string
}

var (
	batchJob   = api.Kind("batch/v1", "Job")
	replicaSet = api.Kind("apps/v1", "ReplicaSet")

	specSuspend      = []string{"spec", "suspend"}
	runPolicySuspend = []string{"spec", "runPolicy", "suspend"}
)

var owners = []owner{
	{kueue.StatefulSet, api.Kind("apps/v1", "StatefulSet"), describeStatefulSet, onlyPodSet, nil},
	{kueue.BatchJob, batchJob, describeBatchJob, onlyPodSet, specSuspend},
	{kueue.RayCluster, api.Kind("ray.io/v1", "RayCluster"), describeRayCluster, rayPodSet, specSuspend},
	{kueue.RayJob, api.Kind("ray.io/v1", "RayJob"), describeRayJob, rayPodSet, specSuspend},
	{kueue.PyTorchJob, api.Kind("kubeflow.org/v1", "PyTorchJob"), describePyTorchJob, pyTorchPodSet, runPolicySuspend},
}

func ownerOfKind(kind string) (owner, bool) {
	index := slices.IndexFunc(owners, func(o owner) bool { return o.kind.Kind == kind })
	if index < 0 {
		return owner{}, false
	}
	return owners[index], true
}

func (o owner) jobName(obj client.Object) string { return o.kind.Kind + "/" + obj.GetName() }

// isQueued reports whether an object of this kind, in a managed namespace, must wait for Kueue.
func (o owner) isQueued(obj client.Object, config kueue.Config) bool {
	return config.Manages(o.framework) && mustWait(obj, config)
}

func mustWait(obj client.Object, config kueue.Config) bool {
	return obj.GetLabels()[api.QueueLabel] != "" || config.HoldUnlabelled
}

// queuedAncestor returns the name of the topmost job that obj is a part of, or "" if there is none. It reads from the server,
// since a pod is created before any cache can know of its owner.
func (b *bridge) queuedAncestor(ctx context.Context, obj client.Object, config kueue.Config) (string, error) {
	jobName := ""
	namespace := obj.GetNamespace()
	for range longestOwnerChain {
		reference := metav1.GetControllerOf(obj)
		if reference == nil {
			break
		}
		kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind)
		o, isOwner := ownerOfKind(kind.Kind)
		isOwner = isOwner && o.kind.Group == kind.Group
		if !isOwner && kind != replicaSet && kind != api.Deployment {
			break
		}
		parent := &metav1.PartialObjectMetadata{}
		parent.SetGroupVersionKind(kind)
		err := b.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: reference.Name}, parent)
		if apierrors.IsNotFound(err) {
			break
		}
		if err != nil {
			return "", fmt.Errorf("reading the %s %q: %w", kind.Kind, reference.Name, err)
		}
		if isOwner && o.isQueued(parent, config) {
			jobName = o.jobName(parent)
		}
		obj = parent
	}
	return jobName, nil
}
