package capacity

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

// A household is a user's workload with all that it owns.
type household struct {
	head member
	// members include the head.
	members []member
	pods    []*corev1.Pod
	tickets []*ticket
}

func (s *survey) households() map[types.UID]*household {
	platform := s.platformNamespaces()
	households := map[types.UID]*household{}
	for uid, m := range s.family {
		head := s.family.head(uid)
		if !isUsers(head, platform) || m.GetDeletionTimestamp() != nil {
			continue
		}
		h := households[head.GetUID()]
		if h == nil {
			h = &household{head: head}
			households[head.GetUID()] = h
		}
		h.members = append(h.members, m)
	}
	for _, h := range households {
		slices.SortFunc(h.members, func(a, b member) int { return compareRefs(a.ref(), b.ref()) })
		for _, m := range h.members {
			pod, isPod := m.Object.(*corev1.Pod)
			if isPod {
				h.pods = append(h.pods, pod)
			}
		}
	}
	for i := range s.tickets {
		h := households[s.family.ticketHead(&s.tickets[i]).GetUID()]
		if h != nil {
			h.tickets = append(h.tickets, &s.tickets[i])
		}
	}
	return households
}

func (s *survey) workloads() []reports.Workload {
	workloads := []reports.Workload{}
	for _, h := range s.households() {
		workloads = append(workloads, s.describeWorkload(h))
	}
	slices.SortFunc(workloads, func(a, b reports.Workload) int { return compareRefs(a.Ref, b.Ref) })
	return workloads
}

func (s *survey) describeWorkload(h *household) reports.Workload {
	workload := reports.Workload{Ref: h.head.ref(), Queue: h.head.GetLabels()[api.QueueLabel]}
	podsByNode := map[string]int64{}
	for _, pod := range h.pods {
		if runs(pod) {
			workload.Running++
			podsByNode[pod.Spec.NodeName]++
		}
		if pod.Status.Phase == corev1.PodSucceeded {
			workload.Finished++
		}
		if workload.Queue == "" {
			workload.Queue = pod.Labels[api.QueueLabel]
		}
	}
	for _, node := range slices.SortedFunc(maps.Keys(podsByNode), compareNames) {
		workload.Places = append(workload.Places, reports.Place{Node: node, Pods: podsByNode[node]})
	}
	workload.Wanted = s.wantedPods(h)
	if workload.Running < workload.Wanted {
		workload.Reason = s.whyWaiting(h)
	}
	return workload
}

// wantedPods adds up what the workload's Deployments, StatefulSets and Jobs ask for, and the pods that it has made itself.
func (s *survey) wantedPods(h *household) int64 {
	var wanted int64
	for _, m := range h.members {
		switch obj := m.Object.(type) {
		case *appsv1.Deployment:
			wanted += countOf(obj.Spec.Replicas)
		case *appsv1.StatefulSet:
			wanted += countOf(obj.Spec.Replicas)
		case *appsv1.ReplicaSet:
			if m.GetUID() == h.head.GetUID() {
				wanted += countOf(obj.Spec.Replicas)
			}
		case *batchv1.Job:
			wanted += wantedByJob(obj)
		case *corev1.Pod:
			owner, _ := s.family.owner(obj)
			_, ownedByCustom := owner.Object.(*unstructured.Unstructured)
			if (owner.Object == nil || ownedByCustom) && obj.Status.Phase != corev1.PodSucceeded {
				wanted++
			}
		}
	}
	_, isCustom := h.head.Object.(*unstructured.Unstructured)
	if isCustom && len(h.members) == 1 {
		return 1
	}
	return wanted
}

func countOf(replicas *int32) int64 {
	if replicas == nil {
		return 1
	}
	return int64(*replicas)
}

func wantedByJob(job *batchv1.Job) int64 {
	if job.Status.CompletionTime != nil {
		return 0
	}
	wanted := countOf(job.Spec.Parallelism)
	if job.Spec.Completions != nil {
		wanted = min(wanted, int64(*job.Spec.Completions-job.Status.Succeeded))
	}
	return max(0, wanted)
}

// mostPodsExplained bounds the work for a workload with very many pods. Those of one owner wait for the same reason.
const mostPodsExplained = 3

// whyWaiting picks one reason: the first that no change of load can mend, or else the first that the cluster has decided.
func (s *survey) whyWaiting(h *household) *reports.Reason {
	var reasons []*reports.Reason
	for _, t := range h.tickets {
		if t.waits() {
			reasons = append(reasons, s.whyQueued(t))
		}
	}
	explained := map[types.UID]int{}
	var failures []*reports.Reason
	for _, pod := range h.pods {
		owner, _ := s.family.owner(pod)
		var ownerUID types.UID
		if owner.Object != nil {
			ownerUID = owner.GetUID()
		}
		switch {
		case runs(pod) || pod.Status.Phase == corev1.PodSucceeded:
		case pod.Status.Phase == corev1.PodFailed:
			failures = append(failures, whyFailed(pod))
		case len(pod.Spec.SchedulingGates) > 0 || explained[ownerUID] < mostPodsExplained:
			if len(pod.Spec.SchedulingGates) == 0 {
				explained[ownerUID]++
			}
			reasons = append(reasons, s.whyNotRunning(pod))
		}
	}
	if len(reasons) == 0 {
		reasons = slices.Concat(s.whyNoPods(h), failures)
	}
	reasons = append(reasons, because(reports.CauseStarting, "its pods are being made"))
	return slices.MinFunc(reasons, func(a, b *reports.Reason) int { return weight(b) - weight(a) })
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

// whyNoPods returns what keeps a workload's controllers from making its pods.
func (s *survey) whyNoPods(h *household) []*reports.Reason {
	var reasons []*reports.Reason
	for _, m := range h.members {
		refusal := s.lastRefusal(m.GetUID())
		if refusal != nil {
			reasons = append(reasons, explainRefusedPod(refusal.Message))
		}
		switch obj := m.Object.(type) {
		case *batchv1.Job:
			if obj.Spec.Suspend != nil && *obj.Spec.Suspend && obj.Labels[api.QueueLabel] == "" {
				reasons = append(reasons, because(reports.CauseSuspended, "it is suspended"))
			}
		case *unstructured.Unstructured:
			ready := api.StatusOf(obj).Condition("Ready")
			if ready != nil && slices.Contains(controllersCauses, reports.Cause(ready.Reason)) {
				reasons = append(reasons, because(reports.Cause(ready.Reason), "%s", ready.Message))
			}
		}
	}
	return reasons
}

// controllersCauses are known only to the controller of a workload, which gives them in its status.
var controllersCauses = []reports.Cause{reports.CauseInvalidPod, reports.CauseNoRuntime, reports.CauseLimit}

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
	_, why, forbidden := strings.Cut(message, " is forbidden: ")
	if !forbidden {
		_, why, invalid := strings.Cut(message, " is invalid: ")
		if invalid {
			return because(reports.CauseInvalidPod, "its pod is invalid: %s", why)
		}
		return because(reports.CauseRefused, "its pod is refused: %s", message)
	}
	for _, prefix := range []string{"exceeded quota: ", "failed quota: "} {
		details, isQuota := strings.CutPrefix(why, prefix)
		if isQuota {
			return because(reports.CauseResourceQuota, "it does not fit ResourceQuota %s", details)
		}
	}
	return because(reports.CauseRefused, "its pod is refused: %s", why)
}
