package fleet

import (
	"context"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

const (
	gpuResource  = "nvidia.com/gpu"
	twoGPUs      = "accelerators: {model: T4, count: 2}"
	driverKernel = "5.14.0-1"
)

// fleetOf returns a fleet over a fake client, with the nodes of planOf. Nothing watches its pods.
func fleetOf(t *testing.T, keys string) *Fleet {
	t.Helper()
	nodeName := func(obj client.Object) []string { return []string{obj.(*corev1.Pod).Spec.NodeName} }
	// The fake client goes through its whole scheme on each write, so a small one keeps the tests quick.
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	utilruntime.Must(resourcev1.AddToScheme(scheme))
	utilruntime.Must(policyv1.AddToScheme(scheme))
	name := func(obj client.Object) []string { return []string{obj.GetName()} }
	server := fake.NewClientBuilder().WithScheme(scheme)
	server.WithIndex(&corev1.Pod{}, "spec.nodeName", nodeName).WithIndex(&corev1.Pod{}, "metadata.name", name)
	f := &Fleet{lifetime: t.Context(), nodes: map[string]*liveNode{}}
	f.Options = Options{
		Client:      server.Build(),
		HasDriver:   func(_ context.Context, _, kernel string) bool { return kernel == driverKernel },
		PluginGrace: func() time.Duration { return time.Hour },
		System:      corev1.NodeSystemInfo{KernelVersion: driverKernel},
	}
	f.kubelet = newKubelet(f)
	gomega.NewWithT(t).Expect(f.Reset(t.Context(), planOf(t, keys))).To(gomega.Succeed())
	return f
}

func firstNode(t *testing.T, f *Fleet) *corev1.Node {
	t.Helper()
	node := &corev1.Node{}
	gomega.NewWithT(t).Expect(f.Client.Get(t.Context(), client.ObjectKey{Name: "gpu-0"}, node)).To(gomega.Succeed())
	return node
}

type gpuCounts struct{ capacity, allocatable int64 }

func gpusOf(node *corev1.Node) gpuCounts {
	return gpuCounts{devicesIn(node.Status.Capacity)[gpuResource], devicesIn(node.Status.Allocatable)[gpuResource]}
}

// addPod stores a pod on the first node that asks for some GPUs.
func addPod(t *testing.T, f *Fleet, name string, gpus int64, owners ...metav1.OwnerReference) *corev1.Pod {
	t.Helper()
	container := corev1.Container{Name: "main", Image: name + "-image"}
	container.Resources.Limits = corev1.ResourceList{gpuResource: quantityOf(gpus)}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name), OwnerReferences: owners},
		Spec:       corev1.PodSpec{NodeName: "gpu-0", Containers: []corev1.Container{container}},
	}
	gomega.NewWithT(t).Expect(f.Client.Create(t.Context(), pod)).To(gomega.Succeed())
	return pod
}

func TestFaultsChangeWhatANodeOffers(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, "accelerators: {model: T4, count: 2, timeSlicing: {replicas: 4}}")
	g.Expect(f.Disturbed()).To(gomega.BeFalse())

	g.Expect(f.FailDevice(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(gpusOf(firstNode(t, f))).To(gomega.Equal(gpuCounts{capacity: 8, allocatable: 4}))
	g.Expect(f.LosePlugin(t.Context(), "gpu-0")).To(gomega.Succeed())
	g.Expect(gpusOf(firstNode(t, f))).To(gomega.Equal(gpuCounts{capacity: 8, allocatable: 0}))
	g.Expect(f.RestartPlugin(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(gpusOf(firstNode(t, f))).To(gomega.Equal(gpuCounts{capacity: 8, allocatable: 8}))

	g.Expect(f.Disturbed()).To(gomega.BeTrue())
	g.Expect(f.FailDevice(t.Context(), "other")).To(gomega.MatchError(gomega.ContainSubstring(`no node or pool named "other"`)))
}

func TestALostPluginLeavesTheCapacityAfterItsGrace(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	f.PluginGrace = func() time.Duration { return 0 }
	watcher, err := f.Client.Watch(t.Context(), &corev1.NodeList{})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer watcher.Stop()
	g.Expect(f.LosePlugin(t.Context(), "gpu")).To(gomega.Succeed())
	for {
		select {
		case event := <-watcher.ResultChan():
			if gpusOf(event.Object.(*corev1.Node)) == (gpuCounts{}) {
				return
			}
		case <-time.After(time.Minute):
			t.Fatal("the devices are still in the capacity")
		}
	}
}

func TestDevicesNeedADriverForTheKernel(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs+", module: ns/driver")
	const readyLabel = "kmm.node.kubernetes.io/ns.driver.ready"
	g.Expect(firstNode(t, f).Labels).To(gomega.HaveKey(readyLabel))

	g.Expect(f.SetKernel(t.Context(), "gpu", "6.0.0-1")).To(gomega.Succeed())
	g.Expect(firstNode(t, f).Labels).NotTo(gomega.HaveKey(readyLabel))
	g.Expect(gpusOf(firstNode(t, f)).allocatable).To(gomega.BeZero())

	f.HasDriver = func(context.Context, string, string) bool { return true }
	g.Expect(f.CheckDrivers(t.Context())).To(gomega.Succeed())
	g.Expect(gpusOf(firstNode(t, f)).allocatable).To(gomega.BeEquivalentTo(2))
}

func TestDrainSparesDaemonSetsAndRemoveDoesNot(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs)
	addPod(t, f, "plain", 0)
	addPod(t, f, "daemon", 0, metav1.OwnerReference{Kind: "DaemonSet", Controller: new(true)})
	var pods corev1.PodList

	g.Expect(f.Drain(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(firstNode(t, f).Spec.Unschedulable).To(gomega.BeTrue())
	g.Expect(f.Client.List(t.Context(), &pods)).To(gomega.Succeed())
	g.Expect(pods.Items).To(gomega.ConsistOf(gomega.HaveField("Name", "daemon")))

	g.Expect(f.Remove(t.Context(), "gpu")).To(gomega.Succeed())
	g.Expect(f.Client.List(t.Context(), &pods)).To(gomega.Succeed())
	g.Expect(pods.Items).To(gomega.BeEmpty())
}

func TestUseReplacesOnlyNodesThatHaveChanged(t *testing.T) {
	g := gomega.NewWithT(t)
	f := fleetOf(t, twoGPUs+", count: 2")
	untouched := f.node("gpu-1")
	g.Expect(f.FailDevice(t.Context(), "gpu-0")).To(gomega.Succeed())
	g.Expect(f.Use(t.Context(), planOf(t, twoGPUs+", count: 2"))).To(gomega.Succeed())
	g.Expect(gpusOf(firstNode(t, f)).allocatable).To(gomega.BeEquivalentTo(2))
	g.Expect(f.node("gpu-1")).To(gomega.BeIdenticalTo(untouched))
}

func TestALostDRADeviceIsTaintedByNVIDIAAndDroppedByAMD(t *testing.T) {
	g := gomega.NewWithT(t)
	afterAFailure := func(model string) []resourcev1.Device {
		f := fleetOf(t, "accelerators: {count: 2, dra: true, model: "+model+"}")
		g.Expect(f.FailDevice(t.Context(), "gpu")).To(gomega.Succeed())
		var slices resourcev1.ResourceSliceList
		g.Expect(f.Client.List(t.Context(), &slices)).To(gomega.Succeed())
		g.Expect(slices.Items).To(gomega.HaveLen(1))
		return slices.Items[0].Spec.Devices
	}
	devices := afterAFailure("A100")
	g.Expect(devices).To(gomega.HaveLen(2))
	g.Expect(devices[0].Taints).To(gomega.HaveLen(1))
	g.Expect(devices[1].Taints).To(gomega.BeEmpty())
	g.Expect(*devices[0].Attributes["productName"].StringValue).To(gomega.Equal("NVIDIA A100-SXM4-80GB"))
	g.Expect(afterAFailure("MI300X")).To(gomega.ConsistOf(gomega.HaveField("Name", "gpu-1")))
}
