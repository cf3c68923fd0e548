package fuzz

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
)

var widgets = testbedtest.Widgets()

func twinOf(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) *schemas.Kind {
	twin, err := schemas.New(invariants.Twin(crd))
	if err != nil {
		t.Fatal(err)
	}
	return twin
}

// widgetCampaign returns a campaign of one round that is ready to search a server in memory.
func widgetCampaign(t *testing.T, options Options) (*campaign, *testbedtest.Server) {
	cluster, server := testbedtest.New(t.Context())
	server.Admit = testbedtest.Validating(widgets)
	options.Progress = func(string) {}
	options.Rounds = max(1, options.Rounds)
	c := &campaign{Options: options, cluster: cluster, examined: map[string]int{}}
	err := c.setSubjects([]*apiextensionsv1.CustomResourceDefinition{widgets.CRD}, []*schemas.Kind{twinOf(t, widgets.CRD)})
	if err != nil {
		t.Fatal(err)
	}
	return c, server
}

func titlesOf(c *campaign) []string {
	var titles []string
	for _, f := range c.findings {
		titles = append(titles, f.title())
	}
	return titles
}

func refuseAll(_, _ *unstructured.Unstructured) error { return apierrors.NewBadRequest("no") }

func TestARoundFindsShrinksAndConfirmsTheFaultsOfACRD(t *testing.T) {
	g := NewWithT(t)
	c, _ := widgetCampaign(t, Options{Seed: 1})
	g.Expect(c.search(t.Context())).To(Succeed())
	g.Expect(titlesOf(c)).To(Equal([]string{
		"Widget breaks immutable-fields at spec.colour",
		"Widget breaks rules-evaluate at spec.limits",
	}))
	g.Expect(c.cases()).To(HaveEach(HaveField("Outcome", reports.Skipped)), "nothing is confirmed yet")
	g.Expect(c.confirm(t.Context())).To(Succeed())
	g.Expect(c.cases()).To(HaveEach(HaveField("Outcome", reports.Failed)))

	report := &c.ledger.Campaign
	c.coverage.fill(report)
	g.Expect(report.Rounds).To(Equal(1))
	g.Expect(report.Unreached).To(BeEmpty())
	g.Expect(report.Invariants).To(HaveLen(7))
	g.Expect(report.Invariants).To(HaveEach(HaveField("Runs", BeNumerically(">", 0))))

	// A finding that a clean cluster does not show is no failure.
	c.Fresh = func(ctx context.Context) (*simulated.Cluster, error) {
		cluster, server := testbedtest.New(ctx)
		server.Admit = refuseAll
		return cluster, nil
	}
	g.Expect(c.confirm(t.Context())).To(Succeed())
	g.Expect(c.cases()).To(HaveEach(HaveField("Message", HavePrefix("it did not show again on a clean cluster"))))

	c.Fresh = func(context.Context) (*simulated.Cluster, error) { return nil, errors.New("no room") }
	g.Expect(c.confirm(t.Context())).To(MatchError("starting a cluster to confirm the findings on: no room"))
}

func TestAServerThatDoesNotAnswerEndsTheWork(t *testing.T) {
	c, server := widgetCampaign(t, Options{})
	server.Admit = func(_, _ *unstructured.Unstructured) error { return errors.New("no answer") }
	NewWithT(t).Expect(c.dryRuns(t.Context(), 0)).To(MatchError(MatchRegexp("^checking tiers-agree on a Widget: .*no answer")))
}

func TestOnlyTheSeedRoundAndWorkDecideAMutation(t *testing.T) {
	g := NewWithT(t)
	draw := func(seed int64, round int, work string) string {
		c, _ := widgetCampaign(t, Options{Seed: seed})
		generator := c.generator(round, work)
		drawn := ""
		for range 10 {
			sequence, _ := mutate(t.Context(), generator, widgets.Stored)
			drawn += api.JSON(sequence)
		}
		return drawn
	}
	first := draw(1, 3, "a")
	g.Expect(draw(1, 3, "a")).To(Equal(first))
	g.Expect([]string{draw(2, 3, "a"), draw(1, 7, "a"), draw(1, 3, "b")}).ToNot(ContainElement(first))
}

func namesOf(all []invariants.Invariant) []string {
	var names []string
	for _, invariant := range all {
		names = append(names, invariant.Name)
	}
	return names
}

func TestEachSlowInvariantGetsATurn(t *testing.T) {
	g := NewWithT(t)
	c, _ := widgetCampaign(t, Options{})
	turnsUpTo := func(rounds int) []string {
		var names []string
		for round := range rounds {
			names = append(names, namesOf(c.turnsIn(round))...)
		}
		return names
	}
	g.Expect(turnsUpTo(7)).To(ContainElements(namesOf(c.slowInvariants())))
	g.Expect(turnsUpTo(9)).ToNot(ContainElement(invariants.LikeReference.Name))
	c.cluster.Target.Kind = testbed.Process
	g.Expect(turnsUpTo(9)).To(ContainElements(namesOf(c.slowInvariants())))
	c.EveryInvariant = true
	for rounds := 1; rounds < 10; rounds++ {
		c.Rounds = rounds
		g.Expect(turnsUpTo(rounds)).To(ConsistOf(namesOf(c.slowInvariants())), "%d rounds", rounds)
	}
}

func TestCRDsOfTheUserAreJudgedByTheirSchemasAndToldApartByGroup(t *testing.T) {
	g := NewWithT(t)
	other := widgets.CRD.DeepCopy()
	other.Spec.Group = "other.test"
	c := &campaign{Options: Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{widgets.CRD, other}}}
	g.Expect(c.setSubjects(c.CRDs, []*schemas.Kind{twinOf(t, widgets.CRD), twinOf(t, other)})).To(Succeed())
	g.Expect(c.subjects[0].name).To(Equal("Widget.example.test"))
	g.Expect(c.subjects[1].name).To(Equal("Widget.other.test"))
	g.Expect(namesOf(c.invariantsFor(c.subjects[0]))).To(ConsistOf("tiers-agree", "rules-evaluate", "immutable-fields"))
}

func TestAnInvariantWithNoVerdictIsNotRunAndSaysWhy(t *testing.T) {
	for kind, obstacle := range map[schema.GroupVersionKind]string{
		api.DSCInitialization:  "no chain of edits was both admitted and reconciled",
		api.DataScienceCluster: invariants.ErrNoPlatform.Error(),
	} {
		g := NewWithT(t)
		c, server := widgetCampaign(t, Options{})
		server.Admit = refuseAll
		crd := widgets.CRD.DeepCopy()
		crd.Spec.Group = kind.Group
		crd.Spec.Names.Kind = kind.Kind
		c.subjects = nil
		g.Expect(c.setSubjects([]*apiextensionsv1.CustomResourceDefinition{crd}, []*schemas.Kind{twinOf(t, crd)})).To(Succeed())
		g.Expect(c.reconciled(t.Context(), 1)).To(Succeed())
		g.Expect(c.ledger.RunsOf("same-end-state", kind.Kind)).To(And(HaveField("Runs", 0), HaveField("Obstacle", obstacle)))
	}
}

func TestTheLedgerCountsStoredWritesApart(t *testing.T) {
	g := NewWithT(t)
	c, _ := widgetCampaign(t, Options{})
	j := job{subject: c.subjects[0], invariant: invariants.RoundTrip}
	c.ledger.addCheck(j, invariants.Outcome{DryRuns: invariants.Count{Sent: 4, Admitted: 1}}, time.Second)
	c.ledger.addCheck(j, invariants.Outcome{Verdicts: 9, StoredWrites: invariants.Count{Sent: 3, Admitted: 2}}, 2*time.Second)
	g.Expect(c.ledger.RunsOf("round-trip", "Widget").Runs).To(Equal(1))
	tier := c.ledger.Tiers[serverTier]
	g.Expect(tier).To(And(HaveField("Mutations", 7), HaveField("Accepted", 3)))
	g.Expect(tier.Stored).To(Equal(&reports.Tier{Name: "stored writes", Mutations: 3, Accepted: 2, Seconds: 2}))
}

func TestAKindOfWhichNothingIsAcceptedIsAnError(t *testing.T) {
	g := NewWithT(t)
	c, _ := widgetCampaign(t, Options{})
	c.ledger.refusals["Widget"] = "too big"
	g.Expect(c.cases()).To(ConsistOf(And(HaveField("Outcome", reports.Errored), HaveField("Message", HaveSuffix("too big")))))
	c.ledger.accepted["Widget"] = 1
	g.Expect(c.cases()).To(BeEmpty())
}
