package workloads

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/odhsim/odhsim/internal/api"
)

// reconciled stores a workload in a fake client, and runs one pass over it.
func reconciled(t *testing.T, r runner, obj *unstructured.Unstructured) client.Client {
	t.Helper()
	c := fake.NewClientBuilder().WithObjects(obj).WithStatusSubresource(obj).Build()
	NewWithT(t).Expect(r.reconcile(t.Context(), c, obj)).To(Succeed())
	return c
}

func TestEachWorkloadGetsAChildAndIsReadyWithItsPods(t *testing.T) {
	children := map[string]string{"Notebook": "a", "InferenceService": "a-predictor", "LLMInferenceService": "a-kserve"}
	for _, r := range runners {
		t.Run(r.Kind.Kind, func(t *testing.T) {
			g := NewWithT(t)
			obj := Minimal(r.Workload, "ns", "a", "profile")
			c := reconciled(t, r, obj)
			g.Expect(api.StatusOf(obj).Condition("Ready").Message).To(Equal("0 of 1 pods are ready"))

			child := api.Object(r.child, "ns", children[r.Kind.Kind])
			g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(child), child)).To(Succeed())
			g.Expect(child.GetOwnerReferences()).To(ConsistOf(HaveField("Kind", r.Kind.Kind)))
			g.Expect(api.Text(child, "spec", "template", "metadata", "labels", NameLabel)).To(Equal("a"))

			child.Object["status"] = map[string]any{"readyReplicas": int64(1)}
			g.Expect(c.Status().Update(t.Context(), child)).To(Succeed())
			g.Expect(r.reconcile(t.Context(), c, obj)).To(Succeed())
			g.Expect(api.StatusOf(obj).Condition("Ready").Status).To(BeEquivalentTo("True"))
		})
	}
}

func TestAStoppedNotebookKeepsItsAccountAndHasNoPods(t *testing.T) {
	g := NewWithT(t)
	obj := Minimal(api.Notebook, "ns", "a", "")
	obj.SetAnnotations(map[string]string{StoppedAnnotation: "", "notebooks.opendatahub.io/inject-auth": "true"})
	c := reconciled(t, runners[0], obj)
	var set appsv1.StatefulSet
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(obj), &set)).To(Succeed())
	g.Expect(*set.Spec.Replicas).To(BeZero())
	g.Expect(c.Get(t.Context(), client.ObjectKeyFromObject(obj), &corev1.ServiceAccount{})).To(Succeed())
}

func TestAnUnreadablePodIsReportedInTheStatus(t *testing.T) {
	g := NewWithT(t)
	obj := Minimal(api.Notebook, "ns", "a", "")
	g.Expect(unstructured.SetNestedField(obj.Object, "text", api.Notebook.Path("containers")...)).To(Succeed())
	reconciled(t, runners[0], obj)
	g.Expect(api.StatusOf(obj).Condition("Ready").Reason).To(Equal("InvalidPod"))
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
