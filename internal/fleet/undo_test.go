package fleet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// picture is all that a user can see of the nodes, and of what pods have been told to do.
func picture(t *testing.T, f *Fleet) map[string]any {
	t.Helper()
	g := gomega.NewWithT(t)
	seen := map[string]any{}
	var nodes corev1.NodeList
	g.Expect(f.Client.List(t.Context(), &nodes)).To(gomega.Succeed())
	for _, node := range nodes.Items {
		seen[node.Name] = []any{node.Labels, node.Spec, gpusOf(&node), node.Status.NodeInfo.KernelVersion}
	}
	var pods corev1.PodList
	g.Expect(f.Client.List(t.Context(), &pods)).To(gomega.Succeed())
	for _, pod := range pods.Items {
		seen[pod.Name] = f.kubelet.fateAskedFor(&pod)
	}
	return seen
}

func track(t *testing.T, f *Fleet, fault func(context.Context, string) error, name string) *Change {
	t.Helper()
	change, err := f.Track(t.Context(), func() error { return fault(t.Context(), name) })
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return change
}

// addWaitingPod stores a pod that no fault of a node can touch.
func addWaitingPod(t *testing.T, f *Fleet, name, image string) *corev1.Pod {
	t.Helper()
	pod := addPod(t, f, name, 0)
	pod.Spec.NodeName = ""
	pod.Spec.Containers[0].Image = image
	gomega.NewWithT(t).Expect(f.Client.Update(t.Context(), pod)).To(gomega.Succeed())
	return pod
}

func TestUndoingAnyFaultsInReverseGoesBackThroughEachState(t *testing.T) {
	for seed := range uint64(20) {
		g := gomega.NewWithT(t)
		random := rand.New(rand.NewPCG(seed, 0))
		f := fleetOf(t, twoGPUs+", count: 2, module: ns/driver")
		pod := addWaitingPod(t, f, "a", "image")
		labelled := firstNode(t, f)
		labelled.Labels["mine"] = "yes"
		g.Expect(f.Client.Update(t.Context(), labelled)).To(gomega.Succeed())
		faults := []func(context.Context, string) error{
			f.FailDevice, f.FailDevice, f.LosePlugin, f.RestartPlugin, f.Drain, f.Remove,
			func(ctx context.Context, name string) error {
				return f.SetKernel(ctx, name, fmt.Sprint("5.14.0-", random.IntN(3)))
			},
			func(ctx context.Context, _ string) error { return f.Use(ctx, planOf(t, twoGPUs+", count: 3")) },
			func(ctx context.Context, _ string) error { return f.Add(ctx, planOf(t, twoGPUs)) },
			func(ctx context.Context, _ string) error { return f.SetImageFate(ctx, "image", fates[random.IntN(3)]) },
			func(ctx context.Context, _ string) error { return f.SetPodFate(ctx, pod, Crash) },
		}
		var changes []*Change
		var pictures []map[string]any
		for range 8 {
			before := picture(t, f)
			fault := faults[random.IntN(len(faults))]
			name := []string{"gpu", "gpu-0", "gpu-1"}[random.IntN(3)]
			change, err := f.Track(t.Context(), func() error { return fault(t.Context(), name) })
			if err != nil {
				g.Expect(picture(t, f)).To(gomega.Equal(before), "seed %d, after %v", seed, err)
				continue
			}
			changes = append(changes, change)
			pictures = append(pictures, before)
		}
		for i, change := range slices.Backward(changes) {
			g.Expect(f.Undo(t.Context(), change)).To(gomega.Succeed())
			g.Expect(picture(t, f)).To(gomega.Equal(pictures[i]), "seed %d, fault %d", seed, i)
		}
	}
}

func TestAFaultThatFailsHalfWayLeavesNothing(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	before := picture(t, f)
	_, err := f.Track(t.Context(), func() error { return errors.Join(f.FailDevice(t.Context(), "gpu"), errors.New("no more")) })
	g.Expect(err).To(gomega.MatchError("no more"))
	g.Expect(picture(t, f)).To(gomega.Equal(before))
}

func TestOnlyFaultsOnTheSameThingOverlap(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs+", count: 2")
	lost := track(t, f, f.FailDevice, "gpu-0")
	drained := track(t, f, f.Drain, "gpu-0")
	g.Expect(drained.Overlaps(lost)).To(gomega.BeFalse())
	g.Expect(track(t, f, f.FailDevice, "gpu-1").Overlaps(lost)).To(gomega.BeFalse())

	g.Expect(f.Undo(t.Context(), lost)).To(gomega.Succeed())
	g.Expect(gpusOf(firstNode(t, f)).allocatable).To(gomega.BeEquivalentTo(2))
	g.Expect(firstNode(t, f).Spec.Unschedulable).To(gomega.BeTrue())

	g.Expect(track(t, f, f.FailDevice, "gpu").Overlaps(lost)).To(gomega.BeTrue())
	g.Expect(track(t, f, f.Remove, "gpu-0").Overlaps(drained)).To(gomega.BeTrue())
}

func TestWhatWasMendedInAnotherWayIsNoLongerToBeUndone(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	changes := []*Change{track(t, f, f.FailDevice, "gpu"), track(t, f, f.Drain, "gpu"), track(t, f, f.FailDevice, "gpu")}
	g.Expect(track(t, f, f.FailDevice, "gpu").IsEmpty()).To(gomega.BeTrue(), "there is no third GPU to lose")
	spent := func() []bool {
		g.Expect(f.DropMended(t.Context(), changes)).To(gomega.Succeed())
		var empty []bool
		for _, change := range changes {
			empty = append(empty, change.IsEmpty())
		}
		return empty
	}
	g.Expect(spent()).To(gomega.Equal([]bool{false, false, false}))
	changes = append(changes, track(t, f, f.RestartPlugin, "gpu"))
	g.Expect(spent()).To(gomega.Equal([]bool{true, false, true, true}))
	g.Expect(f.cordon(t.Context(), "gpu-0", false)).To(gomega.Succeed())
	g.Expect(spent()).To(gomega.HaveEach(true))
}

func TestUndoingAnImagesFateReachesPodsThatCameLater(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	imageFate := func(fate Fate) *Change {
		return track(t, f, func(ctx context.Context, image string) error { return f.SetImageFate(ctx, image, fate) }, "image")
	}
	crashed := imageFate(Crash)
	later := addWaitingPod(t, f, "later", "image")
	g.Expect(f.Undo(t.Context(), imageFate(Run))).To(gomega.Succeed())
	g.Expect(picture(t, f)).To(gomega.HaveKeyWithValue("later", Crash))

	g.Expect(f.Undo(t.Context(), crashed)).To(gomega.Succeed())
	g.Expect(picture(t, f)).To(gomega.HaveKeyWithValue("later", Run))
	var stored corev1.Pod
	g.Expect(f.Client.Get(t.Context(), client.ObjectKeyFromObject(later), &stored)).To(gomega.Succeed())
	g.Expect(stored.Annotations).To(gomega.BeEmpty())
}
