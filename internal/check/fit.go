package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

// fitsWhenEmpty reports whether a node would take a pod if it had no other.
func fitsWhenEmpty(pod *corev1.Pod, node *corev1.Node) bool {
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, repelled := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, repels, true)
	for name, wanted := range resource.PodRequests(pod, resource.PodResourcesOptions{}) {
		if wanted.Cmp(node.Status.Allocatable[name]) > 0 {
			return false
		}
	}
	return selected && !repelled
}

// withRuntime adds what a ServingRuntime gives to a model's pod, and that decides its node. The model's own settings win.
func withRuntime(spec corev1.PodSpec, runtime manifest.Object) corev1.PodSpec {
	var given corev1.PodSpec
	err := api.Reshape(runtime.Object["spec"], &given)
	if err != nil {
		// The runtime's own case says what is wrong with it.
		return spec
	}
	spec = *spec.DeepCopy()
	spec.Tolerations = append(spec.Tolerations, given.Tolerations...)
	if spec.Affinity == nil {
		spec.Affinity = given.Affinity
	}
	for key, value := range given.NodeSelector {
		if spec.NodeSelector == nil {
			spec.NodeSelector = map[string]string{}
		}
		spec.NodeSelector[key] = cmp.Or(spec.NodeSelector[key], value)
	}
	for _, container := range given.Containers {
		i := slices.IndexFunc(spec.Containers, func(own corev1.Container) bool { return own.Name == container.Name })
		if i < 0 {
			spec.Containers = append(spec.Containers, container)
		} else {
			spec.Containers[i].Resources = withResources(spec.Containers[i].Resources, container.Resources)
		}
	}
	return spec
}

// withResources adds the requests and limits of each resource that own does not mention.
func withResources(own, given corev1.ResourceRequirements) corev1.ResourceRequirements {
	merge := func(mine, theirs corev1.ResourceList) corev1.ResourceList {
		merged := corev1.ResourceList{}
		for name, quantity := range theirs {
			_, requested := own.Requests[name]
			_, limited := own.Limits[name]
			if !requested && !limited {
				merged[name] = quantity
			}
		}
		maps.Copy(merged, mine)
		return merged
	}
	return corev1.ResourceRequirements{Requests: merge(own.Requests, given.Requests), Limits: merge(own.Limits, given.Limits)}
}
