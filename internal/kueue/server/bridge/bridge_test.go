package bridge

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	podconstants "sigs.k8s.io/kueue/pkg/controller/jobs/pod/constants"
	"sigs.k8s.io/kueue/pkg/workload"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	obj := &unstructured.Unstructured{}
	NewWithT(t).Expect(obj.UnmarshalJSON(data)).To(Succeed())
	return obj
}

func describe(t *testing.T, kind, content string) *job {
	t.Helper()
	o, _ := ownerOfKind(kind)
	obj := parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, %s}", o.kind.GroupVersion(), kind, content))
	j := &job{owner: o, name: o.jobName(obj), object: obj}
	NewWithT(t).Expect(o.describe(obj, j)).To(Succeed())
	return j
}

func TestWhatEachKindAsksFor(t *testing.T) {
	const ray = "{workerGroupSpecs: [{groupName: GPUs, replicas: 2, numOfHosts: 3}, {groupName: spare}]}"
	for _, row := range []struct{ kind, content, want string }{
		{"StatefulSet", "spec: {}", "main=1"},
		{"StatefulSet", "spec: {replicas: 0}", ""},
		{"Job", "spec: {parallelism: 5, completions: 3}", "main=3"},
		{"Job", "spec: {parallelism: 3, completions: 10}, status: {succeeded: 7}", "main=3"},
		{"Job", "spec: {parallelism: 3, completions: 10}, status: {succeeded: 9}", "main=3 spare=2"},
		{"Job", "spec: {}, status: {conditions: [{type: Failed, status: 'True'}]}", "main=1 succeeded=false"},
		{"Job", "spec: {}, status: {conditions: [{type: Complete, status: 'False'}]}", "main=1"},
		{"RayCluster", "spec: " + ray, "head=1 gpus=6 spare=0"},
		{"RayJob", "spec: {rayClusterSpec: {}}", "head=1 submitter=1"},
		{"RayJob", "spec: {clusterSelector: {a: b}}", ""},
		{"RayJob", "spec: {rayClusterSpec: {}, submissionMode: HTTPMode}, status: {jobDeploymentStatus: Complete, jobStatus: SUCCEEDED}",
			"head=1 succeeded=true"},
		{"PyTorchJob", "spec: {pytorchReplicaSpecs: {Worker: {replicas: 4}, Master: {}}}", "master=1 worker=4"},
	} {
		j := describe(t, row.kind, row.content)
		var got []string
		for _, set := range j.podSets {
			got = append(got, fmt.Sprintf("%s=%d", set.Name, set.Count))
		}
		for _, pods := range j.reclaimable {
			got = append(got, fmt.Sprint("spare=", pods.Count))
		}
		if j.outcome != nil {
			got = append(got, fmt.Sprint("succeeded=", j.outcome.succeeded))
		}
		NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(row.want), "%+v", row)
	}
}

func TestAJobQueuesAgainOnlyIfItAsksForSomethingElse(t *testing.T) {
	const form = "metadata: {name: lab, uid: %s}, " +
		"spec: {replicas: %d, template: {spec: {containers: [{image: %s, resources: {limits: {cpu: %d}}}]}}}"
	shape := func(uid string, replicas int, image string, cpus int) string {
		return describe(t, "StatefulSet", fmt.Sprintf(form, uid, replicas, image, cpus)).shape()
	}
	g := NewWithT(t)
	first := shape("a", 1, "old", 1)
	g.Expect(shape("a", 1, "new", 1)).To(Equal(first))
	g.Expect([]string{shape("b", 1, "old", 1), shape("a", 2, "old", 1), shape("a", 1, "old", 2)}).NotTo(ContainElement(first))
}

func TestAWorkloadsNameIsValidHoweverLongItsJobsIs(t *testing.T) {
	for length := 225; length < 250; length++ {
		name := strings.Repeat("a", length) + ".b.c"
		j := describe(t, "StatefulSet", "metadata: {name: "+name+"}")
		NewWithT(t).Expect(validation.IsDNS1123Subdomain(j.workloadName())).To(BeEmpty())
	}
}

func TestOnlyAsManyPodsStartAsWereAdmitted(t *testing.T) {
	gated := corev1.PodSpec{SchedulingGates: []corev1.PodSchedulingGate{{Name: podconstants.SchedulingGateName}}}
	j := describe(t, "Job", "spec: {parallelism: 4}")
	j.pods = []corev1.Pod{
		{ObjectMeta: metav1.ObjectMeta{Name: "runs"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "done"}, Status: corev1.PodStatus{Phase: corev1.PodSucceeded}},
		{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: gated},
		{ObjectMeta: metav1.ObjectMeta{Name: "b"}, Spec: gated},
	}
	for admitted, want := range map[int32]string{0: "", 1: "", 2: "a", 4: "ab"} {
		got := ""
		for _, pod := range podsToStart(j, v1beta2.PodSetAssignment{Name: v1beta2.DefaultPodSetName, Count: &admitted}) {
			got += pod.Name
		}
		NewWithT(t).Expect(got).To(Equal(want), "%d admitted", admitted)
	}
}

const (
	queued       = "labels: {kueue.x-k8s.io/queue-name: team}"
	defaultQueue = "{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {namespace: ns, name: default}}"
)

func ownedBy(apiVersion, kind string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: parent, uid: u, controller: true}]", apiVersion, kind)
}

func parent(apiVersion, kind, metadata string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: ns, name: parent, %s}}", apiVersion, kind, metadata)
}

func configured(config string) string {
	return "{apiVersion: kueue.openshift.io/v1, kind: Kueue, metadata: {name: cluster}, spec: {config: " + config + "}}"
}

func bridgeWith(t *testing.T, objects []string) *bridge {
	t.Helper()
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1beta2.AddToScheme)
	NewWithT(t).Expect(kinds.AddToScheme(scheme)).To(Succeed())
	cluster := fake.NewClientBuilder().WithScheme(scheme)
	for _, text := range objects {
		cluster.WithObjects(parse(t, text))
	}
	c := cluster.Build()
	return &bridge{client: c, live: c}
}

func TestWhichJobANewPodJoins(t *testing.T) {
	onlySets := configured("{integrations: {frameworks: [StatefulSet]}}")
	const inGroup = "labels: {kueue.x-k8s.io/queue-name: team, kueue.x-k8s.io/pod-group-name: g}"
	for _, row := range []struct {
		metadata string
		cluster  []string
		want     string
	}{
		{"name: p", nil, ""},
		{"annotations: {odhsim.io/queued-as: Job/other}", nil, ""},
		{queued, nil, "Pod"},
		{"name: p", []string{defaultQueue}, "Pod"},
		{"name: p", []string{configured("{workloadManagement: {labelPolicy: None}}")}, "Pod"},
		{queued, []string{onlySets, defaultQueue}, ""},
		{inGroup + ", annotations: {kueue.x-k8s.io/pod-group-total-count: '2'}", nil, "PodGroup"},
		{inGroup, nil, "refused"},
		{ownedBy("apps/v1", "StatefulSet"), []string{onlySets, parent("apps/v1", "StatefulSet", queued)}, "StatefulSet/parent"},
		{ownedBy("apps/v1", "StatefulSet"), []string{parent("apps/v1", "StatefulSet", "uid: u")}, ""},
		{ownedBy("batch/v1", "Job"), []string{onlySets, parent("batch/v1", "Job", queued)}, ""},
		{ownedBy("batch/v1", "Job"), []string{
			parent("batch/v1", "Job", queued+", "+ownedBy("apps/v1", "StatefulSet")),
			parent("apps/v1", "StatefulSet", queued),
		}, "StatefulSet/parent"},
		{ownedBy("batch/v1", "Job"), []string{parent("batch/v1", "Job", ownedBy("batch/v1", "Job"))}, ""},
	} {
		g := NewWithT(t)
		var pod corev1.Pod
		g.Expect(yaml.Unmarshal([]byte("metadata: {namespace: ns, "+row.metadata+"}"), &pod)).To(Succeed())
		err := podWebhook{bridgeWith(t, row.cluster)}.Default(t.Context(), &pod)
		if row.want == "refused" {
			g.Expect(err).To(MatchError(ContainSubstring("pod-group-total-count")))
			continue
		}
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(pod.Annotations[jobAnnotation]).To(Equal(row.want), "%+v", row)
		g.Expect(isGated(&pod)).To(Equal(row.want != ""), "%+v", row)
	}
}

func TestADeploymentsOwnQueueCountsForItsPods(t *testing.T) {
	for metadata, want := range map[string]string{queued: "team", "uid: u": "default"} {
		g := NewWithT(t)
		deployment := parse(t, parent("apps/v1", "Deployment", metadata))
		g.Expect(bridgeWith(t, []string{defaultQueue}).prepareOwner(t.Context(), deployment)).To(Succeed())
		g.Expect(api.Text(deployment, "spec", "template", "metadata", "labels", api.QueueLabel)).To(Equal(want))
	}
}

func TestAGroupKeepsAFailedPodUntilItIsReplaced(t *testing.T) {
	const form = "{apiVersion: v1, kind: Pod, status: {phase: %s}, metadata: {namespace: ns, name: pod-%d, " +
		"finalizers: [kueue.x-k8s.io/managed], annotations: {kueue.x-k8s.io/pod-group-total-count: '2'}}}"
	for _, row := range []struct {
		phases      string
		hasWorkload bool
		keptPhases  string
	}{
		{"Running Failed", true, "Running Failed"},
		{"Running Failed Pending", true, "Running Pending"},
		{"Pending Failed", false, "Pending"},
		{"Succeeded Running", true, "Succeeded Running"},
		{"Succeeded Succeeded", true, ""},
	} {
		g := NewWithT(t)
		var objects []string
		for i, phase := range strings.Fields(row.phases) {
			objects = append(objects, fmt.Sprintf(form, phase, i))
		}
		b := bridgeWith(t, objects)
		var pods corev1.PodList
		g.Expect(b.client.List(t.Context(), &pods)).To(Succeed())
		j := &job{pods: pods.Items}
		describePodGroup(j)
		var wl *v1beta2.Workload
		if row.hasWorkload {
			wl = &v1beta2.Workload{}
		}
		g.Expect(b.removeFinalizers(t.Context(), j, wl)).To(Succeed())
		g.Expect(b.client.List(t.Context(), &pods)).To(Succeed())
		var kept []string
		for _, pod := range pods.Items {
			if len(pod.Finalizers) > 0 {
				kept = append(kept, string(pod.Status.Phase))
			}
		}
		g.Expect(strings.Join(kept, " ")).To(Equal(row.keptPhases), "%+v", row)
	}
}

func TestAGroupThatLacksPodsIsNotAdmissible(t *testing.T) {
	g := NewWithT(t)
	whole := &job{podSets: make([]v1beta2.PodSet, 1)}
	wl := &v1beta2.Workload{}
	wl.Status.Conditions = []metav1.Condition{{Type: v1beta2.WorkloadEvicted, Status: metav1.ConditionTrue, Reason: "Preempted"}}

	waiting := replacementCondition(&job{}, wl)
	g.Expect(waiting.Reason).To(Equal("Preempted"))
	meta.SetStatusCondition(&wl.Status.Conditions, waiting)
	g.Expect(workload.IsAdmissible(wl)).To(BeFalse())

	meta.SetStatusCondition(&wl.Status.Conditions, replacementCondition(whole, wl))
	g.Expect(workload.IsAdmissible(wl)).To(BeTrue())
}

func TestPodsThatRanMustRecover(t *testing.T) {
	var condition *metav1.Condition
	var reasons []string
	for _, areReady := range []bool{false, false, true, true, false, false, true, true} {
		condition = new(podsReadyCondition(condition, areReady))
		reasons = append(reasons, condition.Reason)
	}
	const want = "WaitForStart WaitForStart Started Started WaitForRecovery WaitForRecovery Recovered Recovered"
	NewWithT(t).Expect(strings.Join(reasons, " ")).To(Equal(want))
}
