package dsc

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const componentsReady = "ComponentsReady"

// copiedFields are the parts of a component's status that the DataScienceCluster repeats.
var copiedFields = []string{"releases", "url", "workbenchNamespace", "registriesNamespace"}

// gatherStatus reports the components as they are before this pass applies them.
func gatherStatus(ctx context.Context, p *engine.Pass) error {
	entries := engine.Fields{}
	var unready []string
	enabled := 0
	for _, component := range api.Components {
		entry := engine.Fields{stateField: stateOf(p.Object, component)}
		if component.Key != "" {
			entries[component.Key] = entry
		}
		if entry[stateField] == common.Removed {
			reportRemoved(p, component)
			continue
		}
		enabled++
		obj, err := p.Only(ctx, component.GVK())
		if err != nil {
			return err
		}
		if !mirror(p, component, obj, entry) {
			unready = append(unready, component.Name())
		}
	}
	p.Status["components"], p.Status["release"] = entries, p.Release
	switch {
	case len(unready) > 0:
		p.False(componentsReady, "NotReady", "Some components are not ready: "+strings.Join(unready, ","))
	case enabled == 0:
		p.Set(common.Condition{Type: componentsReady, Status: metav1.ConditionTrue, Reason: "NoManagedComponents", Message: "NoManagedComponents", Severity: common.SeverityInfo})
	default:
		p.True(componentsReady)
	}
	return nil
}

func reportRemoved(p *engine.Pass, component api.Component) {
	if component.Kind == "ModelsAsService" && stateAt(p.Object, "kserve") != common.Managed {
		p.Inform(component.ReadyCondition(), "KServeDisabled", "KServe component is not managed, ModelsAsService requires KServe to be enabled")
		return
	}
	p.Inform(component.ReadyCondition(), "Removed", "Component ManagementState is set to Removed")
}

// mirror copies an enabled component's status, and returns false if that holds the platform back.
func mirror(p *engine.Pass, component api.Component, obj *unstructured.Unstructured, entry engine.Fields) bool {
	p.False(component.ReadyCondition(), "", "")
	if obj == nil {
		return false
	}
	for _, field := range copiedFields {
		if value, found, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", field); found {
			entry[field] = value
		}
	}
	ready := false
	for _, condition := range api.StatusOf(obj).Conditions {
		condition.ObservedGeneration = 0
		switch {
		case strings.HasPrefix(condition.Type, "KserveLLMInferenceService"):
			p.Set(condition)
		case condition.Type == engine.Ready:
			ready = condition.Status != metav1.ConditionFalse
			condition.Type = component.ReadyCondition()
			p.Set(condition)
		}
	}
	if ready && obj.GetDeletionTimestamp() != nil && !p.Defects.Hit(defects.DeletingCountsAsReady, "the %s is being deleted", component.Kind) {
		p.False(component.ReadyCondition(), "Deleting", "Component is being deleted")
		return false
	}
	return ready
}
