package workloads

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/manifest"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	objects, err := manifest.Objects("test", []byte(strings.ReplaceAll(text, "\t", " ")))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0].Unstructured
}

func workload(t *testing.T, kindName, metadata, spec string) *unstructured.Unstructured {
	t.Helper()
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.Kind == kindName })
	const form = `{apiVersion: %s, kind: %s, metadata: {name: a, namespace: ns, uid: u, %s}, spec: {%s}}`
	return object(t, fmt.Sprintf(form, kinds[i].GroupVersion(), kindName, metadata, spec))
}

// outline gives each group's size, and the limits of its containers.
func outline(plan Plan) string {
	if plan.Problem != nil {
		return plan.Problem.Text
	}
	var groups []string
	for _, group := range plan.Groups {
		text := fmt.Sprintf("%s x%d", group.Name, group.Replicas)
		for _, container := range group.Template.Spec.Containers {
			limits := container.Resources.Limits
			for _, name := range slices.Sorted(maps.Keys(limits)) {
				text += fmt.Sprintf(" %s=%s", name, new(limits[name]))
			}
		}
		groups = append(groups, strings.TrimSpace(text))
	}
	return strings.Join(groups, "; ")
}

const rayGroupsSpec = `headGroupSpec: {}, workerGroupSpecs: [{groupName: Few, replicas: 1, minReplicas: 2},
	{groupName: many, replicas: 9, maxReplicas: 3, numOfHosts: 2}, {groupName: idle, replicas: 5, suspend: true}]`

func TestEveryGroupOfAWorkloadIsCounted(t *testing.T) {
	const (
		queued  = "labels: {kueue.x-k8s.io/queue-name: q}"
		proxied = `annotations: {notebooks.opendatahub.io/inject-auth: "true", notebooks.opendatahub.io/auth-sidecar-cpu-limit: `
		gpus    = "{containers: [{resources: {limits: {gpu: 2}}}]}"
	)
	cases := []struct{ kind, metadata, spec, want string }{
		{"Notebook", "", "", "x1"},
		{"Notebook", "annotations: {kubeflow-resource-stopped: now}", "", "x0"},
		{"Notebook", proxied + `"1"}`, "", "x1 cpu=1 memory=64Mi"},
		{"Notebook", proxied + `lots}`, "", "is not a quantity"},
		{"InferenceService", "", "predictor: {minReplicas: 5}, transformer: {}", "predictor x5; transformer x1"},
		{"InferenceService", "", "predictor: {minReplicas: 0}", "predictor x1"},
		{"InferenceService", "annotations: {serving.kserve.io/autoscalerClass: none}", "predictor: {minReplicas: 0}", "predictor x0"},
		{"InferenceService", `annotations: {serving.kserve.io/stop: "true"}`, "predictor: {model: {runtime: absent}}", "predictor x0"},
		{"LLMInferenceService", "", "replicas: 2, prefill: {replicas: 3}", "kserve x2; kserve-prefill x3"},
		{"LLMInferenceService", "", "replicas: 2, parallelism: {pipeline: 3}, worker: " + gpus, "kserve x2 gpu=2; kserve-worker x4 gpu=2"},
		{"LLMInferenceService", "", "parallelism: {data: 8, dataLocal: 2}, template: " + gpus + ", worker: {}", "gpu=2; kserve-worker x3"},
		{"RayCluster", "", rayGroupsSpec, "head x1; few-worker x2; many-worker x6; idle-worker x0"},
		{"RayCluster", "", "headGroupSpec: {}, suspend: true", "head x0"},
		{"RayCluster", queued, "headGroupSpec: {}, suspend: true", "head x1"},
		{"RayJob", "", "rayClusterSpec: {" + rayGroupsSpec + "}", "head x1; few-worker x2; many-worker x6; idle-worker x0"},
		{"PyTorchJob", "", "pytorchReplicaSpecs: {Worker: {replicas: 3}, Master: {}}", "master x1; worker x3"},
	}
	for _, c := range cases {
		got := outline(PlanOf(workload(t, c.kind, c.metadata, c.spec), nil))
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%s {%s} {%s}: got %q, want %q", c.kind, c.metadata, c.spec, got, c.want)
		}
	}
}

func servingRuntimes(t *testing.T) []unstructured.Unstructured {
	var all []unstructured.Unstructured
	add := func(namespace, name, format, rest string) {
		const form = `{apiVersion: v1, kind: Runtime, metadata: {namespace: "%s", name: %s}, spec: {supportedModelFormats: [{%s}],
			containers: [{name: kserve-container, image: %[2]s, resources: {limits: {cpu: %[4]d, memory: 1Gi}}}], %s}}`
		all = append(all, *object(t, fmt.Sprintf(form, namespace, name, format, len(all)+1, rest)))
	}
	add("ns", "manual", "name: vLLM", "nodeSelector: {a: b, c: d}, tolerations: [{key: theirs}]")
	add("ns", "low", "name: onnx, autoSelect: true, priority: 1", "")
	add("ns", "high", "name: onnx, autoSelect: true, priority: 2", "")
	add("", "shared", "name: onnx, autoSelect: true, priority: 9}, {name: sklearn, autoSelect: true", "")
	add("other", "foreign", "name: vLLM, autoSelect: true", "")
	add("ns", "closed", "name: vLLM, autoSelect: true", "disabled: true")
	add("ns", "spread", "name: vLLM", "workerSpec: {pipelineParallelSize: 2, containers: [{name: worker-container}]}")
	return all
}

func TestAModelGetsItsRuntimeAsUnderKServe(t *testing.T) {
	const vLLM = "model: {modelFormat: {name: vLLM}"
	cases := map[string]string{
		vLLM + ", runtime: manual, resources: {limits: {cpu: 20}}}": "predictor x1 cpu=20 memory=1Gi",
		vLLM + "}":                           "predictor x1",
		"model: {modelFormat: {name: onnx}}": "predictor x1 cpu=3 memory=1Gi",
		"sklearn: {}":                        "predictor x1 cpu=4 memory=1Gi",
		vLLM + ", runtime: foreign}":         "there is no ServingRuntime foreign",
		vLLM + ", runtime: closed}":          "its runtime closed is disabled",
		vLLM + ", runtime: shared}":          "its runtime shared does not support the model format vLLM",
		vLLM + ", runtime: spread}, workerSpec: {tensorParallelSize: 2}": "predictor x1 cpu=7 memory=1Gi nvidia.com/gpu=1; " +
			"predictor-worker x3 nvidia.com/gpu=1",
	}
	for predictor, want := range cases {
		got := outline(PlanOf(workload(t, "InferenceService", "", "predictor: {"+predictor+"}"), servingRuntimes(t)))
		if got != want {
			t.Errorf("%s: got %q, want %q", predictor, got, want)
		}
	}
}

func TestAModelsSelectorAddsToItsRuntimesAndItsTolerationsReplace(t *testing.T) {
	g := NewWithT(t)
	const spec = `predictor: {nodeSelector: {a: own}, tolerations: [{key: own}],
		model: {modelFormat: {name: vLLM}, runtime: manual, storageUri: "pvc://weights/v1"}}`
	pod := PlanOf(workload(t, "InferenceService", "", spec), servingRuntimes(t)).Groups[0].Template.Spec
	g.Expect(pod.NodeSelector).To(Equal(map[string]string{"a": "own", "c": "d"}))
	g.Expect(pod.Tolerations).To(Equal([]corev1.Toleration{{Key: "own"}}))
	g.Expect(pod.Containers).To(ConsistOf(HaveField("Image", "manual")))
	g.Expect(pod.Volumes).To(ConsistOf(HaveField("PersistentVolumeClaim.ClaimName", "weights")))
}

func TestTheGPUsOfAModelThatSpansNodesAreSharedOut(t *testing.T) {
	cases := map[[3]int64]nodeLayout{
		{8, 0, 4}:  {nodes: 2, headGPUs: 4, workerGPUs: 4},
		{10, 0, 4}: {nodes: 3, headGPUs: 2, workerGPUs: 4},
		{4, 4, 2}:  {nodes: 1, headGPUs: 4},
		{4, 2, 0}:  {nodes: 3, headGPUs: 2, workerGPUs: 1},
	}
	for given, want := range cases {
		got := layOutForRay(given[0], given[1], given[2])
		if got != want {
			t.Errorf("%v: got %+v, want %+v", given, got, want)
		}
	}
}

func TestEveryPodCarriesKueuesLabels(t *testing.T) {
	const spec = "predictor: {}, transformer: {}, prefill: {}, pytorchReplicaSpecs: {Master: {}}, headGroupSpec: {}, " +
		"rayClusterSpec: {headGroupSpec: {}}"
	for _, k := range kinds {
		groups := PlanOf(workload(t, k.Kind, "labels: {kueue.x-k8s.io/priority-class: high}", spec), nil).Groups
		NewWithT(t).Expect(groups).To(HaveEach(HaveField("Template.Labels", HaveKeyWithValue("kueue.x-k8s.io/priority-class", "high"))))
	}
}
