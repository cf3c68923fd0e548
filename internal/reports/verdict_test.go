package reports_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestAResultWithNoVerdictIsNoPass(t *testing.T) {
	g := NewWithT(t)
	skipped := []reports.Case{{Outcome: reports.Skipped}}
	for _, result := range []*reports.Result{{}, {Cases: skipped}} {
		g.Expect(result.Untested()).To(HavePrefix("nothing was tested"))
		g.Expect(result.Verdict()).To(Equal("Nothing tested"))
	}
	g.Expect(passedRun().Untested()).To(BeEmpty())
	g.Expect((&reports.Result{Cases: skipped, Shard: &reports.Shard{}}).Untested()).To(BeEmpty())
}

func TestAnInvariantPassesOnlyIfSomeShardRanIt(t *testing.T) {
	g := NewWithT(t)
	shard := func(index, rollbacks int, findings ...reports.Case) *reports.Result {
		runs := []reports.InvariantRuns{
			{Invariant: "rollback", Kind: "K", Runs: rollbacks},
			{Invariant: "never", Kind: "K"},
			{Invariant: "broken", Kind: "K", Runs: 1},
		}
		campaign := &reports.Campaign{Invariants: runs}
		return &reports.Result{Shard: &reports.Shard{Index: index, Count: 2}, Campaign: campaign, Cases: findings}
	}
	unconfirmed := reports.Case{Suite: reports.CampaignSuite, Invariant: "broken", Kind: "K", Reproducer: "text", Outcome: reports.Skipped}
	whole, err := reports.Merge(shard(0, 0), shard(1, 2, unconfirmed))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(whole.Campaign.InvariantCases(whole.Cases)).To(HaveExactElements(
		And(HaveField("Name", "K keeps rollback"), HaveField("Outcome", reports.Passed), HaveField("Message", "runs: 2")),
		And(HaveField("Name", "K keeps never"), HaveField("Outcome", reports.Skipped))))
}

func TestDryRunsAndStoredWritesAreRatedApart(t *testing.T) {
	campaign := reports.Campaign{Tiers: []reports.Tier{{Mutations: 110, Seconds: 3, Stored: &reports.Tier{Mutations: 10, Seconds: 2}}}}
	NewWithT(t).Expect(campaign.Rates()).To(HaveExactElements(HaveField("Rate()", 100.0), HaveField("Rate()", 5.0)))
}

func TestEveryFormatOfAComparisonSaysThatTheTargetsDiffer(t *testing.T) {
	g := NewWithT(t)
	older := passedRun()
	newer := passedRun()
	g.Expect(render(t, reports.Compare(older, newer).WriteText)).NotTo(ContainSubstring("different"))
	older.Subject.Name = "my-operator"
	older.Cases[0].Outcome = reports.Failed
	comparison := reports.Compare(older, newer)
	cases := comparison.AsResult()
	for _, text := range []string{
		render(t, comparison.WriteText), render(t, comparison.WriteMarkdown),
		render(t, cases.WriteJUnit), render(t, cases.WriteHTML), render(t, cases.WriteGitHub),
	} {
		g.Expect(text).To(And(ContainSubstring("different targets"), ContainSubstring("my-operator")))
	}
	g.Expect(render(t, comparison.WriteJSON)).To(And(ContainSubstring(`"kind": "fixed"`), ContainSubstring(`target \"my-operator\"`)))
}

func TestARaceThatDoesNotShowIsNotFixed(t *testing.T) {
	raced := passedRun()
	passed := passedRun()
	raced.Cases[0].Outcome = reports.Known
	raced.Cases[0].Intermittent = true
	for _, comparison := range []*reports.Comparison{reports.Compare(raced, passed), reports.Compare(passed, raced)} {
		NewWithT(t).Expect(comparison.Differences).To(HaveExactElements(HaveField("Kind", "changed")))
	}
}
