package webhook

import (
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/odhsim/odhsim/internal/api"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

func (e *workloadEdit) injectResources(profile *infrav1.HardwareProfile) error {
	if len(profile.Spec.Identifiers) == 0 {
		return nil
	}
	if len(e.containers()) == 0 && e.is(api.LLMInferenceService) {
		e.set([]any{engine.Fields{"name": e.mainName()}}, e.workload.Path(e.workload.Containers)...)
	}
	main := e.mainIndex()
	for i, container := range e.containers() {
		if i != main && !e.injectsSidecar(container) {
			continue
		}
		err := e.fillResources(container, profile)
		switch {
		case err == nil:
		case e.byWorkbenches():
			return err
		case e.is(api.InferenceService):
			return fmt.Errorf("failed to apply resources to model: %w", err)
		default:
			return fmt.Errorf("failed to apply resources to container %d: %w", i, err)
		}
	}
	return nil
}

func (e *workloadEdit) injectsSidecar(container engine.Fields) bool {
	if e.Release.Has(mainContainerOnly) {
		return false
	}
	return e.Defects.Hit(defects.SidecarsInjected,
		"container %q of %s %q gets the profile too", container["name"], e.obj.GetKind(), e.obj.GetName())
}

func ensureMap(parent engine.Fields, name string) engine.Fields {
	fields, ok := parent[name].(engine.Fields)
	if !ok {
		fields = engine.Fields{}
		parent[name] = fields
	}
	return fields
}

// fillResources sets the requests and limits that the container lacks. The user's own values always stay.
func (e *workloadEdit) fillResources(container engine.Fields, profile *infrav1.HardwareProfile) error {
	resources := ensureMap(container, "resources")
	requests := ensureMap(resources, "requests")
	limits := ensureMap(resources, "limits")
	ownRequests := maps.Clone(requests)
	ownLimits := maps.Clone(limits)
	if err := e.fillRequests(requests, profile); err != nil {
		return err
	}
	if err := e.fillLimits(requests, limits, profile); err != nil {
		return err
	}
	for _, identifier := range profile.Spec.Identifiers {
		name := identifier.Identifier
		untouched := ownRequests[name] != nil && ownLimits[name] != nil
		if untouched || validForPod(name, requests[name], limits[name]) {
			continue
		}
		leftInvalid := e.Defects.Hit(defects.InvalidInjection,
			"profile %q leaves %s with request %v and limit %v", profile.Name, name, requests[name], limits[name])
		if leftInvalid {
			continue
		}
		if ownLimits[name] != nil {
			requests[name] = limits[name]
		} else {
			limits[name] = requests[name]
		}
	}
	return nil
}

func (e *workloadEdit) fillRequests(requests engine.Fields, profile *infrav1.HardwareProfile) error {
	for _, identifier := range profile.Spec.Identifiers {
		name := identifier.Identifier
		missing := requests[name] == nil
		quantity, err := resource.ParseQuantity(identifier.DefaultCount.String())
		// The workbenches operator also refuses a count that it has no use for.
		if err != nil && (missing || e.byWorkbenches()) {
			return fmt.Errorf("failed to convert resource quantity for %s: %w", name, err)
		}
		if missing {
			requests[name] = quantity.String()
		}
	}
	return nil
}

func (e *workloadEdit) fillLimits(requests, limits engine.Fields, profile *infrav1.HardwareProfile) error {
	for _, identifier := range profile.Spec.Identifiers {
		name := identifier.Identifier
		if limits[name] != nil {
			continue
		}
		if e.limitFollowsRequest(name) {
			limits[name] = requests[name]
			continue
		}
		if identifier.MaxCount == nil {
			continue
		}
		quantity, err := resource.ParseQuantity(identifier.MaxCount.String())
		if err != nil && e.Release.Has(extendedLimitIsRequest) {
			return fmt.Errorf("failed to convert max resource quantity for %s: %w", name, err)
		}
		if err != nil {
			return fmt.Errorf("failed to convert resource quantity for %s: %w", name, err)
		}
		limits[name] = quantity.String()
	}
	return nil
}

// limitFollowsRequest reports whether a resource's limit is its request, as opposed to the profile's maximum.
func (e *workloadEdit) limitFollowsRequest(name string) bool {
	switch corev1.ResourceName(name) {
	case corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage:
		return e.Release.Has(limitIsRequest)
	default:
		return e.Release.Has(extendedLimitIsRequest)
	}
}

func quantityOf(value any) resource.Quantity {
	quantity, _ := resource.ParseQuantity(fmt.Sprint(value))
	return quantity
}

// validForPod reports whether a Pod may have this request with this limit.
func validForPod(name string, request, limit any) bool {
	extended := strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
	mustBeEqual := extended || strings.HasPrefix(name, "hugepages-")
	if limit == nil {
		return !mustBeEqual
	}
	requested := quantityOf(request)
	order := requested.Cmp(quantityOf(limit))
	if mustBeEqual {
		return order == 0
	}
	return order <= 0
}

// withdrawResources takes out the values that still are as the profile would have set them.
func (e *workloadEdit) withdrawResources(profile *infrav1.HardwareProfile) {
	for _, container := range e.containers() {
		resources, _ := container["resources"].(engine.Fields)
		for _, identifier := range profile.Spec.Identifiers {
			for _, list := range []string{"requests", "limits"} {
				values, _ := resources[list].(engine.Fields)
				value := quantityOf(values[identifier.Identifier])
				isDefault := value.Equal(quantityOf(&identifier.DefaultCount))
				isMaximum := list == "limits" && identifier.MaxCount != nil && value.Equal(quantityOf(identifier.MaxCount))
				if isDefault || isMaximum {
					delete(values, identifier.Identifier)
				}
			}
		}
	}
}
