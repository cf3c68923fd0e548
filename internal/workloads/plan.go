// Package workloads stands in for the controllers of notebooks, served models, Ray and PyTorch: it turns their objects into pods.
package workloads

import (
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

// Labels on every pod of a workload.
const (
	NameLabel  = "odhsim.io/workload"
	KindLabel  = "odhsim.io/workload-kind"
	GroupLabel = "odhsim.io/workload-group"
)

// StoppedAnnotation takes the pods of a workload away.
const StoppedAnnotation = "kubeflow-resource-stopped"

const kueuePrefix = "kueue.x-k8s.io/"

// A kind describes how one kind of workload gets its pods.
type kind struct {
	schema.GroupVersionKind
	// child is the kind that runs each group's pods. It is Pod if the real controller makes them itself.
	child schema.GroupVersionKind
	// passesAllLabels is set if the pods get every label of the workload, and not only Kueue's.
	passesAllLabels bool
	plan            func(obj *unstructured.Unstructured, runtimes []unstructured.Unstructured) (Plan, error)
}

var kinds = []kind{
	{GroupVersionKind: api.Notebook.Kind, child: api.Kind("apps/v1", "StatefulSet"), passesAllLabels: true, plan: planNotebook},
	{GroupVersionKind: api.InferenceService.Kind, child: api.Deployment, passesAllLabels: true, plan: planInferenceService},
	{GroupVersionKind: api.LLMInferenceService.Kind, child: api.Deployment, plan: planLLM},
	{GroupVersionKind: api.Kind("ray.io/v1", "RayCluster"), child: api.Pod, plan: planRayCluster},
	{GroupVersionKind: api.Kind("ray.io/v1", "RayJob"), child: api.Pod, plan: planRayJob},
	{GroupVersionKind: api.Kind("kubeflow.org/v1", "PyTorchJob"), child: api.Pod, plan: planPyTorchJob},
}

// Kinds lists the kinds that get pods.
func Kinds() []schema.GroupVersionKind {
	var all []schema.GroupVersionKind
	for _, k := range kinds {
		all = append(all, k.GroupVersionKind)
	}
	return all
}

// A Plan is all the pods that a workload asks for.
type Plan struct {
	Groups []Group
	// Problem says why none of them can be made, or is nil.
	Problem *reports.Reason
	stopped bool
}

// A Group is some like pods of a workload.
type Group struct {
	// Name follows the workload's in the names of the pods. That of a Notebook's one group is empty.
	Name     string
	Replicas int64
	Template corev1.PodTemplateSpec
}

func (g *Group) addLabels(labels map[string]string) {
	g.Template.Labels = union(g.Template.Labels, labels)
}

// Wanted counts the pods of all groups. A workload that cannot be read is taken to want one.
func (p Plan) Wanted() int64 {
	if len(p.Groups) == 0 && p.Problem != nil {
		return 1
	}
	var wanted int64
	for _, group := range p.Groups {
		wanted += group.Replicas
	}
	return wanted
}

// PlanOf works out the pods of a workload, by the rules of its real controller. runtimes are the cluster's ServingRuntimes
// and ClusterServingRuntimes. An object of another kind has no pods.
func PlanOf(obj *unstructured.Unstructured, runtimes []unstructured.Unstructured) Plan {
	for _, k := range kinds {
		if k.GroupKind() == obj.GroupVersionKind().GroupKind() {
			return k.planOf(obj, runtimes)
		}
	}
	return Plan{}
}

// mostReplicas is far beyond what is ever made, and keeps sums from overflowing.
const mostReplicas = 1 << 40

func (k kind) planOf(obj *unstructured.Unstructured, runtimes []unstructured.Unstructured) Plan {
	plan, err := k.plan(obj, runtimes)
	if err != nil {
		return Plan{Problem: &reports.Reason{Cause: reports.CauseInvalidPod, Text: fmt.Sprintf("its pod template cannot be read: %v", err)}}
	}
	_, annotated := obj.GetAnnotations()[StoppedAnnotation]
	if annotated || plan.stopped {
		plan.stopped = true
		plan.Problem = nil
	}
	for i := range plan.Groups {
		group := &plan.Groups[i]
		group.Replicas = min(max(group.Replicas, 0), mostReplicas)
		if plan.stopped {
			group.Replicas = 0
		}
		labels := obj.GetLabels()
		if !k.passesAllLabels {
			labels = onlyKueues(labels)
		}
		group.Template.Labels = union(labels, group.Template.Labels, selectorOf(obj, group.Name))
		group.Template.Annotations = union(onlyKueues(obj.GetAnnotations()), group.Template.Annotations)
	}
	return plan
}

func selectorOf(obj *unstructured.Unstructured, group string) map[string]string {
	return map[string]string{NameLabel: obj.GetName(), KindLabel: obj.GetKind(), GroupLabel: group}
}

func onlyKueues(all map[string]string) map[string]string {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !strings.HasPrefix(key, kueuePrefix) })
	return kept
}

// union lets later maps win.
func union(all ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, one := range all {
		maps.Copy(merged, one)
	}
	return merged
}

// orDefault returns a count that may have been left out.
func orDefault(count *int64, fallback int64) int64 {
	if count == nil {
		return fallback
	}
	return *count
}
