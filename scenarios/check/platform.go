package check

import (
	"context"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/scenarios/fieldpath"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
)

// followPlatform waits for the operator, and says what became ready and why the rest did not.
func (c *checker) followPlatform(ctx context.Context, e *entry) error {
	stored := c.readStored(ctx, e.sent)
	if stored == nil {
		return errors.New("it was admitted, and cannot be read")
	}
	if _, err := c.PickedUp(ctx, stored); errors.Is(err, sim.ErrIgnored) {
		e.fail("ignored", nil, "%v", err)
		return nil
	} else if err != nil {
		return err
	}
	if err := c.Rest(ctx); err != nil {
		e.note("not ready", nil, "the platform does not come to rest: %v", err)
	}
	response := c.Read(ctx, stored)
	if response.Err != nil {
		return response.Err
	}
	status := api.StatusOf(response.Object)
	if kindOf(e.source) == api.DSCInitialization.GroupKind() {
		if status.Phase != "Ready" {
			e.note("not ready", nil, "its phase is %s", status.Phase)
		}
		for _, condition := range status.Conditions {
			if condition.Status == metav1.ConditionFalse && condition.Reason != "ReconcileCompleted" && !strings.HasSuffix(condition.Reason, "NotConfigured") && condition.Reason != "Removed" {
				e.note("not ready", nil, "%s: %s: %s", condition.Type, condition.Reason, condition.Message)
			}
		}
		return nil
	}
	var ready []string
	explained := false
	for _, component := range api.Components {
		name := strings.TrimSuffix(component.ReadyCondition(), "Ready")
		switch condition := status.Condition(component.ReadyCondition()); {
		case condition == nil || condition.Reason == "Removed":
		case condition.Status == metav1.ConditionTrue:
			ready = append(ready, name)
		default:
			explained = true
			e.note("not ready", fieldpath.Path{"spec", "components", component.Key}, "%s: %s", name, condition.Message)
		}
	}
	if overall := status.Condition("Ready"); !explained && overall != nil && overall.Status != metav1.ConditionTrue {
		e.note("not ready", nil, "%s", overall.Message)
	}
	if len(ready) > 0 {
		e.note("ready", nil, "%s", strings.Join(ready, ", "))
	}
	return nil
}
