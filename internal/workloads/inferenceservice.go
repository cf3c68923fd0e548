package workloads

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

// The containers that KServe knows by name.
const (
	serverContainer      = "kserve-container"
	transformerContainer = "transformer-container"
	workerContainer      = "worker-container"
)

// serverKeys are the fields of a component that describe its server: today's, the older ones, and an explainer's.
var serverKeys = []string{
	"model", "huggingface", "lightgbm", "onnx", "paddle", "pmml", "pytorch", "sklearn", "tensorflow", "triton", "xgboost", "art",
}

// A component is a predictor, a transformer or an explainer.
type component struct {
	corev1.PodSpec
	MinReplicas *int64            `json:"minReplicas"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	WorkerSpec  *workerSpec       `json:"workerSpec"`
	// server is nil if the component brings its own containers.
	server *server
}

// A server is a model with the settings of the container that serves it.
type server struct {
	corev1.Container
	ModelFormat     modelFormat `json:"modelFormat"`
	Runtime         string      `json:"runtime"`
	ProtocolVersion string      `json:"protocolVersion"`
	StorageURI      string      `json:"storageUri"`
}

// A workerSpec spreads a model over several nodes.
type workerSpec struct {
	corev1.PodSpec
	PipelineParallelSize *int64 `json:"pipelineParallelSize"`
	TensorParallelSize   *int64 `json:"tensorParallelSize"`
}

func readComponent(content any) (*component, error) {
	c := &component{}
	err := api.Reshape(content, c)
	if err != nil {
		return nil, err
	}
	fields, _ := content.(map[string]any)
	i := slices.IndexFunc(serverKeys, func(key string) bool { return fields[key] != nil })
	if i < 0 {
		return c, nil
	}
	c.server = &server{}
	err = api.Reshape(fields[serverKeys[i]], c.server)
	c.server.Name = cmp.Or(c.server.Name, serverContainer)
	c.server.ModelFormat.Name = cmp.Or(c.server.ModelFormat.Name, serverKeys[i])
	return c, err
}

// ownPod returns the component's pod as it is without a runtime: the server, and then its other containers.
func (c *component) ownPod() corev1.PodSpec {
	spec := *c.PodSpec.DeepCopy()
	if c.server != nil {
		spec.Containers = slices.Insert(spec.Containers, 0, *c.server.Container.DeepCopy())
	}
	return spec
}

func planInferenceService(obj *unstructured.Unstructured, runtimes []unstructured.Unstructured) (Plan, error) {
	plan := Plan{stopped: isStoppedModel(obj)}
	for _, name := range []string{"predictor", "transformer", "explainer"} {
		content, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", name)
		if content == nil && name != "predictor" {
			continue
		}
		c, err := readComponent(content)
		if err != nil {
			return Plan{}, err
		}
		group := Group{Name: name, Replicas: c.replicas(obj.GetAnnotations())}
		group.Template.Labels = union(c.Labels, map[string]string{"serving.kserve.io/inferenceservice": obj.GetName(), "component": name})
		group.Template.Annotations = c.Annotations
		group.Template.Spec = c.ownPod()
		groups := []Group{group}
		if name == "predictor" && c.server != nil {
			groups, plan.Problem, err = c.predictorGroups(group, obj.GetNamespace(), runtimes)
			if err != nil {
				return Plan{}, err
			}
		}
		plan.Groups = append(plan.Groups, groups...)
	}
	for i := range plan.Groups {
		completeFromRuntime(&plan.Groups[i].Template.Spec)
	}
	return plan, nil
}

func isStoppedModel(obj *unstructured.Unstructured) bool {
	return strings.EqualFold(obj.GetAnnotations()["serving.kserve.io/stop"], "true")
}

// replicas returns how many pods an idle component has. KServe's default autoscaler cannot scale to zero.
func (c *component) replicas(annotations map[string]string) int64 {
	replicas := orDefault(c.MinReplicas, 1)
	isServerless := slices.Contains([]string{"Serverless", "Knative"}, annotations["serving.kserve.io/deploymentMode"])
	usesHPA := cmp.Or(annotations["serving.kserve.io/autoscalerClass"], "hpa") == "hpa"
	if usesHPA && !isServerless {
		return max(replicas, 1)
	}
	return replicas
}

// predictorGroups gives a predictor's group what its runtime adds, and workers if it has some.
func (c *component) predictorGroups(head Group, namespace string, all []unstructured.Unstructured) ([]Group, *reports.Reason, error) {
	runtime, problem := chooseRuntime(c, namespace, all)
	if problem != nil {
		return []Group{head}, problem, nil
	}
	var err error
	head.Template.Spec, err = runtime.Spec.merge(c.PodSpec, c.server.Container)
	if err != nil {
		return nil, nil, err
	}
	head.Template.Labels = union(runtime.Spec.Labels, head.Template.Labels)
	mountModel(&head.Template.Spec, c.server.StorageURI)
	if c.WorkerSpec == nil {
		return []Group{head}, nil, nil
	}
	workers, err := c.workers(&head, runtime)
	return []Group{head, workers}, nil, err
}

// mountModel makes a pod depend on the claim that holds its model, if a claim does.
func mountModel(spec *corev1.PodSpec, address string) {
	path, inClaim := strings.CutPrefix(address, "pvc://")
	if !inClaim {
		return
	}
	claim, _, _ := strings.Cut(path, "/")
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "kserve-pvc-source", VolumeSource: source})
}

// workers returns the further pods of a model that spans nodes, and sets the GPUs of those and of the head.
func (c *component) workers(head *Group, runtime *servingRuntime) (Group, error) {
	given := cmp.Or(runtime.Spec.WorkerSpec, &workerSpec{})
	own := corev1.Container{Name: workerContainer}
	if len(c.WorkerSpec.Containers) > 0 {
		own = c.WorkerSpec.Containers[0]
	}
	spec, err := mergePods(given.PodSpec, c.WorkerSpec.PodSpec)
	if err != nil {
		return Group{}, err
	}
	if len(given.Containers) > 0 {
		own, err = mergeContainers(given.Containers[max(0, indexOfContainer(given.Containers, workerContainer))], own)
		if err != nil {
			return Group{}, err
		}
	}
	spec.Containers = []corev1.Container{own}
	mountModel(&spec, c.server.StorageURI)

	pipeline := orDefault(cmp.Or(c.WorkerSpec.PipelineParallelSize, given.PipelineParallelSize), 1)
	tensor := orDefault(cmp.Or(c.WorkerSpec.TensorParallelSize, given.TensorParallelSize), 1)
	headContainer := &head.Template.Spec.Containers[0]
	layout := layOutForRay(product(pipeline, tensor), gpusOf(headContainer), gpusOf(&own))
	if runtime.Spec.Annotations["multinode/executor-backend"] == "mp" {
		layout = nodeLayout{nodes: pipeline, headGPUs: tensor, workerGPUs: tensor}
	}
	setGPUs(headContainer, layout.headGPUs)
	setGPUs(&spec.Containers[0], layout.workerGPUs)
	workers := Group{Name: "predictor-worker", Replicas: layout.nodes - 1}
	workers.Template.Labels = c.Labels
	workers.Template.Spec = spec
	return workers, nil
}

// product multiplies two counts that a user has given, without overflowing.
func product(a, b int64) int64 {
	const largest = 1<<31 - 1
	return min(max(a, 0), largest) * min(max(b, 0), largest)
}

// A nodeLayout says how a model's GPUs are shared out. Its nodes include the head.
type nodeLayout struct{ nodes, headGPUs, workerGPUs int64 }

// layOutForRay shares out the GPUs, given how many the head and a worker ask for. Either may ask for none.
func layOutForRay(total, head, worker int64) nodeLayout {
	if worker == 0 {
		head = max(head, 1)
		return nodeLayout{nodes: 1 + max(0, total-head), headGPUs: head, workerGPUs: 1}
	}
	nodes := (total + worker - 1) / worker
	if nodes <= 1 || head >= total {
		return nodeLayout{nodes: 1, headGPUs: total}
	}
	return nodeLayout{nodes: nodes, headGPUs: cmp.Or(head, total-worker*(nodes-1)), workerGPUs: worker}
}

// gpuResources are those that KServe takes for GPUs. The first is its default.
var gpuResources = []corev1.ResourceName{"nvidia.com/gpu", "amd.com/gpu", "intel.com/gpu", "habana.ai/gaudi"}

func gpuResourceOf(container *corev1.Container) corev1.ResourceName {
	for _, name := range gpuResources {
		limit := container.Resources.Limits[name]
		request := container.Resources.Requests[name]
		if !limit.IsZero() || !request.IsZero() {
			return name
		}
	}
	return gpuResources[0]
}

func gpusOf(container *corev1.Container) int64 {
	request := container.Resources.Requests[gpuResourceOf(container)]
	return request.Value()
}

func setGPUs(container *corev1.Container, count int64) {
	name := gpuResourceOf(container)
	for _, list := range []*corev1.ResourceList{&container.Resources.Requests, &container.Resources.Limits} {
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = *resource.NewQuantity(count, resource.DecimalSI)
	}
}
