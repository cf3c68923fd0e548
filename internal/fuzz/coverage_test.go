package fuzz

import (
	"math/rand"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
)

// updates returns a creation of a widget with the first spec, and an update for each of the others.
func updates(specs ...string) mutation.Sequence {
	var states []schemas.Fields
	for _, spec := range specs {
		states = append(states, testbedtest.Parse[schemas.Fields]("spec: "+spec))
	}
	return mutation.Updates(widgets.Stored, states...)
}

func TestARuleKeepsItsFirstExampleOfEachVerdict(t *testing.T) {
	g := NewWithT(t)
	c := newCoverage([]*schemas.Kind{widgets})
	add := func(specs ...string) string {
		sequence := updates(specs...)
		var old schemas.Fields
		if len(sequence) > 1 {
			old = sequence[0].Body
		}
		c.add(widgets.Stored, sequence, widgets.Stored.Admit(t.Context(), sequence[len(sequence)-1].Body, old, false))
		return api.JSON(sequence)
	}
	broken := add("{limits: {low: 1}, note: refused}")
	rejected := add("{limits: {low: 2, high: 1}}")
	accepted := add("{limits: {low: 1, high: 2}}")
	add("{limits: {low: 3, high: 4}}")
	// The transition rule is not asked about either of these.
	add("{colour: red}")
	add("{}", "{colour: red}")
	kept := add("{colour: red}", "{colour: red}")

	var report reports.Campaign
	c.fill(&report)
	g.Expect(report.Rules).To(ContainElements(
		And(HaveField("Broken", broken), HaveField("Rejected", rejected), HaveField("Accepted", accepted)),
		And(HaveField("Field", "spec.colour"), HaveField("Accepted", kept), HaveField("Rejected", "")),
	))
	g.Expect(report.Unreached).To(ContainElements("Widget v2 spec.note", "Widget v1 spec.colour"))
	g.Expect(report.Unreached).ToNot(ContainElement("Widget v2 spec.colour"))
}

func TestAFieldHasItsWorstFateInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 20 {
		c := newCoverage(nil)
		for _, i := range random.Perm(len(schemas.Fates)) {
			c.addConversions(widgets, []invariants.Conversion{{Field: "b", Fate: schemas.Fates[i]}, {Field: "a", Fate: schemas.Kept}})
		}
		var report reports.Campaign
		c.fill(&report)
		NewWithT(t).Expect(report.Conversion).To(Equal([]reports.ConversionRow{
			{Kind: "Widget", Field: "a", Fate: string(schemas.Kept)},
			{Kind: "Widget", Field: "b", Fate: string(schemas.Lost)},
		}))
	}
}
