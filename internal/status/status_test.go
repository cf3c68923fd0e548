package status

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/workloads"
)

func TestComponentsAreReadyOnlyByAConditionForTheLatestChange(t *testing.T) {
	g := NewWithT(t)
	dsc := &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal([]byte(`
kind: DataScienceCluster
metadata: {name: mine, generation: 2}
spec:
  components:
    aipipelines: {managementState: Managed}
    dashboard: {managementState: Removed}
    kueue: {managementState: Unmanaged}
    ray: {managementState: Managed}
status:
  observedGeneration: 2
  conditions:
  - {type: Ready, status: "False", reason: NotReady, message: not kueue}
  - {type: AIPipelinesReady, status: "True"}
  - {type: KueueReady, status: "False", reason: Error}
`), dsc)).To(Succeed())
	g.Expect(describePlatform(dsc)).To(Equal(Platform{
		Name:      "mine",
		Readiness: Readiness{Why: "NotReady: not kueue"},
		Components: []Component{
			{"aipipelines", "Managed", Readiness{Ready: true}},
			{"kueue", "Unmanaged", Readiness{Why: "Error"}},
			{"ray", "Managed", Readiness{Why: "the operator reports nothing about it"}},
		},
	}))
	dsc.SetGeneration(3)
	g.Expect(describePlatform(dsc).Components[0].Why).To(ContainSubstring("has not answered"))
}

func TestTheReleaseIsTheOneThatIsInstalledNow(t *testing.T) {
	g := NewWithT(t)
	server := fake.NewClientBuilder().WithScheme(runtime.NewScheme())
	server.WithIndex(api.Object(api.ClusterServiceVersion, "", ""), "metadata.name", indexByName)
	before := openshift.Installation(api.ODH, "3.3.0", nil)
	after := openshift.Installation(api.ODH, "3.4.0", nil)
	c := server.WithObjects(before[0], after[0], after[1]).Build()
	g.Expect(InstalledRelease(t.Context(), c, api.ODH)).To(Equal("3.4.0"))
	g.Expect(InstalledRelease(t.Context(), c, api.RHOAI)).To(BeEmpty())
}

func indexByName(obj client.Object) []string { return []string{obj.GetName()} }

func TestAPodIsNamedAfterItsWorkload(t *testing.T) {
	ownedBy := func(kind, name string) []metav1.OwnerReference {
		return []metav1.OwnerReference{{Kind: kind, Name: name, Controller: new(true)}}
	}
	for want, pod := range map[string]metav1.ObjectMeta{
		"Pod ns/p":          {},
		"Job ns/train":      {OwnerReferences: ownedBy("Job", "train")},
		"ReplicaSet ns/a-b": {OwnerReferences: ownedBy("ReplicaSet", "a-b")},
		"Deployment ns/a":   {OwnerReferences: ownedBy("ReplicaSet", "a-b"), Labels: map[string]string{"pod-template-hash": "b"}},
		"Notebook ns/lab":   {Labels: map[string]string{workloads.KindLabel: "Notebook", workloads.NameLabel: "lab"}},
	} {
		pod.Namespace = "ns"
		pod.Name = "p"
		NewWithT(t).Expect(workloadOf(pod).String()).To(Equal(want))
	}
}

func TestTheTextSaysWhatBecameOfTheLatestEvictedWorkloads(t *testing.T) {
	g := NewWithT(t)
	ref := func(kind, name string) reports.Ref { return reports.Ref{Kind: kind, Namespace: "ns", Name: name} }
	room := &reports.Capacity{Workloads: []reports.Workload{
		{Ref: ref("Notebook", "waiting"), Wanted: 1, Reason: &reports.Reason{}},
		{Ref: ref("Notebook", "short"), Wanted: 2, Running: 1, Reason: &reports.Reason{}},
		{Ref: ref("Notebook", "moved"), Wanted: 1, Running: 1, Places: []reports.Place{{Node: "b", Pods: 1}}},
	}}
	troubles := Troubles{Evictions: make([]Eviction, evictionsShown), EvictionsInAll: 100}
	for _, workload := range []reports.Ref{room.Workloads[0].Ref, room.Workloads[1].Ref, room.Workloads[2].Ref, ref("Pod", "bare")} {
		const message = "a\x1b (UID: 1, JobUID: 2)\nb; preemptor path: /q"
		troubles.Evictions = append(troubles.Evictions, Eviction{PlacedPod: PlacedPod{Workload: workload}, Message: message})
	}
	var text strings.Builder
	g.Expect(troubles.WriteText(&text, room)).To(Succeed())
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	g.Expect(lines[1+evictionsShown-4:]).To(HaveExactElements(
		MatchRegexp(`ns/waiting .* waits +a\x{FFFD} b$`),
		MatchRegexp(`ns/short .* runs 1 of 2 `),
		MatchRegexp(`ns/moved .* runs on b `),
		MatchRegexp(`ns/bare .* gone `),
		Equal("Earlier evictions that are not shown: 80"),
	))
}
