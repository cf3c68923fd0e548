package bridge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	podutil "sigs.k8s.io/kueue/pkg/util/pod"

	"github.com/odhsim/odhsim/internal/api"
)

// A job is whatever gets one Workload: an object of one of the owners' kinds, a group of pods, or a single pod.
type job struct {
	owner
	// name is as in jobAnnotation.
	name string
	// object holds the labels that name the queue and the priority. For a group it is one of the pods.
	object client.Object
	pods   []corev1.Pod
	// hasLeftQueue is set if the object is there, but is not queued.
	hasLeftQueue bool

	// podSets is empty if the job asks for nothing now.
	podSets []v1beta2.PodSet
	// priorityClass is a PriorityClass that counts before that of the pods.
	priorityClass string
	// reclaimable counts the pods that are no longer needed.
	reclaimable []v1beta2.ReclaimablePod
	// outcome is nil until it has ended.
	outcome *outcome
}

type outcome struct {
	succeeded bool
	message   string
}

// isOfPods is true for a job that has no object but its pods.
func (j *job) isOfPods() bool { return j.describe == nil }

func (j *job) isGroup() bool { return strings.HasPrefix(j.name, podGroup+"/") }

// load returns a job with no object if there is no such job, or if it is not queued.
func (b *bridge) load(ctx context.Context, key client.ObjectKey) (*job, error) {
	var pods corev1.PodList
	if err := b.client.List(ctx, &pods, client.InNamespace(key.Namespace), client.MatchingFields{byJob: key.Name}); err != nil {
		return nil, err
	}
	// The cache has no order, and a pass on a stale cache must make the same choices as the pass before.
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	j := &job{name: key.Name, pods: pods.Items}
	kind, name := splitJobName(key.Name)
	switch kind {
	case onePod:
		describePod(j)
		return j, nil
	case podGroup:
		describePodGroup(j)
		return j, nil
	}
	o, isOwner := ownerOfKind(kind)
	if !isOwner {
		return j, nil
	}
	j.owner = o
	obj := api.Object(o.kind, "", "")
	if err := b.client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: name}, obj); err != nil {
		return j, client.IgnoreNotFound(err)
	}
	hasOwn, err := b.hasOwnWorkload(ctx, o, obj)
	if err != nil || !hasOwn {
		j.hasLeftQueue = obj.GetDeletionTimestamp() == nil
		return j, err
	}
	j.object = obj
	if err := o.describe(obj, j); err != nil {
		return nil, b.giveUp(j, fmt.Errorf("its pods cannot be read: %w", err))
	}
	return j, nil
}

func (b *bridge) hasOwnWorkload(ctx context.Context, o owner, obj client.Object) (bool, error) {
	config, err := b.config(ctx)
	if err != nil || obj.GetDeletionTimestamp() != nil || !o.isQueued(obj, config) {
		return false, err
	}
	isManaged, err := b.isManaged(ctx, obj.GetNamespace())
	if !isManaged {
		return false, err
	}
	ancestor, err := b.queuedAncestor(ctx, obj, config)
	return ancestor == "", err
}

// isManaged asks the server before it says no, since the cache may not yet have the label that the webhooks went by.
func (b *bridge) isManaged(ctx context.Context, name string) (bool, error) {
	var namespace corev1.Namespace
	for _, reader := range []client.Reader{b.client, b.live} {
		err := reader.Get(ctx, client.ObjectKey{Name: name}, &namespace)
		if client.IgnoreNotFound(err) != nil {
			return false, err
		}
		if err == nil && b.namespaces.Matches(labels.Set(namespace.Labels)) {
			return true, nil
		}
	}
	return false, nil
}

func templateOf(pod *corev1.Pod) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
}

func describePod(j *job) {
	j.kind = api.Pod
	j.podSetOf = onlyPodSet
	if len(j.pods) == 0 || j.pods[0].DeletionTimestamp != nil {
		return
	}
	pod := &j.pods[0]
	j.object = pod
	j.podSets = []v1beta2.PodSet{newPodSet(string(v1beta2.DefaultPodSetName), 1, templateOf(pod))}
	if podutil.IsTerminated(pod) {
		j.outcome = &outcome{succeeded: pod.Status.Phase == corev1.PodSucceeded, message: pod.Status.Message}
	}
}
