package platform

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

const componentsReady = "ComponentsReady"

// copiedFields are the parts of a component's status that the DataScienceCluster repeats.
var copiedFields = []string{"releases", "url", "workbenchNamespace", "registriesNamespace"}

// gatherStatus reports the components as they are before this pass applies them.
func gatherStatus(ctx context.Context, p *engine.Pass) error {
	entries := engine.Fields{}
	p.Status["components"] = entries
	p.Status["release"] = p.Installed
	if p.Release.Has("modules") {
		if err := gatherModules(ctx, p, entries); err != nil {
			return err
		}
	}
	return gatherComponents(ctx, p, entries)
}

func gatherComponents(ctx context.Context, p *engine.Pass, entries engine.Fields) error {
	var unready []string
	enabled := 0
	for _, component := range inLevelOrder(p.Release.Components) {
		if component.Module {
			continue
		}
		state := component.StateIn(p.Object)
		entry := engine.Fields{stateField: state}
		if component.Key != "" {
			entries[component.Key] = entry
		}
		obj, err := p.Singleton(ctx, component.GVK())
		if err != nil {
			return err
		}
		var ready bool
		if state == common.Removed {
			ready = reportRemoved(p, component, obj)
		} else {
			enabled++
			ready = copyComponentStatus(p, component, obj, entry)
		}
		if !ready {
			unready = append(unready, component.Name())
		}
	}
	separator := ","
	noneManaged := "NoManagedComponents"
	if p.Release.Has("modules") {
		separator = ", "
		noneManaged = "All registered components have ManagementState Removed or are not configured"
	}
	switch {
	case len(unready) > 0:
		p.SetFalse(componentsReady, "NotReady", "Some components are not ready: "+strings.Join(unready, separator))
	case enabled == 0:
		setTrueAsInfo(p, componentsReady, "NoManagedComponents", noneManaged)
	default:
		p.SetTrue(componentsReady)
	}
	return nil
}

func setTrueAsInfo(p *engine.Pass, conditionType, reason, message string) {
	p.Set(common.Condition{
		Type: conditionType, Status: metav1.ConditionTrue, Reason: reason, Message: message, Severity: common.SeverityInfo,
	})
}

func reportDeleting(p *engine.Pass, component release.Component) {
	p.SetFalse(component.ReadyCondition(), "Deleting", "Component CR is being deleted")
}

// reportRemoved sets the condition of a component that is off, and returns false if that holds the platform back.
func reportRemoved(p *engine.Pass, component release.Component, obj *unstructured.Unstructured) bool {
	if obj != nil && obj.GetDeletionTimestamp() != nil && p.Release.Has("strict-readiness") {
		reportDeleting(p, component)
		return false
	}
	reason := "Removed"
	message := "Component ManagementState is set to Removed"
	if component.Kind == "ModelsAsService" && stateAt(p.Object, "kserve") != common.Managed {
		reason = "KServeDisabled"
		message = "KServe component is not managed, ModelsAsService requires KServe to be enabled"
	}
	if component.Replaces == "llamastackoperator" && stateAt(p.Object, component.Replaces) == common.Managed {
		message += ". LlamaStackOperator is set to Managed, it has been deprecated, please set it to Removed"
	}
	p.SetFalseAsInfo(component.ReadyCondition(), reason, message)
	return true
}

// copyComponentStatus copies an enabled component's status, and returns false if that holds the platform back.
func copyComponentStatus(p *engine.Pass, component release.Component, obj *unstructured.Unstructured, entry engine.Fields) bool {
	p.SetFalse(component.ReadyCondition(), "", "")
	if obj == nil {
		return false
	}
	copyFields(obj, entry, copiedFields...)
	ready := false
	for _, condition := range api.StatusOf(obj).Conditions {
		condition.ObservedGeneration = 0
		switch {
		case slices.Contains(component.Advice, condition.Type):
			p.Set(condition)
		case condition.Type == engine.Ready:
			unknownWillDo := condition.Status == metav1.ConditionUnknown && !p.Release.Has("strict-readiness")
			ready = condition.Status == metav1.ConditionTrue || unknownWillDo
			condition.Type = component.ReadyCondition()
			p.Set(condition)
		}
	}
	if obj.GetDeletionTimestamp() == nil || !ready && !p.Release.Has("strict-readiness") {
		return ready
	}
	if p.Defects.Hit(defects.DeletingCountsAsReady, "the %s is being deleted", component.Kind) {
		return true
	}
	reportDeleting(p, component)
	return false
}

func copyFields(obj *unstructured.Unstructured, entry engine.Fields, names ...string) {
	for _, name := range names {
		if value, found, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", name); found {
			entry[name] = value
		}
	}
}
