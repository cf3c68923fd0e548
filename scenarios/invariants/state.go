package invariants

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
)

// A state is what a platform has come to, as facts by name. Times, IDs and generations are left out.
type state map[string]string

var operands = func() await.Query {
	selector, _ := labels.Parse(api.PartOfLabel)
	return await.Query{Kind: api.Deployment, Labels: selector}
}()

func (t *trial) capture(ctx context.Context) (state, error) {
	kinds := []schema.GroupVersionKind{api.DSCInitialization, api.Monitoring}
	if t.kind.Stored.GVK.Kind == api.DataScienceCluster.Kind {
		kinds = []schema.GroupVersionKind{api.DataScienceCluster}
		for _, component := range api.Components {
			kinds = append(kinds, component.GVK())
		}
	}
	facts := state{}
	for i, kind := range kinds {
		list, err := await.Query{Kind: kind}.List(ctx, t.Client)
		if err != nil {
			return nil, err
		}
		for _, obj := range list.Items {
			if facts[kind.Kind+" phase"] = api.Text(&obj, "status", "phase"); i > 0 {
				facts[kind.Kind+" spec"] = show(obj.Object["spec"])
			}
			for _, condition := range api.StatusOf(&obj).Conditions {
				facts[kind.Kind+" condition "+condition.Type] = string(condition.Status) + " " + condition.Reason
			}
		}
	}
	deployments, err := operands.List(ctx, t.Client)
	for _, deployment := range deployments.Items {
		if owner := deployment.GetLabels()[api.PartOfLabel]; slices.ContainsFunc(api.Components, func(c api.Component) bool { return c.Name() == owner }) {
			facts["operands of "+owner] = "deployed"
		}
	}
	return facts, err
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

func available(deployments []unstructured.Unstructured) error {
	for _, deployment := range deployments {
		wanted, _, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas")
		ready, _, _ := unstructured.NestedInt64(deployment.Object, "status", "readyReplicas")
		if ready != wanted || deployment.GetDeletionTimestamp() != nil {
			return fmt.Errorf("%s has %d of %d pods ready", deployment.GetName(), ready, wanted)
		}
	}
	return nil
}

// rest waits until the target is idle and the pods that it asked for are ready. An idle target may only be waiting for those.
func (t *trial) rest(ctx context.Context) error {
	for {
		if err := t.Settle(ctx); err != nil {
			return err
		}
		if await.Now(ctx, t.Client, operands, available) == nil {
			return nil
		}
		if err := t.Await(ctx, operands, available); err != nil {
			return err
		}
	}
}

// settledState returns a state once it has been seen twice running.
func (t *trial) settledState(ctx context.Context) (state, error) {
	var previous state
	for {
		if err := t.rest(ctx); err != nil {
			return nil, err
		}
		current, err := t.capture(ctx)
		if err != nil || previous != nil && maps.Equal(current, previous) {
			return current, err
		}
		previous = current
	}
}
