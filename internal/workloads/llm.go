package workloads

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
)

// An llmStage is the main part of an LLMInferenceService, or its prefill.
type llmStage struct {
	Replicas    *int64            `json:"replicas"`
	Labels      map[string]string `json:"labels"`
	Template    *corev1.PodSpec   `json:"template"`
	Worker      *corev1.PodSpec   `json:"worker"`
	Parallelism struct {
		Data      int64 `json:"data"`
		DataLocal int64 `json:"dataLocal"`
		Pipeline  int64 `json:"pipeline"`
	} `json:"parallelism"`
}

func planLLM(obj *unstructured.Unstructured, _ []unstructured.Unstructured) (Plan, error) {
	var spec struct {
		llmStage
		Prefill *llmStage `json:"prefill"`
	}
	err := api.Reshape(obj.Object["spec"], &spec)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Groups: spec.groups("kserve"), stopped: isStoppedModel(obj)}
	if spec.Prefill != nil {
		plan.Groups = append(plan.Groups, spec.Prefill.groups("kserve-prefill")...)
	}
	for i := range plan.Groups {
		mountModel(&plan.Groups[i].Template.Spec, api.Text(obj, "spec", "model", "uri"))
		completeFromRuntime(&plan.Groups[i].Template.Spec)
	}
	return plan, nil
}

// groups returns a stage's leaders and, if it spans nodes, their workers. A leader with no template is like a worker.
func (s llmStage) groups(name string) []Group {
	leaders := Group{Name: name, Replicas: orDefault(s.Replicas, 1)}
	leaders.Template.Labels = s.Labels
	leaders.Template.Spec = *cmp.Or(s.Template, s.Worker, &corev1.PodSpec{}).DeepCopy()
	if s.Worker == nil {
		return []Group{leaders}
	}
	workers := Group{Name: name + "-worker", Replicas: product(leaders.Replicas, s.podsPerReplica()-1)}
	workers.Template.Labels = s.Labels
	workers.Template.Spec = *s.Worker.DeepCopy()
	return []Group{leaders, workers}
}

func (s llmStage) podsPerReplica() int64 {
	parallelism := s.Parallelism
	if parallelism.Data > 0 || parallelism.DataLocal > 0 {
		return max(1, parallelism.Data/max(1, parallelism.DataLocal))
	}
	return max(1, parallelism.Pipeline)
}
