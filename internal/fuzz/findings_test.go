package fuzz

import (
	"cmp"
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
)

func unevaluatedLimits(c *campaign, specs ...string) suspect {
	return suspect{
		job:       job{subject: c.subjects[0], invariant: invariants.RulesEvaluate, sequence: updates(specs...)},
		Violation: invariants.Violation{Cause: "low is above high", Field: "spec.limits"},
	}
}

func TestSuspectsOfOneFaultBecomeOneSmallFinding(t *testing.T) {
	g := NewWithT(t)
	c, _ := widgetCampaign(t, Options{})
	c.suspects = []suspect{
		unevaluatedLimits(c, "{note: a}", "{size: 1}", "{limits: {high: 1}}"),
		unevaluatedLimits(c, "{note: a, size: 3, limits: {low: 1}}"),
	}
	c.examineSuspects(t.Context(), t.Context())
	g.Expect(c.findings).To(HaveLen(1))
	g.Expect(c.findings[0].sequence).To(Equal(updates("{limits: {}}")))
	g.Expect(c.findings[0].Message).To(HavePrefix("a rule cannot be evaluated"))
}

func TestAFindingIsKeptUnshrunkOnceTheSearchHasEnded(t *testing.T) {
	c, _ := widgetCampaign(t, Options{})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	seen := unevaluatedLimits(c, "{note: a, limits: {low: 1}}")
	c.suspects = []suspect{seen}
	c.examineSuspects(t.Context(), ended)
	NewWithT(t).Expect(c.findings[0].sequence).To(Equal(seen.sequence))
}

func TestOnlyWhatTheServerHasShownIsAFinding(t *testing.T) {
	g := NewWithT(t)
	c, server := widgetCampaign(t, Options{})
	server.Admit = refuseAll
	seen := unevaluatedLimits(c, "{limits: {}}")
	c.examine(t.Context(), t.Context(), seen)
	g.Expect(c.findings).To(BeEmpty())

	seen.Message = "seen once"
	c.examine(t.Context(), t.Context(), seen)
	g.Expect(c.findings).To(HaveLen(1))
	g.Expect(c.findings[0].repeated).To(BeFalse())

	server.Admit = testbedtest.Validating(widgets)
	c.examine(t.Context(), t.Context(), seen)
	g.Expect(c.findings).To(HaveLen(1))
	g.Expect(c.findings[0].repeated).To(BeTrue())
}

// kueueFinding is of a DataScienceCluster whose versions disagree with this message.
func kueueFinding(message string) *finding {
	kind := &schemas.Kind{CRD: widgets.CRD, Stored: &schemas.Version{GVK: api.DataScienceCluster}}
	j := job{subject: subject{kind: kind, name: "DSC"}, invariant: invariants.VersionsAgree, sequence: updates("{}")}
	return &finding{suspect: suspect{job: j, Violation: invariants.Violation{Message: message}}, path: "spec", repeated: true}
}

const knownMessage = "v2 admits what v1 refuses: Managed is no longer supported"

func TestAKnownDefectDoesNotHideANewFaultAtTheSameField(t *testing.T) {
	g := NewWithT(t)
	known := kueueFinding(knownMessage)
	knownAgain := kueueFinding(knownMessage + " here")
	knownAgain.path = "elsewhere"
	unknown := kueueFinding("v2 admits what v1 refuses: something else")
	g.Expect(knownAgain.signature()).To(Equal(known.signature()))
	g.Expect(unknown.signature()).ToNot(Equal(known.signature()))
	g.Expect(known.covers(knownAgain.suspect)).To(BeTrue())
	g.Expect(known.covers(unknown.suspect)).To(BeFalse())

	c, _ := widgetCampaign(t, Options{})
	c.addFinding(known)
	c.addFinding(knownAgain)
	c.addFinding(unknown)
	g.Expect(titlesOf(c)).To(Equal([]string{"DSC breaks versions-agree at spec", "DSC breaks versions-agree at spec (in a new way)"}))
}

func TestAFindingIsKnownOnlyIfTheTargetListsItsDefect(t *testing.T) {
	g := NewWithT(t)
	c, _ := widgetCampaign(t, Options{})
	f := kueueFinding(knownMessage)
	g.Expect(c.caseOf(f)).To(And(HaveField("Outcome", reports.Failed), HaveField("Message", HaveSuffix("the target does not list."))))
	c.cluster.Target.Defects = []defects.ID{defects.KueueManagedAdmitted}
	g.Expect(c.caseOf(f)).To(And(HaveField("Outcome", reports.Known), HaveField("Reproducer", ContainSubstring("BUG-2\n"))))
	g.Expect(c.caseOf(kueueFinding("something else")).Outcome).To(Equal(reports.Failed))
	f.whyUnconfirmed = "no time"
	g.Expect(c.caseOf(f)).To(And(HaveField("Outcome", reports.Skipped), HaveField("Hits", HaveLen(1))))
}

func TestSuspectsAreExaminedInOneOrderHoweverTheyCame(t *testing.T) {
	c, _ := widgetCampaign(t, Options{})
	sorted := []suspect{unevaluatedLimits(c, "{note: b}"), unevaluatedLimits(c, "{note: c}"), unevaluatedLimits(c, "{note: aa}")}
	for i, s := range sorted {
		for j, other := range sorted {
			NewWithT(t).Expect(bySignatureThenSize(s, other)).To(Equal(cmp.Compare(i, j)))
		}
	}
}
