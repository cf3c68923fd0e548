package faults

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/odhsim/odhsim/internal/fleet"
)

func TestAMistakenFaultIsRefusedWithoutACluster(t *testing.T) {
	for complaint, fault := range map[string]Fault{
		`there is no fault "explode"`:          {Name: "explode", Subject: "a"},
		"the NODE of drain is empty":           {Name: Drain},
		"the KERNEL of boot-kernel is empty":   {Name: BootKernel, Subject: "a"},
		"choose from fail-to-pull, crash, run": {Name: Image, Subject: "a", Value: "succeed"},
		"f:2: a count of -1":                   {Name: AddNodes, Subject: "f", Fleet: []byte("version: 1\npools: [{name: a, count: -1}]")},
	} {
		NewWithT(t).Expect(fault.Check()).To(MatchError(ContainSubstring(complaint)))
	}
}

func TestAScenariosFaultMayCostOtherPodsOnlyARestart(t *testing.T) {
	type pod struct {
		namespace, owner, node string
		gpus                   int64
	}
	bare := pod{namespace: "user", node: "gpu-0"}
	for name, row := range map[string]struct {
		pod     pod
		fault   Fault
		harmful bool
	}{
		"draining a bare pod":             {bare, Fault{Name: Drain, Subject: "gpu-0"}, true},
		"removing its pool":               {bare, Fault{Name: RemoveNode, Subject: "gpu"}, true},
		"draining another node":           {bare, Fault{Name: Drain, Subject: "gpu-1"}, false},
		"losing its GPU":                  {bare, Fault{Name: LoseGPU, Subject: "gpu-0"}, false},
		"crashing it":                     {bare, Fault{Name: Pod, Subject: "user/p", Value: "crash"}, false},
		"ending it":                       {bare, Fault{Name: Pod, Subject: "user/p", Value: "fail"}, true},
		"ending another":                  {bare, Fault{Name: Pod, Subject: "own/p", Value: "fail"}, false},
		"adding nodes beside it":          {bare, Fault{Name: AddNodes}, false},
		"replacing its node":              {bare, Fault{Name: ReplaceNodes}, true},
		"adding nodes while it waits":     {pod{namespace: "user"}, Fault{Name: AddNodes}, true},
		"draining the scenario's own":     {pod{namespace: "own", node: "gpu-0"}, Fault{Name: Drain, Subject: "gpu"}, false},
		"draining a Job's":                {pod{"user", "Job", "gpu-0", 0}, Fault{Name: Drain, Subject: "gpu"}, true},
		"draining a StatefulSet's":        {pod{"user", "StatefulSet", "gpu-0", 1}, Fault{Name: Drain, Subject: "gpu"}, false},
		"replacing under one with GPUs":   {pod{"user", "StatefulSet", "gpu-0", 1}, Fault{Name: ReplaceNodes}, true},
		"replacing under one with no GPU": {pod{"user", "ReplicaSet", "gpu-0", 0}, Fault{Name: ReplaceNodes}, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			stored := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: row.pod.namespace, Name: "p"}}
			stored.Spec.NodeName = row.pod.node
			if row.pod.owner != "" {
				stored.OwnerReferences = []metav1.OwnerReference{{Kind: row.pod.owner, Controller: new(true)}}
			}
			if row.pod.gpus > 0 {
				limits := corev1.ResourceList{"nvidia.com/gpu": *resource.NewQuantity(row.pod.gpus, resource.DecimalSI)}
				stored.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: limits}}}
			}
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "gpu-0", Labels: map[string]string{fleet.PoolLabel: "gpu"}}}
			scheme := runtime.NewScheme()
			g.Expect(corev1.AddToScheme(scheme)).To(Succeed())
			server := fake.NewClientBuilder().WithScheme(scheme).WithObjects(stored, node).Build()

			err := CheckHarmless(t.Context(), server, row.fault, "own")
			if row.harmful {
				g.Expect(err).To(And(BeAssignableToTypeOf(Harm("")), MatchError(ContainSubstring("your pod user/p"))))
			} else {
				g.Expect(err).NotTo(HaveOccurred())
			}
		})
	}
}
