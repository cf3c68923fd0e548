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

// runtimeImage stands for the image that a serving runtime would supply.
const runtimeImage = "images.odhsim.test/serving-runtime"

// servingPort stands for the port that KServe gives a probe that names none.
const servingPort = 8080

// Pod returns the main pod that a workload asks for, before a runtime or a controller adds to it.
func Pod(obj *unstructured.Unstructured) (*corev1.Pod, error) {
	workload, ok := api.WorkloadOf(obj.GroupVersionKind().GroupKind())
	if !ok {
		return nil, errors.New(obj.GetKind() + " is not a kind that takes a hardware profile")
	}
	template, _, _ := unstructured.NestedFieldNoCopy(obj.Object, workload.PodPath...)
	main, err := readComponent(template)
	if err != nil {
		return nil, fmt.Errorf("its pod template cannot be read: %w", err)
	}
	spec := main.ownPod()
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
