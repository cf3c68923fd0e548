package webhook

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/odhsim/odhsim/internal/api"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// containers returns the workload's containers, to be changed in place.
func (e *workloadEdit) containers() []engine.Fields {
	var all []engine.Fields
	switch value := e.field(e.workload.Path(e.workload.Containers)...).(type) {
	case engine.Fields:
		all = append(all, value)
	case []any:
		for _, item := range value {
			if container, ok := item.(engine.Fields); ok {
				all = append(all, container)
			}
		}
	}
	return all
}

func (e *workloadEdit) injectResources(profile *infrav1.HardwareProfile) error {
	if len(profile.Spec.Identifiers) == 0 {
		return nil
	}
	if len(e.containers()) == 0 && e.workload.Kind == api.LLMInferenceService.Kind {
		_ = unstructured.SetNestedSlice(e.obj.Object, []any{engine.Fields{"name": "main"}}, e.workload.Path(e.workload.Containers)...)
	}
	containers := e.containers()
	main := e.mainContainer(containers)
	for i, container := range containers {
		if i != main {
			injected := e.Defects.Hit(defects.SidecarsInjected,
				"container %q of %s %q gets the profile too", container["name"], e.obj.GetKind(), e.obj.GetName())
			if !injected {
				continue
			}
		}
		if err := e.fillResources(container, profile); err != nil {
			if e.workload.Kind == api.InferenceService.Kind {
				return fmt.Errorf("failed to apply resources to model: %w", err)
			}
			return fmt.Errorf("failed to apply resources to container %d: %w", i, err)
		}
	}
	return nil
}

// mainContainer returns the index of the container that is named after the workload or "main", or else of the first.
func (e *workloadEdit) mainContainer(containers []engine.Fields) int {
	for i, container := range containers {
		if container["name"] == e.obj.GetName() || container["name"] == "main" {
			return i
		}
	}
	return 0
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
	for _, identifier := range profile.Spec.Identifiers {
		name := identifier.Identifier
		ownRequest := requests[name] != nil
		ownLimit := limits[name] != nil
		if ownRequest && ownLimit {
			continue
		}
		if err := setCount(requests, name, &identifier.DefaultCount); err != nil {
			return err
		}
		if err := setCount(limits, name, identifier.MaxCount); err != nil {
			return err
		}
		if validForPod(name, requests[name], limits[name]) {
			continue
		}
		leftInvalid := e.Defects.Hit(defects.InvalidInjection,
			"profile %q leaves %s with request %v and limit %v", profile.Name, name, requests[name], limits[name])
		if leftInvalid {
			continue
		}
		if ownLimit {
			requests[name] = limits[name]
		} else {
			limits[name] = requests[name]
		}
	}
	return nil
}

func setCount(list engine.Fields, name string, count *intstr.IntOrString) error {
	if list[name] != nil || count == nil {
		return nil
	}
	quantity, err := resource.ParseQuantity(count.String())
	if err != nil {
		return fmt.Errorf("failed to convert resource quantity for %s: %w", name, err)
	}
	list[name] = quantity.String()
	return nil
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
