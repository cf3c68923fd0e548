package webhook

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

const injectionPath = "/mutate-hardware-profile"

func clusterWithProfiles(t *testing.T) enginetest.Cluster {
	t.Helper()
	return enginetest.New(t,
		enginetest.Object(api.HardwareProfile, "ns", "small", `spec: {
			identifiers: [{identifier: cpu, defaultCount: 2, maxCount: 4}],
			scheduling: {node: {nodeSelector: {pool: small}, tolerations: [{key: small}]}}}`),
		enginetest.Object(api.HardwareProfile, "ns", "gpu", `spec: {
			identifiers: [{identifier: cpu, defaultCount: 8, maxCount: 16}, {identifier: nvidia.com/gpu, defaultCount: 1, maxCount: 4}],
			scheduling: {kueue: {localQueueName: gpus}}}`))
}

func notebookWith(profile, podSpec string) *unstructured.Unstructured {
	notebook := enginetest.Object(api.Notebook.Kind, "ns", "nb", "spec: {template: {spec: "+podSpec+"}}")
	notebook.SetAnnotations(map[string]string{api.ProfileAnnotation: profile})
	return notebook
}

func podOf(t *testing.T, notebook *unstructured.Unstructured) corev1.PodSpec {
	t.Helper()
	fields, _, _ := unstructured.NestedMap(notebook.Object, api.Notebook.PodPath...)
	var pod corev1.PodSpec
	enginetest.Must(t, api.Reshape(fields, &pod))
	return pod
}

func TestInjectionKeepsOwnValuesIsValidAndIsIdempotent(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	cluster := clusterWithProfiles(t)
	for range 40 {
		list := []string{"requests", "limits"}[random.IntN(2)]
		own := fmt.Sprintf("{%s: {cpu: '%d'}}", list, 1+random.IntN(32))
		notebook := notebookWith("gpu", "{containers: [{name: nb, resources: "+own+"}]}")
		admit(t, cluster, injectionPath, nil, notebook)
		expectFields(t, notebook, "spec: {template: {spec: {containers: [{resources: "+own+"}]}}}")
		got := podOf(t, notebook).Containers[0].Resources
		const gpu = "nvidia.com/gpu"
		if got.Requests.Cpu().Cmp(*got.Limits.Cpu()) > 0 || got.Requests.Name(gpu, "").Value() != 1 ||
			got.Limits.Name(gpu, "").Value() != 1 {
			t.Errorf("%s became %s", own, api.JSON(got))
		}
		again := admit(t, cluster, injectionPath, notebook, notebook)
		if again.Patch != nil {
			t.Errorf("a second injection changes %s", again.Patch)
		}
	}
}

func TestInjectionDefects(t *testing.T) {
	cluster := clusterWithProfiles(t)
	for _, on := range [][]defects.ID{nil, {defects.SidecarsInjected, defects.InvalidInjection}} {
		cluster.TurnOn(on...)
		notebook := notebookWith("gpu", "{containers: [{name: proxy}, {name: nb}]}")
		admit(t, cluster, injectionPath, nil, notebook)
		containers := podOf(t, notebook).Containers
		sidecarInjected := len(containers[0].Resources.Requests) > 0
		invalid := containers[1].Resources.Limits.Name("nvidia.com/gpu", "").Value() != 1
		if sidecarInjected != (on != nil) || invalid != (on != nil) {
			t.Errorf("with defects %v: %s", on, api.JSON(containers))
		}
	}
}

func TestChangingTheProfile(t *testing.T) {
	cases := []struct {
		profile            string
		defect             defects.ID
		cpu                int64
		keepsOwnScheduling bool
	}{
		{"gpu", "", 8, true},
		{"gpu", defects.SwitchKeepsResources, 2, false},
		{"", "", 2, true},
	}
	for _, test := range cases {
		cluster := clusterWithProfiles(t)
		cluster.TurnOn(test.defect)
		old := notebookWith("small", "{containers: [{name: nb}], nodeSelector: {zone: a, pool: mine}, tolerations: [{key: mine}]}")
		response := admit(t, cluster, injectionPath, nil, old)
		if len(response.Warnings) != 1 || !strings.HasPrefix(response.Warnings[0], "nodeSelector key 'pool' has value 'mine'") {
			t.Errorf("the warnings are %q", response.Warnings)
		}
		expectFields(t, old, "spec: {template: {spec: {nodeSelector: {pool: small}, tolerations: [{key: small}, {key: mine}]}}}")

		notebook := old.DeepCopy()
		notebook.SetAnnotations(map[string]string{api.ProfileAnnotation: test.profile})
		admit(t, cluster, injectionPath, old, notebook)
		pod := podOf(t, notebook)
		if pod.Containers[0].Resources.Requests.Cpu().Value() != test.cpu || pod.NodeSelector["pool"] != "" {
			t.Errorf("%+v: got %s", test, api.JSON(pod))
		}
		keptOwn := pod.NodeSelector["zone"] == "a" && len(pod.Tolerations) == 1
		if keptOwn != test.keepsOwnScheduling {
			t.Errorf("%+v: got %s", test, api.JSON(pod))
		}
	}
}

func TestAMissingProfileIsRefused(t *testing.T) {
	response := admit(t, clusterWithProfiles(t), injectionPath, nil, notebookWith("gone", "{}"))
	if response.Allowed || response.Result.Message != "hardware profile 'gone' not found in namespace 'ns'" {
		t.Errorf("got %s", api.JSON(response))
	}
}
