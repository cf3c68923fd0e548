package workloads

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

// A bench holds one workload in a fake client.
type bench struct {
	*WithT
	client.Client
	t   *testing.T
	obj *unstructured.Unstructured
}

// reconciled stores a workload, and runs one pass over it.
func reconciled(t *testing.T, obj *unstructured.Unstructured) bench {
	t.Helper()
	b := bench{WithT: NewWithT(t), Client: fake.NewClientBuilder().WithObjects(obj).WithStatusSubresource(obj).Build(), t: t, obj: obj}
	b.pass()
	return b
}

func (b bench) pass() {
	b.t.Helper()
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.Kind == b.obj.GetKind() })
	c := &controller{kind: kinds[i], cache: b.Client, client: b.Client}
	key := client.ObjectKeyFromObject(b.obj)
	b.Expect(c.Reconcile(b.t.Context(), reconcile.Request{NamespacedName: key})).Error().NotTo(HaveOccurred())
	b.Expect(b.Get(b.t.Context(), key, b.obj)).To(Succeed())
}

func (b bench) pods() []corev1.Pod {
	var pods corev1.PodList
	b.Expect(b.List(b.t.Context(), &pods)).To(Succeed())
	return pods.Items
}

func (b bench) placeAllPods() {
	for _, pod := range b.pods() {
		pod.Spec.NodeName = "node"
		b.Expect(b.Update(b.t.Context(), &pod)).To(Succeed())
	}
}

func TestEachWorkloadGetsAChildAndIsReadyWithItsPods(t *testing.T) {
	children := map[string]string{"Notebook": "a", "InferenceService": "a-predictor", "LLMInferenceService": "a-kserve"}
	for i, described := range api.Workloads {
		t.Run(described.Kind.Kind, func(t *testing.T) {
			b := reconciled(t, Minimal(described, "ns", "a", "profile"))
			b.Expect(api.StatusOf(b.obj).Condition("Ready").Message).To(Equal("0 of 1 pods are ready"))

			child := api.Object(kinds[i].child, "ns", children[described.Kind.Kind])
			b.Expect(b.Get(t.Context(), client.ObjectKeyFromObject(child), child)).To(Succeed())
			b.Expect(child.GetOwnerReferences()).To(ConsistOf(HaveField("Kind", described.Kind.Kind)))
			b.Expect(api.Text(child, "spec", "template", "metadata", "labels", NameLabel)).To(Equal("a"))

			child.Object["status"] = map[string]any{"readyReplicas": int64(1)}
			b.Expect(b.Status().Update(t.Context(), child)).To(Succeed())
			b.pass()
			b.Expect(api.StatusOf(b.obj).Condition("Ready").Status).To(BeEquivalentTo("True"))
		})
	}
}

func TestAStoppedNotebookKeepsItsAccountAndHasNoPods(t *testing.T) {
	obj := Minimal(api.Notebook, "ns", "a", "")
	obj.SetAnnotations(map[string]string{StoppedAnnotation: "", "notebooks.opendatahub.io/inject-auth": "true"})
	b := reconciled(t, obj)
	var set appsv1.StatefulSet
	b.Expect(b.Get(t.Context(), client.ObjectKeyFromObject(obj), &set)).To(Succeed())
	b.Expect(*set.Spec.Replicas).To(BeZero())
	b.Expect(b.Get(t.Context(), client.ObjectKeyFromObject(obj), &corev1.ServiceAccount{})).To(Succeed())
}

func TestAnUnreadablePodIsReportedInTheStatus(t *testing.T) {
	b := reconciled(t, workload(t, "Notebook", "", "template: {spec: {containers: text}}"))
	b.Expect(api.StatusOf(b.obj).Condition("Ready").Reason).To(Equal("InvalidPod"))
}

func TestAnExplanationOutlastsAPassThatChangesNothing(t *testing.T) {
	b := reconciled(t, Minimal(api.Notebook, "ns", "a", ""))
	b.Expect(Explain(t.Context(), b.Client, b.obj, &reports.Reason{Cause: reports.CauseTaint, Text: "why"})).To(Succeed())
	b.pass()
	ready := api.StatusOf(b.obj).Condition("Ready")
	b.Expect(ready).To(And(HaveField("Reason", "Taint"), HaveField("Message", "0 of 1 pods are ready: why")))
}

func TestPodsAreMadeGroupByGroupAndBatchByBatch(t *testing.T) {
	const role = "{replicas: %d, template: {spec: {schedulerName: default-scheduler}}}"
	b := reconciled(t, workload(t, "PyTorchJob", "", fmt.Sprintf("pytorchReplicaSpecs: {Master: "+role+", Worker: "+role+"}", 1, 1<<30)))
	b.pass()
	b.Expect(b.pods()).To(ConsistOf(And(HaveField("Name", "a-master-0"), HaveField("OwnerReferences", HaveLen(1)))))
	for _, want := range []int{1 + batch, 1 + 2*batch} {
		b.placeAllPods()
		b.pass()
		b.pass()
		b.Expect(b.pods()).To(HaveLen(want))
	}
	b.Expect(unstructured.SetNestedField(b.obj.Object, int64(2), "spec", "pytorchReplicaSpecs", "Worker", "replicas")).To(Succeed())
	b.Expect(b.Update(t.Context(), b.obj)).To(Succeed())
	b.pass()
	b.Expect(b.pods()).To(HaveLen(3))
}

func TestARuntimeSuppliesProbesAndVolumes(t *testing.T) {
	g := NewWithT(t)
	container := corev1.Container{
		LivenessProbe:  &corev1.Probe{},
		ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{}}},
		VolumeMounts:   []corev1.VolumeMount{{Name: "declared"}, {Name: "cache"}, {Name: "cache"}},
	}
	spec := corev1.PodSpec{Containers: []corev1.Container{container}, Volumes: []corev1.Volume{{Name: "declared"}}}
	completeFromRuntime(&spec)
	g.Expect(spec.Volumes).To(Equal([]corev1.Volume{{Name: "declared"}, {Name: "cache"}}))
	g.Expect(spec.Containers[0].LivenessProbe.Exec).NotTo(BeNil())
	g.Expect(spec.Containers[0].ReadinessProbe.TCPSocket.Port.IntValue()).To(Equal(8080))
}
