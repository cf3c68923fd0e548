package capacity

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/odhsim/odhsim/internal/reports"
)

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// whyNotRunning explains a pod that is not ready, and has not ended.
func (s *survey) whyNotRunning(pod *corev1.Pod) *reports.Reason {
	if pod.Spec.NodeName != "" {
		return s.whyNotStarted(pod)
	}
	for _, gate := range pod.Spec.SchedulingGates {
		if gate.Name == admissionGate {
			return s.whyGated(pod)
		}
	}
	if len(pod.Spec.SchedulingGates) > 0 {
		return because(reports.CauseSuspended, "it is held by the scheduling gate %s", pod.Spec.SchedulingGates[0].Name)
	}
	scheduled := conditionOf(pod, corev1.PodScheduled)
	switch {
	case pod.Status.NominatedNodeName != "":
		return because(reports.CauseStarting, "the scheduler is making room on node %s", pod.Status.NominatedNodeName)
	case scheduled.Reason == corev1.PodReasonUnschedulable:
		return s.whyUnschedulable(pod, scheduled.Message)
	case pod.Spec.SchedulerName != "" && pod.Spec.SchedulerName != corev1.DefaultSchedulerName:
		return because(reports.CauseUnschedulable, "it waits for the scheduler %s", pod.Spec.SchedulerName)
	}
	return because(reports.CauseStarting, "the scheduler has not looked at it yet")
}

// whyGated covers a pod that has no ticket yet. A ticket that waits has a reason of its own, which says more.
func (s *survey) whyGated(pod *corev1.Pod) *reports.Reason {
	return cmp.Or(s.whyNoTicket(pod.UID), because(reports.CauseStarting, "Kueue has not let it through yet"))
}

func whyFailed(pod *corev1.Pod) *reports.Reason {
	disruption := conditionOf(pod, corev1.DisruptionTarget)
	switch {
	case disruption.Reason == corev1.PodReasonPreemptionByScheduler:
		return because(reports.CausePreempted, "its pod was preempted by one of higher priority")
	case disruption.Status == corev1.ConditionTrue || pod.Status.Reason == "Evicted":
		return because(reports.CauseEvicted, "its pod was evicted: %s", cmp.Or(pod.Status.Message, disruption.Message))
	}
	return because(reports.CauseFailing, "its pod has failed: %s", cmp.Or(pod.Status.Message, "a container ended with an error"))
}

func (s *survey) whyNotStarted(pod *corev1.Pod) *reports.Reason {
	if !slices.ContainsFunc(s.machines, func(m *machine) bool { return m.Name == pod.Spec.NodeName }) {
		return because(reports.CauseSelector, "there is no node %s", pod.Spec.NodeName)
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := container.State.Waiting
		if waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return because(reports.CauseFailing, "container %s is in %s", container.Name, waiting.Reason)
		}
	}
	return because(reports.CauseStarting, "it is starting on node %s", pod.Spec.NodeName)
}
