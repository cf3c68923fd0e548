package capacity

import (
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/workloads"
)

// WantedAnnotation holds the number of pods that a Deployment, a StatefulSet or a Job was written with, if it has been given fewer.
const WantedAnnotation = "odhsim.io/wanted-pods"

// A household is a user's workload with all that it owns.
type household struct {
	head member
	// plan is empty for Kubernetes' own kinds.
	plan workloads.Plan
	// members include the head.
	members []member
	pods    []*corev1.Pod
	tickets []*ticket
}

func (s *survey) findHouseholds() map[types.UID]*household {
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
		s.complete(h)
	}
	for i := range s.tickets {
		h := households[s.family.ticketHead(&s.tickets[i]).GetUID()]
		if h != nil {
			h.tickets = append(h.tickets, &s.tickets[i])
		}
	}
	return households
}

func (s *survey) complete(h *household) {
	slices.SortFunc(h.members, func(a, b member) int { return compareRefs(a.ref(), b.ref()) })
	for _, m := range h.members {
		pod, isPod := m.Object.(*corev1.Pod)
		if isPod {
			h.pods = append(h.pods, pod)
		}
	}
	custom, isCustom := h.head.Object.(*unstructured.Unstructured)
	if isCustom {
		h.plan = workloads.PlanOf(custom, s.runtimes)
	}
}

func (s *survey) workloads() []reports.Workload {
	described := []reports.Workload{}
	for _, h := range s.households {
		described = append(described, s.describeWorkload(h))
	}
	slices.SortFunc(described, func(a, b reports.Workload) int { return compareRefs(a.Ref, b.Ref) })
	return described
}

func (s *survey) describeWorkload(h *household) reports.Workload {
	workload := reports.Workload{Ref: h.head.ref()}
	for _, t := range h.tickets {
		workload.Queue = t.Spec.QueueName
	}
	podsByNode := map[string]int64{}
	for _, pod := range h.pods {
		if workloads.IsReady(pod) {
			workload.Running++
			podsByNode[pod.Spec.NodeName]++
		}
		if pod.Status.Phase == corev1.PodSucceeded {
			workload.Finished++
		}
	}
	for _, node := range slices.SortedFunc(maps.Keys(podsByNode), compareNames) {
		workload.Places = append(workload.Places, reports.Place{Node: node, Pods: podsByNode[node]})
	}
	// An autoscaler or a rollout may run more pods than the workload asks for.
	workload.Wanted = max(h.wantedPods(workload.Finished), workload.Running)
	if workload.Running < workload.Wanted {
		workload.Reason = s.whyWaiting(h)
	}
	return workload
}

func (h *household) wantedPods(finished int64) int64 {
	asWritten := func(given *int32) int64 {
		written, err := strconv.ParseInt(h.head.GetAnnotations()[WantedAnnotation], 10, 32)
		if err != nil {
			return countOf(given)
		}
		return written
	}
	switch obj := h.head.Object.(type) {
	case *appsv1.Deployment:
		return asWritten(obj.Spec.Replicas)
	case *appsv1.StatefulSet:
		return asWritten(obj.Spec.Replicas)
	case *appsv1.ReplicaSet:
		return asWritten(obj.Spec.Replicas)
	case *batchv1.Job:
		return wantedByJob(obj, asWritten(obj.Spec.Parallelism))
	case *corev1.Pod:
		return 1 - finished
	}
	return h.plan.Wanted() - finished
}

func countOf(replicas *int32) int64 {
	if replicas == nil {
		return 1
	}
	return int64(*replicas)
}

func wantedByJob(job *batchv1.Job, parallelism int64) int64 {
	if job.Status.CompletionTime != nil {
		return 0
	}
	if job.Spec.Completions == nil {
		return parallelism
	}
	return min(parallelism, int64(*job.Spec.Completions-job.Status.Succeeded))
}
