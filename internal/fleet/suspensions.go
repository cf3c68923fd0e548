package fleet

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

var kueueWorkload = api.Kind("kueue.x-k8s.io/v1beta2", "Workload")

// mayBeSuspended reports whether a pod is a Job's, and is being stopped. Kueue evicts a Job by suspending it, and the Job then
// deletes its own pods, so nothing on them says why.
func mayBeSuspended(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "Job" && pod.DeletionTimestamp != nil && !api.HasEnded(pod.Status.Phase)
}

// noteIfEvictedByKueue looks for the reason on the Job's Workload.
func (f *Fleet) noteIfEvictedByKueue(ctx context.Context, pod *corev1.Pod) {
	job := metav1.GetControllerOf(pod)
	isJob := func(owner metav1.OwnerReference) bool { return owner.UID == job.UID }
	// Without Kueue there are none. Any other failure means that the cluster is ending.
	workloads, _ := await.Query{Kind: kueueWorkload, Namespace: pod.Namespace}.List(ctx, f.Client)
	for _, workload := range workloads.Items {
		isTheJobs := slices.ContainsFunc(workload.GetOwnerReferences(), isJob)
		evicted := api.StatusOf(&workload).Condition("Evicted")
		if isTheJobs && evicted != nil && evicted.Status == metav1.ConditionTrue {
			f.evictions.note(pod, evicted.Reason, evicted.Message, false)
		}
	}
}
