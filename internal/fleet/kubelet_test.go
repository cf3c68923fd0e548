package fleet

import (
	"encoding/json"
	"testing"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// reported returns the status that the kubelet's patch gives a pod.
func reported(t *testing.T, f *Fleet, pod *corev1.Pod) corev1.PodStatus {
	t.Helper()
	g := gomega.NewWithT(t)
	var fields map[string]any
	g.Expect(api.Reshape(pod, &fields)).To(gomega.Succeed())
	patch, err := f.kubelet.report(t.Context(), fields)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	var patched corev1.Pod
	g.Expect(json.Unmarshal([]byte(patch), &patched)).To(gomega.Succeed())
	return patched.Status
}

func TestEachFateShowsInThePodsStatus(t *testing.T) {
	f := fleetOf(t, twoGPUs)
	for _, row := range []struct {
		fate   string
		phase  corev1.PodPhase
		field  string
		reason any
	}{
		{"run", corev1.PodRunning, "Ready", true},
		{"crash", corev1.PodRunning, "State.Waiting.Reason", "CrashLoopBackOff"},
		{"fail-to-pull", corev1.PodPending, "State.Waiting.Reason", "ImagePullBackOff"},
		{"succeed", corev1.PodSucceeded, "State.Terminated.Reason", "Completed"},
		{"fail", corev1.PodFailed, "State.Terminated.ExitCode", int32(1)},
		{"explode", corev1.PodPending, "State.Waiting.Reason", "CreateContainerConfigError"},
		{"vanish", corev1.PodPending, "State.Waiting.Message", gomega.ContainSubstring(`odhsim.io/fate is "vanish"`)},
	} {
		t.Run(row.fate, func(t *testing.T) {
			g := gomega.NewWithT(t)
			pod := addPod(t, f, row.fate, 0)
			g.Expect(f.SetPodFate(t.Context(), pod, Fate(row.fate))).To(gomega.Succeed())
			status := reported(t, f, pod)
			g.Expect(status.Phase).To(gomega.Equal(row.phase))
			g.Expect(status.ContainerStatuses).To(gomega.ConsistOf(gomega.HaveField(row.field, row.reason)))
			ready := gomega.And(gomega.HaveField("Type", corev1.PodReady), gomega.HaveField("Status", corev1.ConditionTrue))
			g.Expect(gomega.ContainElement(ready).Match(status.Conditions)).To(gomega.Equal(row.fate == "run"))
		})
	}
}

func TestAPodKeepsItsAddressWhenItsImageGetsAFate(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	pod := addPod(t, f, "a", 0)
	running := reported(t, f, pod)
	g.Expect(running.PodIP).To(gomega.Equal("10.128.0.1"))

	g.Expect(f.SetImageFate(t.Context(), "a-image", Crash)).To(gomega.Succeed())
	pod.Status = running
	crashing := reported(t, f, pod)
	g.Expect(crashing.PodIP).To(gomega.Equal(running.PodIP))
	g.Expect(crashing.ContainerStatuses[0].RestartCount).To(gomega.BeEquivalentTo(1))
	g.Expect(f.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod)).To(gomega.Succeed())
	g.Expect(pod.Annotations).To(gomega.HaveKeyWithValue(FateAnnotation, "crash"))
}

func TestAPodOnAnUnknownNodeIsLeftAlone(t *testing.T) {
	f := fleetOf(t, twoGPUs)
	pod := addPod(t, f, "a", 0)
	pod.Spec.NodeName = "absent"
	gomega.NewWithT(t).Expect(reported(t, f, pod)).To(gomega.BeZero())
}

func TestDevicesAreHandedOutOnceAndTakenBack(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	first := addPod(t, f, "first", 2)
	second := addPod(t, f, "second", 1)
	g.Expect(reported(t, f, first).Phase).To(gomega.Equal(corev1.PodRunning))

	refused := reported(t, f, second)
	g.Expect(refused.Reason).To(gomega.Equal("UnexpectedAdmissionError"))
	g.Expect(refused.Message).To(gomega.ContainSubstring("Requested: 1, Available: 0"))

	g.Expect(f.Client.Delete(t.Context(), first)).To(gomega.Succeed())
	g.Expect(reported(t, f, second).Phase).To(gomega.Equal(corev1.PodRunning))

	g.Expect(f.LosePlugin(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(reported(t, f, addPod(t, f, "third", 1)).Message).To(gomega.ContainSubstring("no healthy devices"))
}

func TestSharedDevicesCanBeLimitedToOneAContainer(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, "accelerators: {model: T4, count: 1, timeSlicing: {replicas: 4, failRequestsGreaterThanOne: true}}")
	g.Expect(reported(t, f, addPod(t, f, "one", 1)).Phase).To(gomega.Equal(corev1.PodRunning))
	refused := reported(t, f, addPod(t, f, "two", 2))
	g.Expect(refused.Message).To(gomega.ContainSubstring("maximum request size for shared resources is 1"))
}
