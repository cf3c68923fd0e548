package api

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ComponentGroup is the API of the component kinds.
var ComponentGroup = schema.GroupVersion{Group: "components.platform.opendatahub.io", Version: "v1alpha1"}

// A Component is a part of the platform, as any client sees it.
type Component struct {
	// Key is the name under spec.components; empty for a component that follows another.
	Key    string `json:"key"`
	Kind   string `json:"-"`
	Plural string `json:"plural"`
}

// GVK is the kind of the component's own object.
func (c Component) GVK() schema.GroupVersionKind { return ComponentGroup.WithKind(c.Kind) }

// Name is how labels and messages spell the component.
func (c Component) Name() string { return strings.ToLower(c.Kind) }

// ObjectName is the only name that the component's object may have.
func (c Component) ObjectName() string {
	if c.Kind == "MCPLifecycleOperator" {
		return "default"
	}
	return "default-" + c.Name()
}

// ReadyCondition is the component's condition on a v2 DataScienceCluster.
func (c Component) ReadyCondition() string {
	return strings.Replace(c.Kind, "DataSciencePipelines", "AIPipelines", 1) + "Ready"
}

// UsualName returns the name that a singleton of this kind goes by, or "" if the kind is no singleton.
func UsualName(kind schema.GroupKind) string {
	if kind.Group == ComponentGroup.Group {
		return Component{Kind: kind.Kind}.ObjectName()
	}
	return usualNames[kind]
}

// Singleton returns the object of a kind that goes by its usual name.
func Singleton(kind schema.GroupVersionKind, spec map[string]any) *unstructured.Unstructured {
	obj := Object(kind, "", UsualName(kind.GroupKind()))
	obj.Object["spec"] = spec
	return obj
}

// DefaultProfile names the HardwareProfile that the platform creates.
const DefaultProfile = "default-profile"

// CRDName returns the name of the CRD of a kind in scope.
func CRDName(kind schema.GroupVersionKind) string {
	return strings.ToLower(kind.Kind) + "s." + kind.Group
}

var usualNames = map[schema.GroupKind]string{
	DataScienceCluster.GroupKind(): "default-dsc",
	DSCInitialization.GroupKind():  "default-dsci",
	Auth.GroupKind():               "auth",
	GatewayConfig.GroupKind():      "default-gateway",
	Monitoring.GroupKind():         "default-monitoring",
}

// A Workload is a kind that takes a hardware profile.
type Workload struct {
	Kind   schema.GroupVersionKind
	Plural string
	// PodPath leads to the object that holds nodeSelector and tolerations.
	PodPath []string
	// Containers is the field below PodPath that holds a list of containers, or a single one.
	Containers string
}

// The kinds that take a hardware profile.
var (
	Notebook = Workload{
		Kind:       Kind("kubeflow.org/v1", "Notebook"),
		Plural:     "notebooks",
		PodPath:    []string{"spec", "template", "spec"},
		Containers: "containers",
	}
	InferenceService = Workload{
		Kind:       Kind("serving.kserve.io/v1beta1", "InferenceService"),
		Plural:     "inferenceservices",
		PodPath:    []string{"spec", "predictor"},
		Containers: "model",
	}
	LLMInferenceService = Workload{
		Kind:       Kind("serving.kserve.io/v1alpha1", "LLMInferenceService"),
		Plural:     "llminferenceservices",
		PodPath:    []string{"spec", "template"},
		Containers: "containers",
	}

	Workloads = []Workload{Notebook, InferenceService, LLMInferenceService}
)

// WorkloadOf returns the workload of a kind, if it is one.
func WorkloadOf(kind schema.GroupKind) (Workload, bool) {
	for _, workload := range Workloads {
		if workload.Kind.GroupKind() == kind {
			return workload, true
		}
	}
	return Workload{}, false
}

// Path returns the path of a field of the workload's pod.
func (w Workload) Path(field string) []string {
	return slices.Concat(w.PodPath, []string{field})
}
