package bridge

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/constants"
	podconstants "sigs.k8s.io/kueue/pkg/controller/jobs/pod/constants"
	"sigs.k8s.io/kueue/pkg/podset"
	podutil "sigs.k8s.io/kueue/pkg/util/pod"
	"sigs.k8s.io/kueue/pkg/workload"

	"github.com/odhsim/odhsim/internal/kueue"
)

// This file starts and stops a job's pods.

func isGated(pod *corev1.Pod) bool { return podutil.HasGate(pod, podconstants.SchedulingGateName) }

// startedPods are those that have been let through the gate, and have not ended.
func startedPods(j *job) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(j.pods), func(pod corev1.Pod) bool {
		// A pod that is left no time to stop has stopped, and only a finalizer keeps it.
		hasStopped := ptr.Equal(pod.DeletionGracePeriodSeconds, new(int64(0)))
		return isGated(&pod) || podutil.IsTerminated(&pod) || hasStopped
	})
}

// start lets through as many pods of each set as have been admitted.
func (b *bridge) start(ctx context.Context, j *job, wl *v1beta2.Workload) error {
	if err := b.setSuspended(ctx, j, false); err != nil {
		return err
	}
	for _, assignment := range wl.Status.Admission.PodSetAssignments {
		pods := podsToStart(j, assignment)
		if len(pods) == 0 {
			continue
		}
		changes, err := b.changesFor(ctx, wl, assignment)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			err := b.ungate(ctx, &pod, changes)
			if podset.IsPermanent(err) {
				return workload.Finish(ctx, b.client, wl, "FailedToStart", err.Error(), clock.RealClock{})
			}
			if client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("starting the pod %s: %w", pod.Name, err)
			}
		}
	}
	return nil
}

// podsToStart returns the gated pods that an assignment has room for.
func podsToStart(j *job, assignment v1beta2.PodSetAssignment) []corev1.Pod {
	room := int(ptr.Deref(assignment.Count, 0))
	var gated []corev1.Pod
	for _, pod := range j.pods {
		if j.podSetOf(&pod) != assignment.Name || pod.DeletionTimestamp != nil || podutil.IsTerminated(&pod) {
			continue
		}
		if isGated(&pod) {
			gated = append(gated, pod)
		} else {
			room--
		}
	}
	// As on a cluster, Ray's workers all start, even if minReplicas makes them more than Kueue has counted.
	if j.framework == kueue.RayCluster || j.framework == kueue.RayJob {
		return gated
	}
	return gated[:max(0, min(room, len(gated)))]
}

// changesFor returns what the flavors and the admission checks add to the pods of one set.
func (b *bridge) changesFor(ctx context.Context, wl *v1beta2.Workload, assignment v1beta2.PodSetAssignment) (podset.PodSetInfo, error) {
	index := slices.IndexFunc(wl.Spec.PodSets, func(set v1beta2.PodSet) bool { return set.Name == assignment.Name })
	changes, err := podset.FromAssignment(ctx, b.client, &assignment, &wl.Spec.PodSets[index])
	if err != nil {
		return changes, fmt.Errorf("reading the flavors of %s: %w", wl.Name, err)
	}
	changes.Annotations[v1beta2.WorkloadAnnotation] = wl.Name
	changes.Labels[constants.PodSetLabel] = string(assignment.Name)
	changes.Labels[constants.LocalQueueLabel] = string(wl.Spec.QueueName)
	clusterQueue := string(wl.Status.Admission.ClusterQueue)
	if len(validation.IsDNS1123Label(clusterQueue)) == 0 {
		changes.Labels[constants.ClusterQueueLabel] = clusterQueue
	}
	for _, check := range wl.Status.AdmissionChecks {
		for _, update := range check.PodSetUpdates {
			if update.Name != assignment.Name {
				continue
			}
			if err := changes.Merge(podset.FromUpdate(&update)); err != nil {
				return changes, fmt.Errorf("applying the admission check %s: %w", check.Name, err)
			}
		}
	}
	return changes, nil
}

func (b *bridge) ungate(ctx context.Context, pod *corev1.Pod, changes podset.PodSetInfo) error {
	patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if err := podset.Merge(log.FromContext(ctx), &pod.ObjectMeta, &pod.Spec, changes); err != nil {
		return err
	}
	podutil.Ungate(pod, podconstants.SchedulingGateName)
	// Where the flavor has a topology, Kueue's own controller picks the node and takes this gate off.
	if !slices.Contains(changes.SchedulingGates, corev1.PodSchedulingGate{Name: v1beta2.TopologySchedulingGate}) {
		podutil.Ungate(pod, v1beta2.TopologySchedulingGate)
	}
	return b.client.Patch(ctx, pod, patch)
}

// stop takes away the pods that have started. Their controller makes new ones, which wait at the gate. A Job would count
// deleted pods as failures, so it is suspended, and deletes them itself.
func (b *bridge) stop(ctx context.Context, j *job, reason, message string) error {
	if j.kind == batchJob {
		return b.setSuspended(ctx, j, true)
	}
	for _, pod := range startedPods(j) {
		if err := b.terminate(ctx, &pod, reason, message); err != nil {
			return err
		}
	}
	return nil
}

// terminate deletes a pod, and leaves the reason in its conditions and in an event.
func (b *bridge) terminate(ctx context.Context, pod *corev1.Pod, reason, message string) error {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	patch := client.StrategicMergeFrom(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
		Type:               "TerminationTarget",
		Status:             corev1.ConditionTrue,
		Reason:             reason,
		Message:            message,
		LastTransitionTime: metav1.Now(),
	})
	err := b.client.Status().Patch(ctx, pod, patch)
	if err == nil {
		b.events.Eventf(pod, nil, corev1.EventTypeNormal, "Stopped", "Delete", "%s", message)
		err = b.client.Delete(ctx, pod, client.Preconditions{UID: &pod.UID})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("stopping the pod %s: %w", pod.Name, err)
	}
	return nil
}

func (b *bridge) setSuspended(ctx context.Context, j *job, suspended bool) error {
	obj, isOwner := j.object.(*unstructured.Unstructured)
	if !isOwner || j.suspend == nil {
		return nil
	}
	current, _, _ := unstructured.NestedBool(obj.Object, j.suspend...)
	if current == suspended {
		return nil
	}
	patch := client.MergeFromWithOptions(obj.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if err := unstructured.SetNestedField(obj.Object, suspended, j.suspend...); err != nil {
		return err
	}
	return b.client.Patch(ctx, obj, patch)
}

// replaceUngatedPods deletes the pods that a job made before it was queued, as when Kueue is installed after it.
func (b *bridge) replaceUngatedPods(ctx context.Context, j *job) error {
	if j.isOfPods() || j.kind == batchJob {
		return nil
	}
	config, err := b.config(ctx)
	if err != nil {
		return err
	}
	var pods corev1.PodList
	if err := b.client.List(ctx, &pods, client.InNamespace(j.object.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if pod.Annotations[jobAnnotation] != "" || podutil.IsTerminated(&pod) {
			continue
		}
		ancestor, err := b.queuedAncestor(ctx, &pod, config)
		if err == nil && ancestor == j.name {
			err = b.client.Delete(ctx, pod.DeepCopy(), client.Preconditions{UID: &pod.UID})
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("replacing the pod %s: %w", pod.Name, err)
		}
	}
	return nil
}

// releaseGatedPods deletes the waiting pods of a job that is no longer queued. The webhook judges their successors afresh.
func (b *bridge) releaseGatedPods(ctx context.Context, j *job) error {
	for _, pod := range j.pods {
		if !isGated(&pod) {
			continue
		}
		if err := b.terminate(ctx, &pod, "NotQueued", "Its owner is no longer queued"); err != nil {
			return err
		}
	}
	return nil
}

// allPodsReady reports whether each admitted pod is ready, or has done its work. A RayJob's submitter does not count.
func allPodsReady(j *job, wl *v1beta2.Workload) bool {
	ready := map[v1beta2.PodSetReference]int32{}
	for _, pod := range j.pods {
		isReady := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		})
		if isReady || pod.Status.Phase == corev1.PodSucceeded {
			ready[j.podSetOf(&pod)]++
		}
	}
	for _, assignment := range wl.Status.Admission.PodSetAssignments {
		isSubmitter := j.framework == kueue.RayJob && assignment.Name == raySubmitter
		if !isSubmitter && ready[assignment.Name] < ptr.Deref(assignment.Count, 0) {
			return false
		}
	}
	return true
}
