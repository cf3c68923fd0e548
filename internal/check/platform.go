package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

// followPlatform waits for the operator, and says what became ready and why the rest did not.
func (c *checker) followPlatform(ctx context.Context, e *entry) error {
	if !c.reconciles() {
		e.note(reports.TopicNotChecked, nil, "odhsim makes no claim about readiness on release %s", c.Release.Name)
		return nil
	}
	stored := c.readStored(ctx, e.sent)
	if stored == nil {
		return errors.New("it was admitted, and cannot be read")
	}
	_, err := c.WaitUntilReconciled(ctx, stored)
	if errors.Is(err, testbed.ErrIgnored) {
		e.failUnless(c.choice.standsIn, "ignored", nil, "%v", err)
		return nil
	}
	if err != nil {
		return err
	}
	err = c.WaitUntilSteady(ctx)
	if err != nil {
		e.warn(topicNotReady, nil, "the platform does not come to rest: %v", err)
	}
	response := c.Read(ctx, stored)
	if response.Err != nil {
		return response.Err
	}
	status := api.StatusOf(response.Object)
	if kindOf(e.source) == api.DSCInitialization.GroupKind() {
		e.noteInitialization(status)
	} else {
		c.noteComponents(ctx, e, response.Object)
		e.noteReplaced(c.Release.Components, response.Object)
	}
	return nil
}

// noteInitialization gives one warning, since one cause shows in many conditions.
func (e *entry) noteInitialization(status common.Status) {
	var causes, effects []string
	for _, condition := range status.Conditions {
		// These are false when all is well, or when the manifest does not ask for the feature.
		expected := condition.Reason == "ReconcileCompleted" || condition.Reason == "Removed" ||
			strings.HasSuffix(condition.Reason, "NotConfigured")
		message := strings.Join(strings.Fields(cmp.Or(condition.Message, condition.Type+": "+condition.Reason)), " ")
		switch {
		case condition.Status != metav1.ConditionFalse || expected || slices.Contains(causes, message):
		case condition.Reason == "ConditionNotSet":
			effects = append(effects, message)
		default:
			causes = append(causes, message)
		}
	}
	if len(causes) == 0 {
		causes = effects
	}
	if len(causes) == 0 && status.Phase != "Ready" {
		causes = []string{"its phase is " + status.Phase}
	}
	if len(causes) > 0 {
		e.warn(topicNotReady, specPath, "%s", strings.Join(causes, "; "))
	}
}

func (c *checker) noteComponents(ctx context.Context, e *entry, dsc *unstructured.Unstructured) {
	status := api.StatusOf(dsc)
	var ready []string
	explained := false
	for _, component := range release.EveryComponent() {
		name := strings.TrimSuffix(component.ReadyCondition(), "Ready")
		condition := status.Condition(component.ReadyCondition())
		switch {
		case condition == nil || condition.Reason == "Removed":
		case condition.Status == metav1.ConditionTrue:
			ready = append(ready, name)
		case c.isOff(component, dsc):
		default:
			explained = true
			e.warn(topicNotReady, c.stanzaOf(component), "%s: %s", name, c.whyNotReady(ctx, component, *condition))
		}
	}
	overall := status.Condition("Ready")
	if !explained && overall != nil && overall.Status != metav1.ConditionTrue {
		e.warn(topicNotReady, nil, "%s", overall.Message)
	}
	if len(ready) > 0 {
		e.note("ready", nil, "%s", strings.Join(ready, ", "))
	}
}

// described returns a component as the release has it. One that only a newer target has is known by its key alone.
func (c *checker) described(component api.Component) release.Component {
	for _, described := range c.Release.Components {
		if described.Kind == component.Kind {
			return described
		}
	}
	return release.Component{Component: component}
}

// isOff is true of a component that nobody has asked for, whatever its condition says.
func (c *checker) isOff(component api.Component, dsc *unstructured.Unstructured) bool {
	described := c.described(component)
	hasSwitch := described.Key != "" || len(described.Follows) > 0
	return hasSwitch && described.StateIn(dsc) == common.Removed
}

// stanzaOf returns the place that switches a component on.
func (c *checker) stanzaOf(component api.Component) fieldpath.Path {
	follows := c.described(component).Follows
	if component.Key == "" && len(follows) > 0 {
		return slices.Concat(componentsPath, strings.Split(follows[len(follows)-1], "."))
	}
	return componentsPath.Child(component.Key)
}

// whyNotReady asks the component's own object where the DataScienceCluster only says that its pass ended early.
func (c *checker) whyNotReady(ctx context.Context, component api.Component, summary common.Condition) string {
	isVague := func(condition common.Condition) bool {
		return condition.Reason == "ConditionNotSet" || strings.Contains(condition.Message, "see status conditions")
	}
	if !isVague(summary) {
		return summary.Message
	}
	own := c.Read(ctx, api.Object(component.GVK(), "", component.ObjectName()))
	if own.Err != nil {
		return summary.Message
	}
	for _, condition := range api.StatusOf(own.Object).Conditions {
		if condition.Status == metav1.ConditionFalse && condition.Severity == "" && !isVague(condition) {
			return condition.Message
		}
	}
	return summary.Message
}

// noteReplaced points out a Managed stanza that the schema still admits, and that nothing acts on.
func (e *entry) noteReplaced(components release.Components, dsc *unstructured.Unstructured) {
	for _, component := range components {
		stanza := fieldpath.Path{"spec", "components", component.Replaces}
		if component.Replaces != "" && stanza.Child("managementState").In(dsc.Object) == string(common.Managed) {
			e.warn(topicNotReady, stanza, "%s is Managed, but nothing acts on it: use %s", component.Replaces, component.Key)
			e.suggest("Set %s to Removed, and %s to Managed.", component.Replaces, component.Key)
		}
	}
}
