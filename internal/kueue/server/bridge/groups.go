package bridge

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	podconstants "sigs.k8s.io/kueue/pkg/controller/jobs/pod/constants"
	podutil "sigs.k8s.io/kueue/pkg/util/pod"
	"sigs.k8s.io/kueue/pkg/workload"

	"github.com/odhsim/odhsim/internal/api"
)

// This file is about groups of plain pods, which have a name in a label and no owner that Kueue knows. As on a cluster, a
// finalizer keeps a pod that has gone until it is replaced, so the group keeps its Workload, and any quota that it has.

// joinGroup records a pod's role in its group, before admission changes the fields that it follows from.
func joinGroup(pod *corev1.Pod) error {
	if _, err := groupSize(pod); err != nil {
		return err
	}
	controllerutil.AddFinalizer(pod, podconstants.PodFinalizer)
	if pod.Annotations[podconstants.RoleHashAnnotation] != "" {
		return nil
	}
	role, err := podutil.GenerateRoleHash(&pod.Spec)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, podconstants.RoleHashAnnotation, role)
	return nil
}

// describePodGroup makes one pod set of the pods that are alike. There are none until the whole group has been created.
func describePodGroup(j *job) {
	j.kind = api.Pod
	j.podSetOf = func(pod *corev1.Pod) v1beta2.PodSetReference {
		return v1beta2.NewPodSetReference(pod.Annotations[podconstants.RoleHashAnnotation])
	}
	if len(j.pods) == 0 {
		return
	}
	j.object = &j.pods[0]
	size, _ := groupSize(j.object)
	var members []corev1.Pod
	succeeded := 0
	for _, pod := range j.pods {
		if !needsReplacing(&pod) {
			members = append(members, pod)
		}
		if pod.Status.Phase == corev1.PodSucceeded {
			succeeded++
		}
	}
	if len(members) < size {
		return
	}
	for _, pod := range members[:size] {
		name := j.podSetOf(&pod)
		index := slices.IndexFunc(j.podSets, func(set v1beta2.PodSet) bool { return set.Name == name })
		if index < 0 {
			j.podSets = append(j.podSets, newPodSet(string(name), 1, templateOf(&pod)))
		} else {
			j.podSets[index].Count++
		}
	}
	sortByName(j.podSets)
	if succeeded >= size {
		j.outcome = &outcome{succeeded: true, message: fmt.Sprintf("Pods succeeded: %d/%d.", succeeded, size)}
	}
}

// groupSize returns the number of pods that a pod says that its group has.
func groupSize(pod client.Object) (int, error) {
	size, err := strconv.Atoi(pod.GetAnnotations()[podconstants.GroupTotalCountAnnotation])
	if err != nil || size < 1 {
		return 0, fmt.Errorf("a pod with the label %s needs a positive number in the annotation %s",
			podconstants.GroupNameLabel, podconstants.GroupTotalCountAnnotation)
	}
	return size, nil
}

func needsReplacing(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.DeletionTimestamp != nil
}

// removeFinalizers lets go of the pods that have been replaced, and of those whose group has ended or has no Workload.
func (b *bridge) removeFinalizers(ctx context.Context, j *job, wl *v1beta2.Workload) error {
	hasEnded := j.outcome != nil || wl != nil && workload.IsFinished(wl)
	isWhole := len(j.podSets) > 0
	for _, pod := range j.pods {
		isNeeded := !hasEnded && (!needsReplacing(&pod) || wl != nil && !isWhole)
		if isNeeded || !controllerutil.ContainsFinalizer(&pod, podconstants.PodFinalizer) {
			continue
		}
		patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
		controllerutil.RemoveFinalizer(&pod, podconstants.PodFinalizer)
		err := b.client.Patch(ctx, &pod, patch)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing the finalizer of the pod %s: %w", pod.Name, err)
		}
	}
	return nil
}

// adoptPods makes each pod of a group an owner of its Workload, so that the garbage collector leaves that while any is there.
func (b *bridge) adoptPods(ctx context.Context, j *job, wl *v1beta2.Workload) error {
	owners := groupOwners(j)
	if slices.Equal(owners, wl.OwnerReferences) {
		return nil
	}
	wl.OwnerReferences = owners
	return b.client.Update(ctx, wl)
}

func groupOwners(j *job) []metav1.OwnerReference {
	var owners []metav1.OwnerReference
	for _, pod := range j.pods {
		owners = append(owners, metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID})
	}
	return owners
}

// reportAbsentPods keeps a group that lacks pods from being admitted. It would hold quota that nothing uses.
func (b *bridge) reportAbsentPods(ctx context.Context, j *job, wl *v1beta2.Workload) error {
	condition := replacementCondition(j, wl)
	wasWaiting := meta.IsStatusConditionTrue(wl.Status.Conditions, condition.Type)
	isWaiting := condition.Status == metav1.ConditionTrue
	if wasWaiting == isWaiting {
		return nil
	}
	return b.setCondition(ctx, wl, condition)
}

func replacementCondition(j *job, wl *v1beta2.Workload) metav1.Condition {
	condition := metav1.Condition{Type: v1beta2.WorkloadWaitingForReplacementPods, Status: metav1.ConditionTrue}
	switch {
	case len(j.podSets) > 0:
		condition.Status = metav1.ConditionFalse
		condition.Reason = v1beta2.WorkloadPodsReady
		condition.Message = "No pods need replacement"
	case workload.IsEvicted(wl):
		eviction := meta.FindStatusCondition(wl.Status.Conditions, v1beta2.WorkloadEvicted)
		condition.Reason = eviction.Reason
		condition.Message = eviction.Message
	default:
		condition.Reason = "PodsFailed"
		condition.Message = "Some Failed pods need replacement"
	}
	return condition
}

// syncGroup does what only a group needs. wl may be nil.
func (b *bridge) syncGroup(ctx context.Context, j *job, wl *v1beta2.Workload) error {
	if wl != nil {
		if err := b.adoptPods(ctx, j, wl); err != nil {
			return err
		}
		if err := b.reportAbsentPods(ctx, j, wl); err != nil {
			return err
		}
	}
	return b.removeFinalizers(ctx, j, wl)
}
