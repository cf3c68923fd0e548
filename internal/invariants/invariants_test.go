package invariants

import (
	"cmp"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
)

type object = unstructured.Unstructured

var widgets = testbedtest.Widgets()

// An example is one check of a target, and what it must come to.
type example struct {
	name string
	// kind is widgets if it is nil.
	kind   *schemas.Kind
	writes string
	// target gives the server its behaviour. If it is nil, the server only validates.
	target func(*testbedtest.Server)
	// violation is the whole message of the first violation, as a regular expression. It is empty if the invariant holds.
	violation string
	field     string
	// noVerdict is set if the check must show nothing either way.
	noVerdict bool
}

// run checks an invariant with a clock on which waiting takes no time.
func (e example) run(t *testing.T, invariant Invariant) (outcome Outcome, err error) {
	synctest.Test(t, func(t *testing.T) {
		cluster, server := testbedtest.New(t.Context())
		server.Admit = testbedtest.Validating(widgets)
		if e.target != nil {
			e.target(server)
		}
		outcome, err = invariant.Check(t.Context(), cluster, cmp.Or(e.kind, widgets), testbedtest.Parse[mutation.Sequence](e.writes))
	})
	return outcome, err
}

func checkExamples(t *testing.T, invariant Invariant, examples ...example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			g := NewWithT(t)
			outcome, err := e.run(t, invariant)
			g.Expect(err).To(Succeed())
			g.Expect(outcome.Verdicts == 0).To(Equal(e.noVerdict), "%+v", outcome)
			if e.violation == "" {
				g.Expect(outcome.Violations).To(BeEmpty())
				return
			}
			g.Expect(outcome.Violations).ToNot(BeEmpty())
			g.Expect(outcome.Violations[0].Message).To(MatchRegexp("^" + e.violation + "$"))
			g.Expect(outcome.Violations[0].Field).To(Equal(e.field))
		})
	}
}

// specs returns a creation through v2 with the first spec, and an update for each of the others.
func specs(first string, others ...string) string {
	writes := fmt.Sprintf("- {verb: create, version: v2, body: {spec: %s}}\n", first)
	for _, spec := range others {
		writes += fmt.Sprintf("- {verb: update, version: v2, body: {spec: %s}}\n", spec)
	}
	return writes
}

func admitting(admit func(obj, old *object) error) func(*testbedtest.Server) {
	return func(server *testbedtest.Server) { server.Admit = admit }
}

func refusingWith(refusal error) func(*testbedtest.Server) {
	return admitting(func(_, _ *object) error { return refusal })
}

func TestEachInvariantIsFoundByItsName(t *testing.T) {
	g := NewWithT(t)
	for _, invariant := range All {
		g.Expect(Named(invariant.Name)).To(HaveField("Claim", invariant.Claim))
	}
	_, err := Named("roundtrip")
	g.Expect(err).To(MatchError(ContainSubstring("round-trip")))
}

func TestACheckThatCannotBeMadeIsAnError(t *testing.T) {
	for want, e := range map[string]example{
		"the first write must be a create":         {writes: `[{verb: patch, version: v2}]`},
		`widgets.example.test has no version "v3"`: {writes: `[{verb: create, version: v3}]`},
		"sending a create through v2: no answer":   {writes: specs("{}"), target: refusingWith(errors.New("no answer"))},
	} {
		_, err := e.run(t, RoundTrip)
		NewWithT(t).Expect(err).To(MatchError(want))
	}
}

func TestWritesAreCountedOnceWhateverTheConflicts(t *testing.T) {
	g := NewWithT(t)
	validate := testbedtest.Validating(widgets)
	conflicts := 2
	conflictAtFirst := func(obj, old *object) error {
		if old != nil && conflicts > 0 {
			conflicts--
			return apierrors.NewConflict(schema.GroupResource{}, "", errors.New("changed"))
		}
		return validate(obj, old)
	}
	outcome, err := example{writes: specs("{}", "{size: 1}", "{size: 11}", "{}"), target: admitting(conflictAtFirst)}.run(t, RulesEvaluate)
	g.Expect(err).To(Succeed())
	g.Expect(outcome.StoredWrites).To(Equal(Count{Sent: 3, Admitted: 2}))
	g.Expect(outcome.DryRuns).To(Equal(Count{Sent: 1, Admitted: 1}))
	g.Expect(outcome.Refused()).To(Equal(1))
}
