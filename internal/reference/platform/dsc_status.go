package platform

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
	for _, component := range p.Release.Components.Kinds() {
		entry := engine.Fields{stateField: stateOf(p.Object, component)}
		if component.Key != "" {
			entries[component.Key] = entry
		}
		if entry[stateField] == common.Removed {
			reportRemoved(p, component)
			continue
		}
		enabled++
		obj, err := p.Singleton(ctx, component.GVK())
		if err != nil {
			return err
		}
		ready := copyComponentStatus(p, component, obj, entry)
		if !ready {
			unready = append(unready, component.Name())
		}
	}
	p.Status["components"] = entries
	p.Status["release"] = p.Installed
	switch {
	case len(unready) > 0:
		p.SetFalse(componentsReady, "NotReady", "Some components are not ready: "+strings.Join(unready, ","))
	case enabled == 0:
		p.Set(common.Condition{
			Type:     componentsReady,
			Status:   metav1.ConditionTrue,
			Reason:   "NoManagedComponents",
			Message:  "NoManagedComponents",
			Severity: common.SeverityInfo,
		})
	default:
		p.SetTrue(componentsReady)
	}
	return nil
}

func reportRemoved(p *engine.Pass, component api.Component) {
	if component.Kind == "ModelsAsService" && stateAt(p.Object, "kserve") != common.Managed {
		const message = "KServe component is not managed, ModelsAsService requires KServe to be enabled"
		p.SetFalseAsInfo(component.ReadyCondition(), "KServeDisabled", message)
		return
	}
	p.SetFalseAsInfo(component.ReadyCondition(), "Removed", "Component ManagementState is set to Removed")
}

// copyComponentStatus copies an enabled component's status, and returns false if that holds the platform back.
func copyComponentStatus(p *engine.Pass, component api.Component, obj *unstructured.Unstructured, entry engine.Fields) bool {
	p.SetFalse(component.ReadyCondition(), "", "")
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
	if !ready || obj.GetDeletionTimestamp() == nil {
		return ready
	}
	if p.Defects.Hit(defects.DeletingCountsAsReady, "the %s is being deleted", component.Kind) {
		return true
	}
	p.SetFalse(component.ReadyCondition(), "Deleting", "Component is being deleted")
	return false
}
