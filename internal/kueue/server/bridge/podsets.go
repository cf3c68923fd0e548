package bridge

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/workload"

	"github.com/odhsim/odhsim/internal/api"
)

// This file says what each kind of owner asks of Kueue.

const (
	// minParallelismAnnotation lets a Job start with fewer pods than it asks for.
	minParallelismAnnotation = "kueue.x-k8s.io/job-min-parallelism"

	rayHead      = "head"
	raySubmitter = "submitter"
)

func newPodSet(name string, count int32, template corev1.PodTemplateSpec) v1beta2.PodSet {
	set := v1beta2.PodSet{
		Name:     v1beta2.NewPodSetReference(name),
		Count:    count,
		Template: corev1.PodTemplateSpec{Spec: *template.Spec.DeepCopy()},
	}
	// The pods will have these requests. Without them, Kueue panics at a restart if the flavor has a topology.
	workload.UseLimitsAsMissingRequestsInPod(&set.Template.Spec)
	required := template.Annotations[v1beta2.PodSetRequiredTopologyAnnotation]
	preferred := template.Annotations[v1beta2.PodSetPreferredTopologyAnnotation]
	switch {
	case required != "":
		set.TopologyRequest = &v1beta2.PodSetTopologyRequest{Required: &required}
	case preferred != "":
		set.TopologyRequest = &v1beta2.PodSetTopologyRequest{Preferred: &preferred}
	case template.Annotations[v1beta2.PodSetUnconstrainedTopologyAnnotation] == "true":
		set.TopologyRequest = &v1beta2.PodSetTopologyRequest{Unconstrained: new(true)}
	}
	return set
}

func onlyPodSet(*corev1.Pod) v1beta2.PodSetReference { return v1beta2.DefaultPodSetName }

// describeStatefulSet gives one that is scaled to zero no pod set, and so no Workload.
func describeStatefulSet(obj *unstructured.Unstructured, j *job) error {
	var set appsv1.StatefulSet
	if err := api.Reshape(obj.Object, &set); err != nil {
		return err
	}
	replicas := ptr.Deref(set.Spec.Replicas, 1)
	if replicas > 0 {
		j.podSets = []v1beta2.PodSet{newPodSet(string(v1beta2.DefaultPodSetName), replicas, set.Spec.Template)}
	}
	return nil
}

func describeBatchJob(obj *unstructured.Unstructured, j *job) error {
	var batch batchv1.Job
	if err := api.Reshape(obj.Object, &batch); err != nil {
		return err
	}
	parallelism := ptr.Deref(batch.Spec.Parallelism, 1)
	completions := ptr.Deref(batch.Spec.Completions, parallelism)
	set := newPodSet(string(v1beta2.DefaultPodSetName), min(parallelism, completions), batch.Spec.Template)
	least, err := strconv.ParseInt(batch.Annotations[minParallelismAnnotation], 10, 32)
	if err == nil {
		set.MinCount = new(int32(least))
	}
	j.podSets = []v1beta2.PodSet{set}
	remaining := max(completions-batch.Status.Succeeded, 0)
	if set.Count > 1 && remaining < set.Count {
		j.reclaimable = []v1beta2.ReclaimablePod{{Name: set.Name, Count: set.Count - remaining}}
	}
	j.outcome = outcomeInConditions(obj, string(batchv1.JobComplete), string(batchv1.JobFailed))
	return nil
}

// outcomeInConditions returns nil unless one of the two conditions is true.
func outcomeInConditions(obj *unstructured.Unstructured, succeeded, failed string) *outcome {
	for _, condition := range api.StatusOf(obj).Conditions {
		if condition.Status == "True" && (condition.Type == succeeded || condition.Type == failed) {
			return &outcome{succeeded: condition.Type == succeeded, message: condition.Message}
		}
	}
	return nil
}

type rayClusterSpec struct {
	HeadGroupSpec struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"headGroupSpec"`
	WorkerGroupSpecs []struct {
		GroupName  string                 `json:"groupName"`
		Replicas   int32                  `json:"replicas"`
		NumOfHosts int32                  `json:"numOfHosts"`
		Template   corev1.PodTemplateSpec `json:"template"`
	} `json:"workerGroupSpecs"`
}

func (spec rayClusterSpec) podSets() []v1beta2.PodSet {
	sets := []v1beta2.PodSet{newPodSet(rayHead, 1, spec.HeadGroupSpec.Template)}
	for _, group := range spec.WorkerGroupSpecs {
		count := group.Replicas * max(group.NumOfHosts, 1)
		sets = append(sets, newPodSet(group.GroupName, count, group.Template))
	}
	return sets
}

func describeRayCluster(obj *unstructured.Unstructured, j *job) error {
	var spec rayClusterSpec
	if err := api.Reshape(obj.Object["spec"], &spec); err != nil {
		return err
	}
	j.podSets = spec.podSets()
	return nil
}

// describeRayJob gives one that uses an existing cluster no pod set.
func describeRayJob(obj *unstructured.Unstructured, j *job) error {
	var spec struct {
		Cluster        *rayClusterSpec         `json:"rayClusterSpec"`
		SubmissionMode string                  `json:"submissionMode"`
		Submitter      *corev1.PodTemplateSpec `json:"submitterPodTemplate"`
	}
	if err := api.Reshape(obj.Object["spec"], &spec); err != nil {
		return err
	}
	if spec.Cluster == nil {
		return nil
	}
	j.podSets = spec.Cluster.podSets()
	if spec.SubmissionMode == "" || spec.SubmissionMode == "K8sJobMode" {
		j.podSets = append(j.podSets, newPodSet(raySubmitter, 1, ptr.Deref(spec.Submitter, usualSubmitter())))
	}
	state := api.Text(obj, "status", "jobDeploymentStatus")
	if state == "Complete" || state == "Failed" {
		succeeded := api.Text(obj, "status", "jobStatus") == "SUCCEEDED"
		j.outcome = &outcome{succeeded: succeeded, message: api.Text(obj, "status", "message")}
	}
	return nil
}

// usualSubmitter asks for what KubeRay's own submitter does.
func usualSubmitter() corev1.PodTemplateSpec {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("200Mi")}
	container := corev1.Container{Name: "ray-job-submitter", Resources: corev1.ResourceRequirements{Requests: requests}}
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}

// rayPodSet goes by the labels that KubeRay gives a cluster's pods. The submitter has neither.
func rayPodSet(pod *corev1.Pod) v1beta2.PodSetReference {
	if pod.Labels["ray.io/node-type"] == rayHead {
		return rayHead
	}
	return v1beta2.NewPodSetReference(cmp.Or(pod.Labels["ray.io/group"], raySubmitter))
}

func describePyTorchJob(obj *unstructured.Unstructured, j *job) error {
	var spec struct {
		Roles map[string]struct {
			Replicas *int32                 `json:"replicas"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"pytorchReplicaSpecs"`
	}
	if err := api.Reshape(obj.Object["spec"], &spec); err != nil {
		return err
	}
	for name, role := range spec.Roles {
		j.podSets = append(j.podSets, newPodSet(name, ptr.Deref(role.Replicas, 1), role.Template))
	}
	sortByName(j.podSets)
	j.priorityClass = api.Text(obj, "spec", "runPolicy", "schedulingPolicy", "priorityClass")
	j.outcome = outcomeInConditions(obj, "Succeeded", "Failed")
	return nil
}

func pyTorchPodSet(pod *corev1.Pod) v1beta2.PodSetReference {
	return v1beta2.NewPodSetReference(pod.Labels["training.kubeflow.org/replica-type"])
}

func sortByName(sets []v1beta2.PodSet) {
	slices.SortFunc(sets, func(a, b v1beta2.PodSet) int { return cmp.Compare(a.Name, b.Name) })
}
