package workloads

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
)

type rayClusterSpec struct {
	Head *struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"headGroupSpec"`
	Workers []struct {
		GroupName   string                 `json:"groupName"`
		Replicas    int64                  `json:"replicas"`
		MinReplicas int64                  `json:"minReplicas"`
		MaxReplicas *int64                 `json:"maxReplicas"`
		NumOfHosts  *int64                 `json:"numOfHosts"`
		Suspend     bool                   `json:"suspend"`
		Template    corev1.PodTemplateSpec `json:"template"`
	} `json:"workerGroupSpecs"`
}

func planRayCluster(obj *unstructured.Unstructured, _ []unstructured.Unstructured) (Plan, error) {
	groups, err := rayGroups(obj.Object["spec"])
	return Plan{Groups: groups, stopped: isSuspended(obj, "spec", "suspend")}, err
}

func planRayJob(obj *unstructured.Unstructured, _ []unstructured.Unstructured) (Plan, error) {
	cluster, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "rayClusterSpec")
	if cluster == nil {
		// It runs on a cluster that exists.
		return Plan{}, nil
	}
	groups, err := rayGroups(cluster)
	hasEnded := slices.Contains([]string{"Complete", "Failed"}, api.Text(obj, "status", "jobDeploymentStatus"))
	return Plan{Groups: groups, stopped: hasEnded || isSuspended(obj, "spec", "suspend")}, err
}

func rayGroups(content any) ([]Group, error) {
	var spec rayClusterSpec
	err := api.Reshape(content, &spec)
	if err != nil {
		return nil, err
	}
	if spec.Head == nil {
		return nil, errors.New("it has no headGroupSpec")
	}
	head := Group{Name: "head", Replicas: 1, Template: spec.Head.Template}
	head.addLabels(map[string]string{"ray.io/node-type": "head", "ray.io/group": "headgroup"})
	groups := []Group{head}
	for _, workers := range spec.Workers {
		replicas := min(max(workers.Replicas, workers.MinReplicas), orDefault(workers.MaxReplicas, math.MaxInt32))
		if workers.Suspend {
			replicas = 0
		}
		pods := product(replicas, orDefault(workers.NumOfHosts, 1))
		group := Group{Name: strings.ToLower(workers.GroupName) + "-worker", Replicas: pods, Template: workers.Template}
		group.addLabels(map[string]string{"ray.io/node-type": "worker", "ray.io/group": workers.GroupName})
		groups = append(groups, group)
	}
	return groups, nil
}

// isSuspended is false for a workload in a queue, since there the field is Kueue's to clear.
func isSuspended(obj *unstructured.Unstructured, path ...string) bool {
	suspended, _, _ := unstructured.NestedBool(obj.Object, path...)
	return suspended && obj.GetLabels()[api.QueueLabel] == ""
}

func planPyTorchJob(obj *unstructured.Unstructured, _ []unstructured.Unstructured) (Plan, error) {
	var spec struct {
		Roles map[string]struct {
			Replicas *int64                 `json:"replicas"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"pytorchReplicaSpecs"`
	}
	err := api.Reshape(obj.Object["spec"], &spec)
	if err != nil {
		return Plan{}, err
	}
	succeeded := api.StatusOf(obj).Condition("Succeeded")
	hasEnded := succeeded != nil && succeeded.Status == metav1.ConditionTrue
	plan := Plan{stopped: hasEnded || isSuspended(obj, "spec", "runPolicy", "suspend")}
	for _, name := range slices.Sorted(maps.Keys(spec.Roles)) {
		role := spec.Roles[name]
		group := Group{Name: strings.ToLower(name), Replicas: orDefault(role.Replicas, 1), Template: role.Template}
		group.addLabels(map[string]string{
			"training.kubeflow.org/job-name":     obj.GetName(),
			"training.kubeflow.org/replica-type": group.Name,
		})
		plan.Groups = append(plan.Groups, group)
	}
	return plan, nil
}
