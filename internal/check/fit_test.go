package check

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func decoded[T any](text string) *T {
	value := new(T)
	return must(value, yaml.UnmarshalStrict([]byte(text), value))
}

func TestWhetherAnEmptyNodeWouldTakeAPod(t *testing.T) {
	node := decoded[corev1.Node](`{metadata: {labels: {zone: a}}, spec: {taints: [{key: gpu, effect: NoSchedule}]},
  status: {allocatable: {cpu: 4}}}`)
	const tolerant = "tolerations: [{key: gpu, operator: Exists}]"
	for spec, fits := range map[string]bool{
		"":                                     false,
		tolerant:                               true,
		tolerant + ", nodeSelector: {zone: b}": false,
		tolerant + ", containers: [{resources: {requests: {cpu: 4}}}]":         true,
		tolerant + ", containers: [{resources: {requests: {cpu: 5}}}]":         false,
		tolerant + ", containers: [{resources: {requests: {amd.com/gpu: 1}}}]": false,
	} {
		if fitsWhenEmpty(decoded[corev1.Pod]("spec: {"+spec+"}"), node) != fits {
			t.Errorf("%s: fits is not %v", spec, fits)
		}
	}
}

func TestAModelsOwnResourcesWinOverItsRuntimes(t *testing.T) {
	own := decoded[corev1.PodSpec]("containers: [{name: a, resources: {requests: {cpu: 8}}}]")
	const given = "containers: [{name: a, resources: {limits: {cpu: 2, memory: 1Gi}}}]"
	runtime := parsed(object("serving.kserve.io/v1alpha1", "ServingRuntime", "name: r", given))[0]
	got := withRuntime(*own, runtime).Containers[0].Resources
	if got.Requests.Cpu().String() != "8" || !got.Limits.Cpu().IsZero() || got.Limits.Memory().String() != "1Gi" {
		t.Errorf("got %v", got)
	}
}
