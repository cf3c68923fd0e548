package injection

import (
	"fmt"
	"slices"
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
func (e *edit) containers() []engine.Fields {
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

func (e *edit) injectResources(profile *infrav1.HardwareProfile) error {
	if len(profile.Spec.Identifiers) == 0 {
		return nil
	}
	if len(e.containers()) == 0 && e.workload.Kind == api.LLMInferenceService.Kind {
		_ = unstructured.SetNestedSlice(e.obj.Object, []any{engine.Fields{"name": "main"}}, e.workload.Path(e.workload.Containers)...)
	}
	containers := e.containers()
	main := max(0, slices.IndexFunc(containers, func(c engine.Fields) bool { return c["name"] == e.obj.GetName() || c["name"] == "main" }))
	for i, container := range containers {
		if i != main && !e.Defects.Hit(defects.SidecarsInjected, "container %q of %s %q gets the profile too", container["name"], e.obj.GetKind(), e.obj.GetName()) {
			continue
		}
		if err := e.fill(container, profile); err != nil {
			if e.workload.Kind == api.InferenceService.Kind {
				return fmt.Errorf("failed to apply resources to model: %w", err)
			}
			return fmt.Errorf("failed to apply resources to container %d: %w", i, err)
		}
	}
	return nil
}

func section(parent engine.Fields, name string) engine.Fields {
	fields, ok := parent[name].(engine.Fields)
	if !ok {
		fields = engine.Fields{}
		parent[name] = fields
	}
	return fields
}

func (e *edit) fill(container engine.Fields, profile *infrav1.HardwareProfile) error {
	requests, limits := section(section(container, "resources"), "requests"), section(section(container, "resources"), "limits")
	for _, identifier := range profile.Spec.Identifiers {
		name := identifier.Identifier
		ownRequest, ownLimit := requests[name] != nil, limits[name] != nil
		if err := setCount(requests, name, &identifier.DefaultCount); err != nil {
			return err
		}
		if err := setCount(limits, name, identifier.MaxCount); err != nil {
			return err
		}
		if ownRequest && ownLimit || fits(name, requests[name], limits[name]) ||
			e.Defects.Hit(defects.InvalidInjection, "profile %q leaves %s with request %v and limit %v", profile.Name, name, requests[name], limits[name]) {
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

// fits reports whether a Pod may have this request with this limit.
func fits(name string, request, limit any) bool {
	exact := strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/") || strings.HasPrefix(name, "hugepages-")
	if limit == nil {
		return !exact
	}
	order := new(quantityOf(request)).Cmp(quantityOf(limit))
	return order == 0 || order < 0 && !exact
}

// withdrawResources takes out the values that still are as the profile would have set them.
func (e *edit) withdrawResources(profile *infrav1.HardwareProfile) {
	for _, container := range e.containers() {
		resources, _ := container["resources"].(engine.Fields)
		for _, identifier := range profile.Spec.Identifiers {
			for _, list := range []string{"requests", "limits"} {
				values, _ := resources[list].(engine.Fields)
				value := quantityOf(values[identifier.Identifier])
				if value.Equal(quantityOf(&identifier.DefaultCount)) || list == "limits" && identifier.MaxCount != nil && value.Equal(quantityOf(identifier.MaxCount)) {
					delete(values, identifier.Identifier)
				}
			}
		}
	}
}
