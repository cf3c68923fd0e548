package invariants

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// causesOf returns the faults that the server lists in a refusal.
func causesOf(err error) []metav1.StatusCause {
	var refusal apierrors.APIStatus
	if errors.As(err, &refusal) && refusal.Status().Details != nil {
		return refusal.Status().Details.Causes
	}
	return nil
}

func rulesEvaluate(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	_, err := t.sendAll(ctx, sequence, dryRun, func(write mutation.Write, response testbed.Response) error {
		t.noteVerdict()
		for _, cause := range causesOf(response.Err) {
			rule, unevaluated := t.kind.Version(write.Version).RuleOf(cause.Field, cause.Message)
			if unevaluated {
				t.noteViolation(rule.Text(), rule.Node.Path.String(), "a rule cannot be evaluated: %s", cause.Message)
			}
		}
		return nil
	})
	return err
}

// Bypassed returns the transition rules that refuse going from the first state to the last, although one in
// between lacks the rule's node and so was never asked.
func Bypassed(ctx context.Context, version *schemas.Version, states []fields) []*schemas.Rule {
	direct := version.Admit(ctx, states[len(states)-1], states[0], false)
	var rules []*schemas.Rule
	for _, problem := range direct.Errors {
		rule, unevaluated := version.RuleOf(problem.Field, problem.Detail)
		if rule == nil || unevaluated || !rule.Transition() {
			continue
		}
		lacksNode := func(state fields) bool { return rule.Node.Path.In(state) == nil }
		if slices.ContainsFunc(states, lacksNode) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func immutableFields(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	var states []fields
	version := t.kind.Version(sequence[0].Version)
	_, err := t.sendAll(ctx, sequence, store, func(write mutation.Write, response testbed.Response) error {
		if response.Refused() {
			return nil
		}
		if write.Version == version.GVK.Version {
			states = append(states, content(response.Object))
		}
		if write.Verb == testbed.Create && api.UsualName(version.GVK.GroupKind()) != "" {
			// An operator's first pass may write the object back with its defaults, which by chance would keep the field from being absent.
			_, _ = t.WaitUntilReconciled(ctx, response.Object)
		}
		return nil
	})
	if err != nil || len(states) < 2 {
		return err
	}
	t.noteVerdict()
	for _, rule := range Bypassed(ctx, version, states) {
		path := rule.Node.Path
		t.noteViolation(rule.Text(), path.String(), "the rule %q is got round: the field went from %s to %s, by way of being absent",
			rule.Text(), api.JSON(path.In(states[0])), api.JSON(path.In(states[len(states)-1])))
	}
	return nil
}
