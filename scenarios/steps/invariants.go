package steps

import (
	"cmp"
	"context"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/scenarios/invariants"
	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim/api"
)

var invariantSteps = simulated([]Step{{
	Phrase: "the invariant {text} holds[ at {text}] for these writes to {object} {yaml}",
	Meaning: "Makes the writes, checks one of the invariants below, for one field if that is given, and undoes them. " +
		"odhsim fuzz writes its findings with this step",
	Example: `the invariant "reads-back" holds for these writes to the DSCInitialization [{verb: create, version: v2, body: {spec: {}}}]`,
	run:     checkInvariant,
}})

func checkInvariant(ctx context.Context, w *World, a args) error {
	invariant, unknown := invariants.Named(a.text(0))
	query, queryErr := w.query(a, 2)
	writes, err := a.value(3)
	var sequence mutation.Sequence
	if err = cmp.Or(unknown, queryErr, err, api.Reshape(writes, &sequence)); err != nil {
		return err
	}
	mapping, err := api.Mapping(w.Client.RESTMapper(), query.Kind.GroupKind())
	if err != nil {
		return err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := w.Client.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd); err != nil {
		return err
	}
	kind, err := schemas.New(crd)
	if err != nil {
		return err
	}
	outcome, err := invariant.Check(ctx, w.Cluster, kind, sequence)
	for _, violation := range outcome.Violations {
		if !a.given(1) || violation.Field == a.text(1) {
			return errors.New(violation.Message)
		}
	}
	if err != nil {
		return errors.Join(ErrUndecided, err)
	}
	return nil
}

// ErrUndecided marks a check that could not be carried out, and so says nothing about the invariant.
var ErrUndecided = errors.New("the invariant could not be checked")
