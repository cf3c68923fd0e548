package engine

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
)

// Conditions that every kind has.
const (
	Ready       = "Ready"
	provisioned = "ProvisioningSucceeded"
)

// A Pass is one reconciliation of one object. It starts with no conditions.
type Pass struct {
	*Env
	// Object must not be changed.
	Object *unstructured.Unstructured
	// Status starts as the object's. Set or delete its own fields here; finish adds the common ones.
	Status map[string]any

	controller *Controller
	conditions []common.Condition
	applied    map[objectID]bool
}

// Set records a condition, as the most recent.
func (p *Pass) Set(condition common.Condition) {
	p.conditions = append(slices.DeleteFunc(p.conditions, func(c common.Condition) bool { return c.Type == condition.Type }), condition)
}

// True records a true condition that has no reason.
func (p *Pass) True(conditionType string) {
	p.Set(common.Condition{Type: conditionType, Status: metav1.ConditionTrue})
}

// False records a false condition.
func (p *Pass) False(conditionType, reason, message string) {
	p.Set(common.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message})
}

// Inform records a false condition that has no say in Ready.
func (p *Pass) Inform(conditionType, reason, message string) {
	p.Set(common.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message, Severity: common.SeverityInfo})
}

// finish returns the status that the pass ends with.
func (p *Pass) finish(failure error) map[string]any {
	outcome := common.Condition{Type: provisioned, Status: metav1.ConditionTrue, ObservedGeneration: p.Object.GetGeneration()}
	if failure != nil {
		outcome.Status, outcome.Reason, outcome.Message = metav1.ConditionFalse, "Error", failure.Error()
	}
	p.Set(outcome)
	leading := append([]string{Ready, provisioned}, p.controller.Dependents...)
	ready := p.readiness(leading)
	p.Set(ready)
	rank := func(c common.Condition) int { return slices.Index(append(slices.Clip(leading), c.Type), c.Type) }
	slices.SortFunc(p.conditions, func(a, b common.Condition) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Type, b.Type)) })
	p.stampTimes()

	p.Status["conditions"], p.Status["phase"] = p.conditions, "Not Ready"
	if ready.Status == metav1.ConditionTrue {
		p.Status["phase"], p.Status["observedGeneration"] = "Ready", p.Object.GetGeneration()
	}
	return p.Status
}

// readiness copies the most recent false dependent, or failing that an unknown one.
func (p *Pass) readiness(dependents []string) common.Condition {
	for _, status := range []metav1.ConditionStatus{metav1.ConditionFalse, metav1.ConditionUnknown} {
		for _, c := range slices.Backward(p.conditions) {
			if c.Status == status && c.Severity == "" && slices.Contains(dependents, c.Type) {
				return common.Condition{Type: Ready, Status: status, Reason: c.Reason, Message: c.Message}
			}
		}
	}
	return common.Condition{Type: Ready, Status: metav1.ConditionTrue}
}

func (p *Pass) stampTimes() {
	now, before := metav1.Now().Rfc3339Copy(), api.StatusOf(p.Object)
	for i := range p.conditions {
		c := &p.conditions[i]
		c.LastTransitionTime = now
		old := before.Condition(c.Type)
		if old != nil && old.Status == c.Status && !old.LastTransitionTime.Equal(&now) &&
			!p.Defects.Hit(defects.TransitionTimeMoves, "a condition of the %s got a new time and no new status", p.Object.GetKind()) {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
}
