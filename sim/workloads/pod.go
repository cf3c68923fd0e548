// Package workloads stands in for the notebook and model serving controllers: it turns their objects into pods.
package workloads

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/sim/api"
)

// Labels on every pod of a workload.
const (
	NameLabel = "odhsim.io/workload"
	KindLabel = "odhsim.io/workload-kind"
)

// runtimeImage stands for the image that a serving runtime would supply.
const runtimeImage = "images.odhsim.test/serving-runtime"

// Pod returns the pod that a workload asks for.
func Pod(obj *unstructured.Unstructured) (*corev1.Pod, error) {
	workload, ok := api.WorkloadOf(obj.GroupVersionKind().GroupKind())
	if !ok {
		return nil, errors.New(obj.GetKind() + " is not a kind that takes a hardware profile")
	}
	fields, _, _ := unstructured.NestedFieldNoCopy(obj.Object, workload.PodPath...)
	var source struct {
		corev1.PodSpec
		Model *corev1.Container `json:"model"`
	}
	if err := api.Reshape(fields, &source); err != nil {
		return nil, fmt.Errorf("its pod template cannot be read: %w", err)
	}
	spec := source.PodSpec
	if source.Model != nil {
		source.Model.Name = cmp.Or(source.Model.Name, "kserve-container")
		spec.Containers = append([]corev1.Container{*source.Model}, spec.Containers...)
	}
	if workload.Kind != api.Notebook.Kind {
		if len(spec.Containers) == 0 {
			spec.Containers = []corev1.Container{{Name: "main"}}
		}
		for i := range spec.Containers {
			completeFromRuntime(&spec, &spec.Containers[i])
		}
		for i := range spec.InitContainers {
			completeFromRuntime(&spec, &spec.InitContainers[i])
		}
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: obj.GetName() + "-", Namespace: obj.GetNamespace(),
			Labels: map[string]string{NameLabel: obj.GetName(), KindLabel: obj.GetKind()},
		},
		Spec: spec,
	}, nil
}

// completeFromRuntime supplies what a model server leaves to its serving runtime: the image, what its probes do, and
// volumes that it mounts.
func completeFromRuntime(spec *corev1.PodSpec, container *corev1.Container) {
	container.Image = cmp.Or(container.Image, runtimeImage)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
		if probe != nil && probe.ProbeHandler == (corev1.ProbeHandler{}) {
			probe.Exec = &corev1.ExecAction{Command: []string{"true"}}
		}
	}
	declared := map[string]bool{}
	for _, volume := range spec.Volumes {
		declared[volume.Name] = true
	}
	for _, mount := range container.VolumeMounts {
		if !declared[mount.Name] {
			declared[mount.Name] = true
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: mount.Name})
		}
	}
}

// Minimal returns the least that the real CRD of a workload accepts, naming a profile unless that is empty.
func Minimal(workload api.Workload, namespace, name, profile string) *unstructured.Unstructured {
	obj := api.Object(workload.Kind, namespace, name)
	if profile != "" {
		obj.SetAnnotations(map[string]string{api.ProfileAnnotation: profile})
	}
	switch workload.Kind {
	case api.Notebook.Kind:
		_ = unstructured.SetNestedSlice(obj.Object, []any{map[string]any{"name": name, "image": "example.test/notebook"}}, workload.Path("containers")...)
	case api.InferenceService.Kind:
		_ = unstructured.SetNestedField(obj.Object, "onnx", "spec", "predictor", "model", "modelFormat", "name")
	default:
		_ = unstructured.SetNestedField(obj.Object, "hf://example/model", "spec", "model", "uri")
	}
	return obj
}
