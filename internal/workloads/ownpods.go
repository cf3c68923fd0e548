package workloads

import (
	"context"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file makes the pods of Ray and PyTorch, whose real controllers use no Deployment.

const (
	indexLabel = "odhsim.io/workload-index"
	// retryRefusal is the pause before a pod that was refused is tried again.
	retryRefusal = 3 * time.Second
)

// makePods creates those of a group's first pods that are missing. As in the real controllers, one that exists is not changed.
func (p *pass) makePods(ctx context.Context, group Group, count int64) (progress, error) {
	var made progress
	exists := map[string]bool{}
	for _, pod := range p.pods[group.Name] {
		exists[pod.Labels[indexLabel]] = true
		if IsReady(&pod) || pod.Status.Phase == corev1.PodSucceeded {
			made.ready++
		}
	}
	for index := range count {
		if exists[strconv.FormatInt(index, 10)] {
			continue
		}
		err := p.client.Create(ctx, p.podOf(group, index))
		if apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			made.refused = true
			p.againAfter = retryRefusal
			return made, p.recordRefusal(ctx, err)
		}
		if client.IgnoreAlreadyExists(err) != nil {
			return made, err
		}
	}
	return made, nil
}

// IsReady reports whether a pod runs and is ready.
func IsReady(pod *corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue && pod.Status.Phase == corev1.PodRunning
		}
	}
	return false
}

func (p *pass) podOf(group Group, index int64) *corev1.Pod {
	template := group.Template.DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec}
	pod.Namespace = p.workload.GetNamespace()
	pod.Name = fmt.Sprintf("%s-%s-%d", p.workload.GetName(), group.Name, index)
	pod.OwnerReferences = ownedBy(p.workload)
	pod.Labels = union(template.Labels, map[string]string{indexLabel: strconv.FormatInt(index, 10)})
	pod.Annotations = template.Annotations
	return pod
}

// recordRefusal leaves the event that Kubernetes' own controllers leave.
func (p *pass) recordRefusal(ctx context.Context, refusal error) error {
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.workload.GetNamespace(), Name: "refused-" + string(p.workload.GetUID())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: p.workload.GetAPIVersion(),
			Kind:       p.workload.GetKind(),
			Namespace:  p.workload.GetNamespace(),
			Name:       p.workload.GetName(),
			UID:        p.workload.GetUID(),
		},
		Type:          corev1.EventTypeWarning,
		Reason:        "FailedCreate",
		Message:       refusal.Error(),
		LastTimestamp: metav1.Now(),
	}
	// The server creates an event that is updated and does not exist.
	return p.client.Update(ctx, event)
}

func (p *pass) removeSurplusPods(ctx context.Context, plan Plan, pods []corev1.Pod) error {
	wanted := map[string]int64{}
	for _, group := range plan.Groups {
		wanted[group.Name] = group.Replicas
	}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || !metav1.IsControlledBy(&pod, p.workload) {
			continue
		}
		index, _ := strconv.ParseInt(pod.Labels[indexLabel], 10, 64)
		if index < wanted[pod.Labels[GroupLabel]] {
			continue
		}
		err := p.client.Delete(ctx, &pod, client.Preconditions{UID: &pod.UID})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
