package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

var invariantSteps = needingSimulator([]Step{
	{
		Phrase: "the invariant {invariant:text} holds[ at {field:text}] for these writes to {object} {writes:yaml}",
		Meaning: "Makes the writes, checks one of the invariants below, for one field if that is given, and undoes them. " +
			"odhsim fuzz writes its findings with this step",
		Example: `the invariant "reads-back" holds for these writes to the DSCInitialization ` +
			`[{verb: create, version: v2, body: {spec: {}}}]`,
		run: checkInvariant,
	},
	{
		Phrase: "a twin of the CRD {name:text}[ from {path:text}]",
		Meaning: "Serves the schemas of a CRD with " + invariants.TwinSuffix + " added to its group, " +
			"where no webhook or controller acts. It is read from the cluster, or from a file or folder",
		Example: `a twin of the CRD "widgets.example.test" from "config/crd"`,
		run:     serveTwin,
	},
})

// ErrUndecided marks a check that could not be carried out, and so says nothing about the invariant.
var ErrUndecided = errors.New("the invariant could not be checked")

// A brokenInvariant holds all the ways in which one check found an invariant broken.
type brokenInvariant struct{ facts []defects.Fact }

func (b *brokenInvariant) Error() string {
	var messages []string
	for _, fact := range b.facts {
		if !slices.Contains(messages, fact.Value) {
			messages = append(messages, fact.Value)
		}
	}
	return strings.Join(messages, "\n")
}

func checkInvariant(ctx context.Context, w *World, a args) error {
	invariant, err := invariants.Named(a.text("invariant"))
	if err != nil {
		return Mistake(err.Error())
	}
	writes, err := a.value("writes")
	if err != nil {
		return err
	}
	var sequence mutation.Sequence
	if err := api.Reshape(writes, &sequence); err != nil {
		return mistakef("reading the writes: %v", err)
	}
	kind, err := w.schemasOf(ctx, a)
	if err != nil {
		return err
	}
	field := a.text("field")
	if field != "" && !kind.HasField(field) {
		return mistakef("no version of a %s has a field %s, so nothing would be checked", kind.Stored.GVK.Kind, field)
	}
	outcome, err := w.simulator.checkInvariant(ctx, invariant, kind, sequence)
	broken := &brokenInvariant{}
	for _, violation := range outcome.Violations {
		if !a.given("field") || violation.Field == field {
			broken.facts = append(broken.facts, invariant.Fact(kind, violation))
		}
	}
	switch {
	case len(broken.facts) > 0:
		return broken
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUndecided, err)
	case outcome.Verdicts == 0 && outcome.Refused() == 0:
		// Refusing the writes is one way to fix a fault, but taking them and doing nothing is not.
		return fmt.Errorf("%w: these writes give it nothing to judge", ErrUndecided)
	}
	return nil
}

// schemasOf compiles the served CRD of the {object} argument.
func (w *World) schemasOf(ctx context.Context, a args) (*schemas.Kind, error) {
	query, err := w.query(a)
	if err != nil {
		return nil, err
	}
	mapping, err := api.Mapping(w.Client.RESTMapper(), query.Kind.GroupKind())
	if err != nil {
		return nil, err
	}
	crd, err := w.servedCRD(ctx, mapping.Resource.GroupResource().String())
	if err != nil {
		return nil, err
	}
	return schemas.New(crd)
}

func (w *World) servedCRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := w.Client.Get(ctx, client.ObjectKey{Name: name}, crd); err != nil {
		return nil, fmt.Errorf("reading the CRD from the cluster: %w", err)
	}
	return crd, nil
}

func serveTwin(ctx context.Context, w *World, a args) error {
	var crd *apiextensionsv1.CustomResourceDefinition
	var err error
	if a.given("path") {
		crd, err = readCRD(a.text("name"), a.text("path"))
	} else {
		crd, err = w.servedCRD(ctx, a.text("name"))
	}
	if err != nil {
		return err
	}
	twin := &unstructured.Unstructured{}
	if err := api.Reshape(invariants.Twin(crd), &twin.Object); err != nil {
		return err
	}
	return w.send(ctx, mustSucceed, testbed.Request{Verb: testbed.Apply, Object: testbed.Portable(twin)})
}

func readCRD(name, path string) (*apiextensionsv1.CustomResourceDefinition, error) {
	found, err := schemas.Read(path)
	if err != nil {
		return nil, Mistake(err.Error())
	}
	for _, crd := range found.CRDs {
		if crd.Name == name {
			return crd, nil
		}
	}
	return nil, mistakef("%s holds no CRD named %s", path, name)
}
