package invariants

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/testbed"
)

// A state is what a platform has come to, as facts by name. Times, IDs and generations are left out.
type state map[string]string

// conditionFact stands between the kind and the type in the name of a fact about a condition.
const conditionFact = " condition "

// operandsFact stands before a component's name in the name of the fact that it has Deployments.
const operandsFact = "operands of "

// hasConditions reports whether the target has written a status at all.
func (s state) hasConditions() bool {
	for fact := range s {
		if strings.Contains(fact, conditionFact) {
			return true
		}
	}
	return false
}

func (t *trial) currentState(ctx context.Context) (state, error) {
	if t.isOwnKind() {
		return t.ownState(ctx)
	}
	kinds := []schema.GroupVersionKind{api.DSCInitialization, api.Monitoring}
	if t.kind.Stored.GVK.Kind == api.DataScienceCluster.Kind {
		kinds = []schema.GroupVersionKind{api.DataScienceCluster}
		for _, component := range t.Release.Components.Kinds() {
			kinds = append(kinds, component.GVK())
		}
	}
	facts := state{}
	for i, kind := range kinds {
		list, err := await.Query{Kind: kind}.List(ctx, t.Client)
		// A module's kind is served only once the module has been deployed.
		if meta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("listing each %s: %w", kind.Kind, err)
		}
		for _, obj := range list.Items {
			facts[kind.Kind+" phase"] = api.Text(&obj, "status", "phase")
			// The first kind's spec is what was written, and not something that the target made.
			if i > 0 {
				facts[kind.Kind+" spec"] = api.JSON(obj.Object["spec"])
			}
			for _, condition := range api.StatusOf(&obj).Conditions {
				facts[kind.Kind+conditionFact+condition.Type] = string(condition.Status) + " " + condition.Reason
			}
		}
	}
	deployments, err := testbed.Operands.List(ctx, t.Client)
	if err != nil {
		return nil, fmt.Errorf("listing the components' Deployments: %w", err)
	}
	for _, deployment := range deployments.Items {
		owner := deployment.GetLabels()[api.PartOfLabel]
		if slices.ContainsFunc(t.Release.Components.Kinds(), func(c api.Component) bool { return c.Name() == owner }) {
			facts[operandsFact+owner] = "deployed"
		}
	}
	return facts, nil
}

// without leaves out the facts about one kind.
func (s state) without(kind string) state {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(fact, _ string) bool { return strings.HasPrefix(fact, kind+" ") })
	return kept
}

// withoutModules leaves out what a module has a say in: its own object, and all of the DataScienceCluster's status but the
// conditions of the other components. A stand-in for a module is always ready, so those tell nothing of the target.
func (s state) withoutModules(components release.Components) state {
	kept := s.without(api.DataScienceCluster.Kind)
	for _, component := range components {
		if component.Module {
			kept = kept.without(component.Kind)
			delete(kept, operandsFact+component.Name())
			continue
		}
		ready := api.DataScienceCluster.Kind + conditionFact + component.ReadyCondition()
		if value, known := s[ready]; known {
			kept[ready] = value
		}
	}
	return kept
}

// difference describes the first fact on which two states differ, and names it; both are empty if there is none.
func (s state) difference(other state) (fact, description string) {
	all := maps.Clone(s)
	maps.Copy(all, other)
	for _, fact := range slices.Sorted(maps.Keys(all)) {
		if s[fact] != other[fact] {
			return fact, fmt.Sprintf("%s is %q against %q", fact, strings.TrimSpace(s[fact]), strings.TrimSpace(other[fact]))
		}
	}
	return "", ""
}

// settledState returns a state once it has been seen twice in a row.
func (t *trial) settledState(ctx context.Context) (state, error) {
	var previous state
	for {
		if err := t.WaitUntilSteady(ctx); err != nil {
			return nil, fmt.Errorf("waiting for the end state: %w", err)
		}
		current, err := t.currentState(ctx)
		if err != nil {
			return nil, err
		}
		if previous != nil && maps.Equal(current, previous) {
			return current, nil
		}
		previous = current
	}
}
