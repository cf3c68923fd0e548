package fleet

import (
	"context"
	"fmt"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/odhsim/odhsim/internal/api"
)

func evicted(f *Fleet) []string {
	evictions, _ := f.Evictions()
	var lines []string
	for _, eviction := range evictions {
		lines = append(lines, eviction.Pod.Name+": "+eviction.Message)
	}
	return lines
}

func holdersOfLost(t *testing.T, f *Fleet) map[string]int64 {
	t.Helper()
	losses, err := f.Losses(t.Context())
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	counts := map[string]int64{}
	for _, loss := range losses {
		counts[loss.Pod.Name] = loss.Count
	}
	return counts
}

func TestALostDeviceStaysWithItsPodAndEvictsNobody(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, "accelerators: {model: T4, count: 4}")
	oldest := addPod(t, f, "oldest", 1)
	reported(t, f, oldest)
	reported(t, f, addPod(t, f, "next", 2))

	g.Expect(f.FailDevice(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(holdersOfLost(t, f)).To(gomega.Equal(map[string]int64{"oldest": 1}))
	g.Expect(reported(t, f, addPod(t, f, "last", 1)).Phase).To(gomega.Equal(corev1.PodRunning), "the fourth GPU is healthy and free")
	g.Expect(f.FailDevice(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(holdersOfLost(t, f)).To(gomega.Equal(map[string]int64{"oldest": 1, "next": 1}))
	g.Expect(evicted(f)).To(gomega.BeEmpty())

	g.Expect(f.Client.Delete(t.Context(), oldest)).To(gomega.Succeed())
	g.Expect(holdersOfLost(t, f)).To(gomega.Equal(map[string]int64{"next": 1}))
	g.Expect(reported(t, f, addPod(t, f, "successor", 1)).Reason).To(gomega.Equal(rejectedByKubelet))
	g.Expect(f.RestartPlugin(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(holdersOfLost(t, f)).To(gomega.BeEmpty())
}

func TestALostDRADeviceIsHeldByThePodOfItsClaim(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, "accelerators: {count: 2, dra: true, model: MI300X}")
	for minor, name := range []string{"unlucky", "lucky"} {
		claim := &resourcev1.ResourceClaim{}
		claim.Namespace = "ns"
		claim.Name = name
		claim.Status.ReservedFor = []resourcev1.ResourceClaimConsumerReference{{UID: addPod(t, f, name, 0).UID}}
		given := resourcev1.DeviceRequestAllocationResult{Driver: amd.draDriver, Pool: "gpu-0", Device: deviceName(int64(minor))}
		claim.Status.Allocation = &resourcev1.AllocationResult{}
		claim.Status.Allocation.Devices.Results = append(claim.Status.Allocation.Devices.Results, given)
		g.Expect(f.Client.Create(t.Context(), claim)).To(gomega.Succeed())
	}
	g.Expect(f.FailDevice(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(holdersOfLost(t, f)).To(gomega.Equal(map[string]int64{"unlucky": 1}))
}

func TestADrainWaitsForADisruptionBudgetWhileTheNodeIsCordoned(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	// The test makes the later attempts itself.
	ended, end := context.WithCancel(t.Context())
	end()
	f.lifetime = ended
	protected := map[string]bool{"first": true, "second": true}
	evict := func(ctx context.Context, c client.Client, name string, pod, body client.Object, _ ...client.SubResourceCreateOption) error {
		if protected[pod.GetName()] {
			return apierrors.NewTooManyRequests("the budget says no", 0)
		}
		return c.SubResource(name).Create(ctx, pod, body)
	}
	f.Client = interceptor.NewClient(f.Client, interceptor.Funcs{SubResourceCreate: evict})
	for _, name := range []string{"first", "free", "second"} {
		addPod(t, f, name, 0)
	}

	g.Expect(f.Drain(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(evicted(f)).To(gomega.ConsistOf("free: its node was drained"))
	g.Expect(f.SparedPods()).To(gomega.HaveLen(2))

	protected["first"] = false
	g.Expect(f.drainAgain(t.Context(), f.node("gpu-0"))).To(gomega.BeTrue())
	g.Expect(f.SparedPods()).To(gomega.ConsistOf(gomega.HaveField("Pod.Name", "second")))

	protected["second"] = false
	g.Expect(f.cordon(t.Context(), "gpu-0", false)).To(gomega.Succeed())
	g.Expect(f.drainAgain(t.Context(), f.node("gpu-0"))).To(gomega.BeFalse())
	g.Expect(f.SparedPods()).To(gomega.BeEmpty())

	g.Expect(f.Remove(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(evicted(f)).To(gomega.HaveExactElements(
		"free: its node was drained", "first: its node was drained", "second: its node went away"))
}

func TestEvictionsByOthersAreNotedOnceAndTheOldestAreForgotten(t *testing.T) {
	g := gomega.NewWithT(t)
	f := &Fleet{}
	observe := func(name string, status corev1.PodStatus) {
		pod := &corev1.Pod{Status: status}
		pod.Name = name
		pod.UID = types.UID(name)
		f.evictions.observe(pod)
	}
	marked := func(kind corev1.PodConditionType, value corev1.ConditionStatus) corev1.PodStatus {
		return corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: kind, Status: value, Message: string(kind)}}}
	}
	observe("ready", marked(corev1.PodReady, corev1.ConditionTrue))
	observe("reprieved", marked(corev1.DisruptionTarget, corev1.ConditionFalse))
	observe("preempted", marked(corev1.DisruptionTarget, corev1.ConditionTrue))
	observe("preempted", marked(corev1.DisruptionTarget, corev1.ConditionTrue))
	observe("queued", marked(terminationTarget, corev1.ConditionTrue))
	observe("rejected", corev1.PodStatus{Reason: rejectedByKubelet, Message: "no GPU"})
	g.Expect(evicted(f)).To(gomega.HaveExactElements("preempted: DisruptionTarget", "queued: TerminationTarget", "rejected: no GPU"))

	for i := range evictionsKept {
		observe(fmt.Sprint(i), marked(corev1.DisruptionTarget, corev1.ConditionTrue))
	}
	latest, total := f.Evictions()
	g.Expect(total).To(gomega.Equal(evictionsKept + 3))
	g.Expect(latest).To(gomega.HaveLen(evictionsKept))
	g.Expect(latest[0].Pod.Name).To(gomega.Equal("0"))
}

func TestThePodOfAJobIsEvictedOnlyIfKueueHasEvictedThatJob(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	for _, row := range []struct{ job, evicted string }{{"preempted", "True"}, {"deleted", "False"}} {
		owner := metav1.OwnerReference{Kind: "Job", UID: types.UID(row.job), Controller: new(true)}
		workload := api.Object(kueueWorkload, "ns", row.job)
		workload.SetOwnerReferences([]metav1.OwnerReference{owner})
		condition := map[string]any{"type": "Evicted", "status": row.evicted, "message": "to make room"}
		workload.Object["status"] = map[string]any{"conditions": []any{condition}}
		g.Expect(f.Client.Create(t.Context(), workload)).To(gomega.Succeed())

		pod := addPod(t, f, row.job, 0, owner)
		g.Expect(mayBeSuspended(pod)).To(gomega.BeFalse())
		pod.DeletionTimestamp = new(metav1.Now())
		g.Expect(mayBeSuspended(pod)).To(gomega.BeTrue())
		f.noteIfEvictedByKueue(t.Context(), pod)
	}
	g.Expect(evicted(f)).To(gomega.ConsistOf("preempted: to make room"))
}
