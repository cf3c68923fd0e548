package invariants

import (
	"context"
	"errors"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

func causesOf(response testbed.Response) []metav1.StatusCause {
	var refusal apierrors.APIStatus
	if errors.As(response.Err, &refusal) && refusal.Status().Details != nil {
		return refusal.Status().Details.Causes
	}
	return nil
}

func rulesEvaluate(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	_, err := t.play(ctx, sequence, dryRun, func(write mutation.Write, response testbed.Response) error {
		t.judged()
		for _, cause := range causesOf(response) {
			if rule, broken := t.kind.Version(write.Version).RuleOf(cause.Field, cause.Message); broken {
				t.violate(rule.Text(), rule.Node.Path.String(), "a rule cannot be evaluated: %s", cause.Message)
			}
		}
		return nil
	})
	return err
}

// Bypassed returns the transition rules that refuse going from the first state to the last, although one in
// between lacks the rule's node and so was never asked.
func Bypassed(ctx context.Context, version *schemas.Version, states []fields) []*schemas.Rule {
	var rules []*schemas.Rule
	for _, problem := range version.Admit(ctx, states[len(states)-1], states[0], false).Errors {
		rule, broken := version.RuleOf(problem.Field, problem.Detail)
		if rule != nil && !broken && rule.Transition() && slices.ContainsFunc(states, func(state fields) bool { return rule.Node.Path.In(state) == nil }) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func immutableFields(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	var states []fields
	version := t.kind.Version(sequence[0].Version)
	_, err := t.play(ctx, sequence, store, func(write mutation.Write, response testbed.Response) error {
		if response.Err == nil && write.Version == version.GVK.Version {
			states = append(states, content(response.Object))
		}
		if response.Err == nil && write.Verb == testbed.Create && api.UsualName(version.GVK.GroupKind()) != "" {
			// An operator's first pass may write the object back with its defaults, which would close the gap by chance.
			_, _ = t.WaitUntilReconciled(ctx, response.Object)
		}
		return nil
	})
	if err != nil || len(states) < 2 {
		return err
	}
	t.judged()
	for _, rule := range Bypassed(ctx, version, states) {
		t.violate(rule.Text(), rule.Node.Path.String(), "the rule %q is got round: the field went from %s to %s, by way of being absent",
			rule.Text(), api.JSON(rule.Node.Path.In(states[0])), api.JSON(rule.Node.Path.In(states[len(states)-1])))
	}
	return nil
}

// TwinSuffix ends the group of a twin.
const TwinSuffix = ".twin.odhsim.test"

// Twin returns a CRD with the same schemas in another group, where no webhook or controller touches its objects.
func Twin(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	twin := &apiextensionsv1.CustomResourceDefinition{Spec: *crd.Spec.DeepCopy()}
	twin.SetGroupVersionKind(api.CRD)
	twin.Spec.Group = strings.TrimSuffix(crd.Spec.Group, TwinSuffix) + TwinSuffix
	twin.Name = twin.Spec.Names.Plural + "." + twin.Spec.Group
	twin.Spec.Conversion = nil
	twin.Spec.Names.ShortNames = nil
	twin.Spec.Names.Categories = nil
	return twin
}

// InstallTwins serves the twins of CRDs, for as long as the cluster runs.
func InstallTwins(ctx context.Context, cluster *simulated.Cluster, crds ...*apiextensionsv1.CustomResourceDefinition) ([]*schemas.Kind, error) {
	var twins []*apiextensionsv1.CustomResourceDefinition
	var kinds []*schemas.Kind
	for _, crd := range crds {
		kind, err := schemas.New(Twin(crd))
		if err != nil {
			return nil, err
		}
		twins = append(twins, kind.CRD)
		kinds = append(kinds, kind)
	}
	return kinds, install.CRDs(ctx, cluster.Client, cluster.Config, twins...)
}

// tiersAgree is meant for a twin, and for writes that each give a whole body through one version.
func tiersAgree(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	var old fields
	_, err := t.play(ctx, sequence, dryRun, func(write mutation.Write, response testbed.Response) error {
		body := write.Body
		if write.Status {
			body = schemas.Set(old, []string{"status"}, body["status"])
		}
		verdict := t.kind.Version(write.Version).Admit(ctx, body, old, write.Status)
		var ours, theirs []string
		for _, problem := range verdict.Errors {
			ours = append(ours, problem.Field+": "+problem.ErrorBody())
		}
		for _, cause := range causesOf(response) {
			theirs = append(theirs, cause.Field+": "+cause.Message)
		}
		t.judged()
		// The server refuses unknown fields before it validates anything.
		sameCauses := len(verdict.Unknown) > 0 || slices.Equal(slices.Sorted(slices.Values(ours)), slices.Sorted(slices.Values(theirs)))
		if verdict.Accepted() != (response.Err == nil) || !sameCauses {
			t.violate("verdict", "", "in process: %v, unknown %v; the server: %v", ours, verdict.Unknown, response.Err)
		} else if response.Err == nil {
			old = verdict.Object
		}
		return nil
	})
	return err
}
