package capacity

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/workloads"
)

func because(cause reports.Cause, format string, args ...any) *reports.Reason {
	return &reports.Reason{Cause: cause, Text: fmt.Sprintf(format, args...)}
}

// whyWaiting picks one reason: the first that no change of load can mend, or else the first that the cluster has decided.
func (s *survey) whyWaiting(h *household) *reports.Reason {
	problem := h.problem()
	if problem != nil {
		return problem
	}
	reasons := s.reasonsOfPods(h)
	if len(reasons) == 0 {
		reasons = s.whyNoMorePods(h)
	}
	reasons = append(reasons, because(reports.CauseStarting, "its pods are being made"))
	reason := slices.MinFunc(reasons, func(a, b *reports.Reason) int { return weight(b) - weight(a) })
	lacksRoom := slices.Contains([]reports.Cause{reports.CauseQuota, reports.CauseNoFreeDevice, reports.CauseNoFreeRoom}, reason.Cause)
	preemption := s.lastPreemption(h)
	if lacksRoom && preemption != nil {
		return s.preempted(preemption.Message, reason)
	}
	return reason
}

func weight(reason *reports.Reason) int {
	switch {
	case reason.Never:
		return 2
	case reason.Cause != reports.CauseStarting:
		return 1
	}
	return 0
}

// problem returns why a workload's own controller makes no pods, or nil. Only its status tells what the server has refused.
func (h *household) problem() *reports.Reason {
	custom, isCustom := h.head.Object.(*unstructured.Unstructured)
	if !isCustom || h.plan.Problem != nil {
		return h.plan.Problem
	}
	ready := api.StatusOf(custom).Condition("Ready")
	if ready == nil || ready.Reason != string(reports.CauseInvalidPod) || workloads.WaitsForPods(custom) {
		return nil
	}
	return &reports.Reason{Cause: reports.CauseInvalidPod, Text: ready.Message}
}

// reasonsOfPods explains the pods that wait in a queue, for a node, or for their containers.
func (s *survey) reasonsOfPods(h *household) []*reports.Reason {
	var reasons []*reports.Reason
	queued := map[types.UID]bool{}
	for _, t := range h.tickets {
		if !t.waits() {
			continue
		}
		reasons = append(reasons, s.whyQueued(t))
		for _, owner := range t.OwnerReferences {
			queued[owner.UID] = true
		}
	}
	// The pods of one group that the scheduler has turned down all wait for the same reason, which is costly to find.
	turnedDown := map[string]bool{}
	for _, pod := range h.pods {
		isGated := len(pod.Spec.SchedulingGates) > 0
		if workloads.IsReady(pod) || api.HasEnded(pod.Status.Phase) || isGated && s.family.descendsFrom(pod.UID, queued) {
			continue
		}
		if conditionOf(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable && pod.Status.NominatedNodeName == "" {
			group := pod.Labels[workloads.GroupLabel]
			if turnedDown[group] {
				continue
			}
			turnedDown[group] = true
		}
		reasons = append(reasons, s.whyNotRunning(pod))
	}
	return reasons
}

// whyNoMorePods returns what keeps a workload's controllers from making the rest of its pods.
func (s *survey) whyNoMorePods(h *household) []*reports.Reason {
	var reasons []*reports.Reason
	for _, m := range h.members {
		refusal := s.lastRefusal(m.GetUID())
		if refusal != nil {
			reasons = append(reasons, explainRefusedPod(refusal.Message))
		}
	}
	switch obj := h.head.Object.(type) {
	case *batchv1.Job:
		reasons = append(reasons, s.whyJobHasNoPods(obj))
	case *appsv1.Deployment:
		if obj.Spec.Paused {
			reasons = append(reasons, because(reports.CauseSuspended, "it is paused"))
		}
	}
	for _, pod := range h.pods {
		if pod.Status.Phase == corev1.PodFailed {
			reasons = append(reasons, whyFailed(pod))
		}
	}
	if len(h.pods) >= workloads.MostPods {
		reasons = append(reasons, because(reports.CauseLimit, "odhsim makes at most %d pods for one workload", workloads.MostPods))
	}
	return slices.DeleteFunc(reasons, func(reason *reports.Reason) bool { return reason == nil })
}

// whyJobHasNoPods returns nil for a Job that is at work, or that Kueue is going to start or to give a ticket.
func (s *survey) whyJobHasNoPods(job *batchv1.Job) *reports.Reason {
	for _, condition := range job.Status.Conditions {
		if condition.Type == batchv1.JobFailed && condition.Status == corev1.ConditionTrue {
			return because(reports.CauseFailing, "it has failed: %s", condition.Message)
		}
	}
	if job.Spec.Suspend == nil || !*job.Spec.Suspend {
		return nil
	}
	if job.Labels[api.QueueLabel] != "" && s.isUnderKueue(job.Namespace) {
		return s.whyNoTicket(job.UID)
	}
	return because(reports.CauseSuspended, "it is suspended")
}

func (s *survey) lastRefusal(uid types.UID) *corev1.Event {
	var last *corev1.Event
	for i := range s.refusals.Items {
		event := &s.refusals.Items[i]
		if event.InvolvedObject.UID == uid && (last == nil || !event.LastTimestamp.Before(&last.LastTimestamp)) {
			last = event
		}
	}
	return last
}

// explainRefusedPod drops the name of the pod, which differs from one try to the next.
func explainRefusedPod(message string) *reports.Reason {
	_, why, invalid := strings.Cut(message, " is invalid: ")
	if invalid {
		return because(reports.CauseInvalidPod, "its pod is invalid: %s", why)
	}
	_, why, forbidden := strings.Cut(message, " is forbidden: ")
	if !forbidden {
		why = message
	}
	for _, prefix := range []string{"exceeded quota: ", "failed quota: "} {
		details, isQuota := strings.CutPrefix(why, prefix)
		if isQuota {
			return because(reports.CauseResourceQuota, "it does not fit ResourceQuota %s", details)
		}
	}
	return because(reports.CauseRefused, "its pod is refused: %s", why)
}
