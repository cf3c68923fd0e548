package platform

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

const modulesReady = "ModulesReady"

// gatherModules reports each module and its parts, and sums the modules up in ModulesReady.
func gatherModules(ctx context.Context, p *engine.Pass, entries engine.Fields) error {
	var unready []string
	enabled := 0
	for _, module := range p.Release.Components {
		if !module.Module {
			continue
		}
		state := module.StateIn(p.Object)
		entry := engine.Fields{stateField: state}
		entries[module.Key] = entry
		obj, err := p.Singleton(ctx, module.GVK())
		if err != nil {
			return err
		}
		reportParts(p, module, obj, entries)
		if state == common.Removed {
			p.SetFalseAsInfo(module.ReadyCondition(), "Removed", "Module ManagementState is set to Removed")
			continue
		}
		enabled++
		if listedAs := reportModule(p, module, obj, entry); listedAs != "" {
			unready = append(unready, listedAs)
		}
	}
	switch {
	case len(unready) > 0:
		p.SetFalse(modulesReady, "NotReady", "Some modules are not ready: "+strings.Join(unready, ", "))
	case enabled == 0:
		setTrueAsInfo(p, modulesReady, "NoManagedModules", "All registered modules have ManagementState Removed or are not configured")
	default:
		p.SetTrue(modulesReady)
	}
	return nil
}

// isStale reports whether a module's status is about an earlier spec.
func isStale(obj *unstructured.Unstructured) bool {
	observed, _, _ := unstructured.NestedInt64(obj.Object, "status", "observedGeneration")
	return observed > 0 && observed < obj.GetGeneration()
}

// reportModule sets an enabled module's condition. If the module is not ready, it returns how ModulesReady lists it.
func reportModule(p *engine.Pass, module release.Component, obj *unstructured.Unstructured, entry engine.Fields) string {
	if obj == nil {
		resource := schema.GroupResource{Group: api.ComponentGroup.Group, Resource: module.Plural}
		missing := apierrors.NewNotFound(resource, module.ObjectName())
		p.SetFalse(module.ReadyCondition(), "NotReady", "Failed to get module status: "+missing.Error())
		return module.Name()
	}
	if isStale(obj) {
		p.SetFalse(module.ReadyCondition(), "NotReady", "Module status is stale (observedGeneration < generation)")
		return module.Name() + " (stale)"
	}
	copyFields(obj, entry, "releases")
	ready := api.StatusOf(obj).Condition(engine.Ready)
	switch {
	case obj.GetDeletionTimestamp() != nil:
		reportDeleting(p, module)
	case ready == nil:
		p.SetFalse(module.ReadyCondition(), "NotReady", "Module has not reported a Ready condition yet")
	default:
		p.Set(common.Condition{Type: module.ReadyCondition(), Status: ready.Status, Reason: ready.Reason, Message: ready.Message})
		if ready.Status == metav1.ConditionTrue {
			return ""
		}
	}
	return module.Name()
}

// reportParts repeats what a module's object, which may be nil, says of its parts and gives as advice.
func reportParts(p *engine.Pass, module release.Component, obj *unstructured.Unstructured, entries engine.Fields) {
	moduleOn := module.StateIn(p.Object) != common.Removed
	for _, advice := range module.Advice {
		repeatCondition(p, obj, advice, moduleOn)
	}
	for _, part := range module.Parts {
		if part.Condition == "" {
			continue
		}
		state, _, _ := unstructured.NestedString(specOf(p, module, ""), part.Key, stateField)
		partOn := moduleOn && state == string(common.Managed)
		entries[part.Key] = engine.Fields{stateField: common.Removed}
		if partOn {
			entries[part.Key] = engine.Fields{stateField: common.Managed}
		}
		repeatCondition(p, obj, part.Condition, partOn)
	}
}

func repeatCondition(p *engine.Pass, obj *unstructured.Unstructured, conditionType string, enabled bool) {
	if !enabled {
		p.SetFalseAsInfo(conditionType, "Removed", "Submodule ManagementState is set to Removed")
		return
	}
	if obj == nil || api.StatusOf(obj).Condition(conditionType) == nil {
		const message = "Submodule is enabled (Managed) but the module operator has not reported its status yet"
		p.SetFalse(conditionType, "AwaitingReadiness", message)
		return
	}
	p.Set(*api.StatusOf(obj).Condition(conditionType))
}
