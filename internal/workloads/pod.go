// Package workloads stands in for the notebook and model serving controllers: it turns their objects into pods.
package workloads

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/odhsim/odhsim/internal/api"
)

// Labels on every pod of a workload.
const (
	NameLabel = "odhsim.io/workload"
	KindLabel = "odhsim.io/workload-kind"
)

// runtimeImage stands for the image that a serving runtime would supply.
const runtimeImage = "images.odhsim.test/serving-runtime"

// servingPort stands for the port that KServe gives a probe that names none.
const servingPort = 8080

// serverKeys are the fields of a predictor that describe its model server: today's, and then the older ones.
var serverKeys = []string{
	"model", "huggingface", "lightgbm", "onnx", "paddle", "pmml", "pytorch", "sklearn", "tensorflow", "triton", "xgboost",
}

// Pod returns the main pod that a workload asks for.
func Pod(obj *unstructured.Unstructured) (*corev1.Pod, error) {
	workload, ok := api.WorkloadOf(obj.GroupVersionKind().GroupKind())
	if !ok {
		return nil, errors.New(obj.GetKind() + " is not a kind that takes a hardware profile")
	}
	template, _, _ := unstructured.NestedFieldNoCopy(obj.Object, workload.PodPath...)
	spec, err := readPodSpec(template)
	if err != nil {
		return nil, fmt.Errorf("its pod template cannot be read: %w", err)
	}
	if workload.Kind != api.Notebook.Kind {
		completeFromRuntime(&spec)
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: obj.GetName() + "-",
			Namespace:    obj.GetNamespace(),
			Labels:       map[string]string{NameLabel: obj.GetName(), KindLabel: obj.GetKind()},
		},
		Spec: spec,
	}, nil
}

// readPodSpec puts a predictor's model server before its other containers.
func readPodSpec(template any) (corev1.PodSpec, error) {
	var spec corev1.PodSpec
	err := api.Reshape(template, &spec)
	if err != nil {
		return spec, err
	}
	fields, _ := template.(map[string]any)
	for _, key := range serverKeys {
		if fields[key] == nil {
			continue
		}
		var server corev1.Container
		err = api.Reshape(fields[key], &server)
		server.Name = cmp.Or(server.Name, "kserve-container")
		spec.Containers = append([]corev1.Container{server}, spec.Containers...)
		break
	}
	return spec, err
}

// completeFromRuntime supplies what a model server leaves to its serving runtime: a container, the image, what its
// probes do, and volumes that it mounts.
func completeFromRuntime(spec *corev1.PodSpec) {
	if len(spec.Containers) == 0 {
		spec.Containers = []corev1.Container{{Name: "main"}}
	}
	for i := range spec.Containers {
		completeContainer(spec, &spec.Containers[i])
	}
	for i := range spec.InitContainers {
		completeContainer(spec, &spec.InitContainers[i])
	}
}

func completeContainer(spec *corev1.PodSpec, container *corev1.Container) {
	container.Image = cmp.Or(container.Image, runtimeImage)
	completeProbe(container.LivenessProbe)
	completeProbe(container.ReadinessProbe)
	completeProbe(container.StartupProbe)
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

func completeProbe(probe *corev1.Probe) {
	port := intstr.FromInt32(servingPort)
	switch {
	case probe == nil:
	case probe.HTTPGet != nil:
		probe.HTTPGet.Port = cmp.Or(probe.HTTPGet.Port, port)
	case probe.TCPSocket != nil:
		probe.TCPSocket.Port = cmp.Or(probe.TCPSocket.Port, port)
	case probe.ProbeHandler == corev1.ProbeHandler{}:
		probe.Exec = &corev1.ExecAction{Command: []string{"true"}}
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
		container := map[string]any{"name": name, "image": "example.test/notebook"}
		_ = unstructured.SetNestedSlice(obj.Object, []any{container}, workload.Path("containers")...)
	case api.InferenceService.Kind:
		_ = unstructured.SetNestedField(obj.Object, "onnx", "spec", "predictor", "model", "modelFormat", "name")
	default:
		_ = unstructured.SetNestedField(obj.Object, "hf://example/model", "spec", "model", "uri")
	}
	return obj
}
