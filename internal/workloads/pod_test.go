package workloads_test

import (
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/workloads"
)

func TestEveryFormOfPredictorGivesItsPodTheServer(t *testing.T) {
	for _, form := range []string{"model", "sklearn", "huggingface", "triton"} {
		objects, err := manifest.Objects("f", []byte(`
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
spec:
  predictor:
    containers: [{name: sidecar}]
    `+form+`: {resources: {limits: {cpu: 8}}, readinessProbe: {httpGet: {path: /}}}`))
		if err != nil {
			t.Fatal(err)
		}
		pod, err := workloads.Pod(objects[0].Unstructured)
		if err != nil || len(pod.Spec.Containers) != 2 {
			t.Fatalf("%s: got %v, %v", form, pod, err)
		}
		server := pod.Spec.Containers[0]
		if server.Resources.Limits.Cpu().Value() != 8 || server.Image == "" || server.ReadinessProbe.HTTPGet.Port.IntValue() == 0 {
			t.Errorf("%s: got %v", form, server)
		}
	}
}
