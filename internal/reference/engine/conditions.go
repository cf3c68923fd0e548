package engine

import (
	"cmp"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/release"
)

// Conditions that every kind has.
const (
	Ready       = "Ready"
	provisioned = "ProvisioningSucceeded"
)

// PreconditionFailed is the reason that goes with ErrPreconditions.
const PreconditionFailed = "PreConditionFailed"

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
	others := slices.DeleteFunc(p.conditions, func(c common.Condition) bool { return c.Type == condition.Type })
	p.conditions = append(others, condition)
}

// SetTrue records a true condition that has no reason.
func (p *Pass) SetTrue(conditionType string) {
	p.Set(common.Condition{Type: conditionType, Status: metav1.ConditionTrue})
}

// SetFalse records a false condition.
func (p *Pass) SetFalse(conditionType, reason, message string) {
	p.Set(common.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message})
}

// SetFalseAsInfo records a false condition that has no say in Ready.
func (p *Pass) SetFalseAsInfo(conditionType, reason, message string) {
	p.Set(common.Condition{
		Type:     conditionType,
		Status:   metav1.ConditionFalse,
		Reason:   reason,
		Message:  message,
		Severity: common.SeverityInfo,
	})
}

// HasTrueCondition reports whether an object's status has a condition, and it is true.
func HasTrueCondition(obj *unstructured.Unstructured, conditionType string) bool {
	condition := api.StatusOf(obj).Condition(conditionType)
	return condition != nil && condition.Status == metav1.ConditionTrue
}

// finish returns the status that the pass ends with.
func (p *Pass) finish(failure error) map[string]any {
	outcome := common.Condition{Type: provisioned, Status: metav1.ConditionTrue, ObservedGeneration: p.Object.GetGeneration()}
	if failure != nil {
		outcome.Status = metav1.ConditionFalse
		outcome.Reason = "Error"
		outcome.Message = failure.Error()
	}
	if errors.Is(failure, ErrPreconditions) {
		outcome.Reason = PreconditionFailed
	}
	p.Set(outcome)
	if p.Release.Has("preconditions") {
		p.failUnsetDependents()
	}
	leading := append([]string{Ready, provisioned}, p.controller.Dependents...)
	ready := p.readiness(leading)
	p.Set(ready)
	p.sortConditions(leading)
	p.setTransitionTimes()

	p.Status["conditions"] = p.conditions
	p.Status["phase"] = "Not Ready"
	if ready.Status == metav1.ConditionTrue {
		p.Status["phase"] = "Ready"
		p.Status["observedGeneration"] = p.Object.GetGeneration()
	}
	return p.Status
}

func (p *Pass) failUnsetDependents() {
	for _, dependent := range p.controller.Dependents {
		isSet := slices.ContainsFunc(p.conditions, func(c common.Condition) bool { return c.Type == dependent })
		if !isSet {
			p.SetFalse(dependent, "ConditionNotSet", "condition "+dependent+" was not set during reconciliation")
		}
	}
}

// sortConditions puts the leading types first, in the order given, and the rest after them by name.
func (p *Pass) sortConditions(leading []string) {
	rank := func(c common.Condition) int {
		index := slices.Index(leading, c.Type)
		if index < 0 {
			return len(leading)
		}
		return index
	}
	slices.SortFunc(p.conditions, func(a, b common.Condition) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Type, b.Type))
	})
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

// setTransitionTimes gives each condition the present time. One whose status has not changed should keep its old time.
func (p *Pass) setTransitionTimes() {
	now := metav1.Now().Rfc3339Copy()
	before := api.StatusOf(p.Object)
	for i := range p.conditions {
		condition := &p.conditions[i]
		condition.LastTransitionTime = now
		old := before.Condition(condition.Type)
		if old == nil || old.Status != condition.Status || old.LastTransitionTime.Equal(&now) {
			continue
		}
		const moved = "a condition of the %s got a new time and no new status"
		if p.isSetAfresh(condition.Type) && p.Defects.Hit(defects.TransitionTimeMoves, moved, p.Object.GetKind()) {
			continue
		}
		condition.LastTransitionTime = old.LastTransitionTime
	}
}

// isSetAfresh reports whether the real operator forgets a condition in each pass. A release that keeps them still resets
// those that sum up its own components.
func (p *Pass) isSetAfresh(conditionType string) bool {
	if !p.Release.Has("kept-conditions") {
		return true
	}
	sumsUp := func(c release.Component) bool { return !c.Module && c.ReadyCondition() == conditionType }
	return slices.ContainsFunc(p.Release.Components, sumsUp)
}
