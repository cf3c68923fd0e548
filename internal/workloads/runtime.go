package workloads

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

// RuntimeKinds are those that PlanOf takes a model's server from.
var RuntimeKinds = []schema.GroupVersionKind{
	api.Kind("serving.kserve.io/v1alpha1", "ServingRuntime"),
	api.Kind("serving.kserve.io/v1alpha1", "ClusterServingRuntime"),
}

type servingRuntime struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              runtimeSpec `json:"spec"`
}

type runtimeSpec struct {
	corev1.PodSpec
	Labels           map[string]string `json:"labels"`
	Annotations      map[string]string `json:"annotations"`
	Disabled         bool              `json:"disabled"`
	MultiModel       bool              `json:"multiModel"`
	ProtocolVersions []string          `json:"protocolVersions"`
	Formats          []modelFormat     `json:"supportedModelFormats"`
	WorkerSpec       *workerSpec       `json:"workerSpec"`
}

// A modelFormat is a model's format, or one that a runtime supports.
type modelFormat struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	AutoSelect bool   `json:"autoSelect"`
	Priority   int64  `json:"priority"`
}

// formatFor returns the runtime's entry for a model's format, or nil if it has none.
func (r *servingRuntime) formatFor(model *server) *modelFormat {
	wanted := model.ModelFormat
	for i, format := range r.Spec.Formats {
		mayServe := format.AutoSelect || model.Runtime != ""
		if mayServe && format.Name == wanted.Name && (wanted.Version == "" || wanted.Version == format.Version) {
			return &r.Spec.Formats[i]
		}
	}
	return nil
}

func (r *servingRuntime) speaks(protocol string) bool {
	return protocol == "" || len(r.Spec.ProtocolVersions) == 0 || slices.Contains(r.Spec.ProtocolVersions, protocol)
}

// visibleRuntimes returns a namespace's runtimes, and then the cluster's. One that cannot be read is as good as absent.
func visibleRuntimes(namespace string, all []unstructured.Unstructured) []*servingRuntime {
	var visible []*servingRuntime
	for _, wanted := range []string{namespace, ""} {
		for _, obj := range all {
			runtime := &servingRuntime{}
			if obj.GetNamespace() == wanted && api.Reshape(obj.Object, runtime) == nil {
				visible = append(visible, runtime)
			}
		}
	}
	return visible
}

// chooseRuntime finds the runtime of a predictor. If it names none and none offers itself, it gets an empty one,
// since a real cluster may have runtimes that this one has not been given.
func chooseRuntime(predictor *component, namespace string, all []unstructured.Unstructured) (*servingRuntime, *reports.Reason) {
	visible := visibleRuntimes(namespace, all)
	if predictor.server.Runtime != "" {
		return namedRuntime(predictor, visible)
	}
	model := predictor.server
	candidates := slices.DeleteFunc(visible, func(r *servingRuntime) bool {
		sameShape := (r.Spec.WorkerSpec != nil) == (predictor.WorkerSpec != nil)
		canServe := r.formatFor(model) != nil && r.speaks(cmp.Or(model.ProtocolVersion, "v1"))
		return r.Spec.Disabled || r.Spec.MultiModel || !sameShape || !canServe
	})
	if len(candidates) == 0 {
		return &servingRuntime{}, nil
	}
	return slices.MinFunc(candidates, func(a, b *servingRuntime) int {
		// The cluster's runtimes have no namespace, and so come last.
		return cmp.Or(
			strings.Compare(b.Namespace, a.Namespace),
			cmp.Compare(b.formatFor(model).Priority, a.formatFor(model).Priority),
			strings.Compare(a.Name, b.Name),
		)
	}), nil
}

func namedRuntime(predictor *component, visible []*servingRuntime) (*servingRuntime, *reports.Reason) {
	model := predictor.server
	i := slices.IndexFunc(visible, func(r *servingRuntime) bool { return r.Name == model.Runtime })
	if i < 0 {
		return nil, &reports.Reason{Cause: reports.CauseNoRuntime, Text: "there is no ServingRuntime " + model.Runtime}
	}
	runtime := visible[i]
	var fault string
	switch {
	case runtime.Spec.Disabled:
		fault = "is disabled"
	case runtime.formatFor(model) == nil:
		fault = strings.TrimSpace("does not support the model format " + model.ModelFormat.Name + " " + model.ModelFormat.Version)
	case !runtime.speaks(model.ProtocolVersion):
		fault = "does not support the protocol " + model.ProtocolVersion
	case predictor.WorkerSpec != nil && runtime.Spec.WorkerSpec == nil:
		fault = "has no workerSpec"
	case !runtime.Spec.MultiModel && indexOfContainer(runtime.Spec.Containers, serverContainer) < 0:
		fault = "has no container named " + serverContainer
	default:
		return runtime, nil
	}
	return nil, &reports.Reason{Cause: reports.CauseNoRuntime, Text: fmt.Sprintf("its runtime %s %s", runtime.Name, fault)}
}

// merge returns a predictor's pod under this runtime. The server comes first.
func (r runtimeSpec) merge(own corev1.PodSpec, ownServer corev1.Container) (corev1.PodSpec, error) {
	spec, err := mergePods(r.PodSpec, own)
	if err != nil {
		return spec, err
	}
	spec.Containers = []corev1.Container{ownServer}
	others := slices.Clone(own.Containers)
	serverAt := max(0, indexOfContainer(r.Containers, serverContainer))
	for i, given := range r.Containers {
		ownAt := indexOfContainer(others, given.Name)
		switch {
		case i == serverAt:
			spec.Containers[0], err = mergeContainers(given, ownServer)
		case given.Name == transformerContainer && ownAt >= 0:
			others[ownAt], err = mergeContainers(given, others[ownAt])
		default:
			spec.Containers = append(spec.Containers, given)
		}
		if err != nil {
			return spec, err
		}
	}
	spec.Containers = append(spec.Containers, others...)
	return spec, nil
}

// mergePods lays a workload's own settings over a runtime's. Maps merge key by key, and tolerations replace the runtime's as a whole.
func mergePods(given, own corev1.PodSpec) (corev1.PodSpec, error) {
	given.Containers = nil
	own.Containers = nil
	return overlay(given, own)
}

func mergeContainers(given, own corev1.Container) (corev1.Container, error) {
	own.Name = given.Name
	// A variable or a probe that both define would otherwise end up with two sources.
	given.Env = slices.DeleteFunc(slices.Clone(given.Env), func(variable corev1.EnvVar) bool {
		return slices.ContainsFunc(own.Env, func(other corev1.EnvVar) bool { return other.Name == variable.Name })
	})
	merged, err := overlay(given, own)
	merged.LivenessProbe = cmp.Or(own.LivenessProbe, given.LivenessProbe)
	merged.ReadinessProbe = cmp.Or(own.ReadinessProbe, given.ReadinessProbe)
	merged.StartupProbe = cmp.Or(own.StartupProbe, given.StartupProbe)
	merged.Args = slices.Concat(given.Args, own.Args)
	return merged, err
}

// overlay applies one value to another as a strategic merge patch.
func overlay[T any](base, patch T) (T, error) {
	var merged T
	data, err := strategicpatch.StrategicMergePatch([]byte(api.JSON(base)), []byte(api.JSON(patch)), merged)
	if err != nil {
		return merged, fmt.Errorf("merging it with its runtime: %w", err)
	}
	err = json.Unmarshal(data, &merged)
	return merged, err
}
