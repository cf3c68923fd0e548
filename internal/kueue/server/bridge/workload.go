package bridge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/constants"
	podutil "sigs.k8s.io/kueue/pkg/util/pod"
	"sigs.k8s.io/kueue/pkg/util/priority"
	"sigs.k8s.io/kueue/pkg/workload"

	"github.com/odhsim/odhsim/internal/api"
)

// shapeAnnotation holds a digest of what a Workload was made from. A job that no longer matches it queues again.
const shapeAnnotation = "odhsim.io/shape"

// shape leaves out what has no bearing on admission, such as images. Pods cannot change what they ask for, but admission
// changes their selectors, so they go by their identity alone.
func (j *job) shape() string {
	if j.isGroup() {
		return podGroup
	}
	digest := sha256.New()
	fmt.Fprint(digest, j.object.GetUID())
	if !j.isOfPods() {
		for _, set := range j.podSets {
			pod := &set.Template.Spec
			fmt.Fprint(digest, set.Name, set.Count, pod.PriorityClassName, api.JSON(podutil.SpecShape(pod)), api.JSON(set.TopologyRequest))
		}
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

// workloadName has the form that Kueue gives it, such as statefulset-lab-3f9c1. A group's is the group's name.
func (j *job) workloadName() string {
	kind, name := splitJobName(j.name)
	if kind == podGroup {
		return name
	}
	suffix := "-" + j.shape()[:5]
	prefix := strings.ToLower(kind) + "-" + name
	prefix = prefix[:min(len(prefix), validation.DNS1123SubdomainMaxLength-len(suffix))]
	return strings.TrimRight(prefix, ".") + suffix
}

// findWorkload returns a job's Workload, or nil. It deletes those that were made for the job as it once was, since the
// garbage collector takes half a minute to learn of a new kind.
func (b *bridge) findWorkload(ctx context.Context, key client.ObjectKey, j *job) (*v1beta2.Workload, error) {
	var list v1beta2.WorkloadList
	if err := b.client.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingFields{byJob: key.Name}); err != nil {
		return nil, err
	}
	var found *v1beta2.Workload
	for _, wl := range list.Items {
		if j.object != nil && wl.Annotations[shapeAnnotation] == j.shape() {
			found = &wl
			continue
		}
		err := b.client.Delete(ctx, &wl, client.Preconditions{UID: &wl.UID})
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("deleting the Workload %s: %w", wl.Name, err)
		}
	}
	return found, nil
}

// enqueue creates a job's Workload. Whatever of the job runs already does so without quota, and is stopped.
func (b *bridge) enqueue(ctx context.Context, j *job) error {
	// An owner that asks for nothing takes its pods away itself.
	if len(j.podSets) == 0 && !j.isOfPods() {
		return nil
	}
	if err := b.stop(ctx, j, "NoMatchingWorkload", "It has no Workload that matches it"); err != nil {
		return err
	}
	// Plain pods that have been stopped do not come back.
	if j.isOfPods() && (len(j.podSets) == 0 || len(startedPods(j)) > 0) {
		return nil
	}
	wl := newWorkload(j)
	err := b.setPriority(ctx, j, wl)
	if apierrors.IsNotFound(err) {
		return b.giveUp(j, err)
	}
	if err != nil {
		return err
	}
	err = b.client.Create(ctx, wl)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return b.giveUp(j, err)
	}
	if err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	return b.replaceUngatedPods(ctx, j)
}

func newWorkload(j *job) *v1beta2.Workload {
	labels := j.object.GetLabels()
	wl := &v1beta2.Workload{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   j.object.GetNamespace(),
			Name:        j.workloadName(),
			Annotations: map[string]string{jobAnnotation: j.name, shapeAnnotation: j.shape()},
		},
		Spec: v1beta2.WorkloadSpec{QueueName: v1beta2.LocalQueueName(labels[api.QueueLabel]), PodSets: j.podSets},
	}
	seconds, err := strconv.ParseInt(labels[constants.MaxExecTimeSecondsLabel], 10, 32)
	if err == nil {
		wl.Spec.MaximumExecutionTimeSeconds = new(int32(seconds))
	}
	if j.isGroup() {
		wl.OwnerReferences = groupOwners(j)
		return wl
	}
	wl.Labels = map[string]string{constants.JobUIDLabel: string(j.object.GetUID())}
	wl.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(j.object, j.kind)}
	return wl
}

// setPriority takes the WorkloadPriorityClass that the job's label names, or else its pods' PriorityClass, or else the default one.
func (b *bridge) setPriority(ctx context.Context, j *job, wl *v1beta2.Workload) (err error) {
	var value int32
	ownClass := j.object.GetLabels()[constants.WorkloadPriorityClassLabel]
	if ownClass != "" {
		wl.Spec.PriorityClassRef, value, err = priority.GetPriorityFromWorkloadPriorityClass(ctx, b.client, ownClass)
	} else {
		podClass := j.priorityClass
		for _, set := range j.podSets {
			podClass = cmp.Or(podClass, set.Template.Spec.PriorityClassName)
		}
		wl.Spec.PriorityClassRef, value, err = priority.GetPriorityFromPriorityClass(ctx, b.client, podClass)
	}
	wl.Spec.Priority = &value
	return err
}

// followLabels moves a Workload that waits to the queue that its job now names, and gives it the job's priority. One that has
// quota stays in its queue, and can only change one WorkloadPriorityClass for another.
func (b *bridge) followLabels(ctx context.Context, j *job, wl *v1beta2.Workload) error {
	labels := j.object.GetLabels()
	before := wl.Spec.DeepCopy()
	waits := !workload.HasQuotaReservation(wl)
	if waits {
		wl.Spec.QueueName = v1beta2.LocalQueueName(labels[api.QueueLabel])
	}
	wanted := labels[constants.WorkloadPriorityClassLabel]
	current := ""
	if workload.IsWorkloadPriorityClass(wl) {
		current = wl.Spec.PriorityClassRef.Name
	}
	if wanted != current && (waits || wanted != "" && current != "") {
		err := b.setPriority(ctx, j, wl)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if err != nil {
			// It keeps its priority until the class exists.
			wl.Spec.PriorityClassRef = before.PriorityClassRef
			wl.Spec.Priority = before.Priority
		}
	}
	if equality.Semantic.DeepEqual(before, &wl.Spec) {
		return nil
	}
	return b.client.Update(ctx, wl)
}
