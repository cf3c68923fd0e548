package reports_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func twoShards() (first, second *reports.Result) {
	first = &reports.Result{Shard: &reports.Shard{Index: 0, Count: 2}}
	second = &reports.Result{Shard: &reports.Shard{Index: 1, Count: 2}}
	return first, second
}

func TestMergeNamesWhatDiffers(t *testing.T) {
	for what, edit := range map[string]func(*reports.Result){
		"command":           func(r *reports.Result) { r.Command = "fuzz" },
		"odhsim version":    func(r *reports.Result) { r.Odhsim = "other" },
		"number of shards":  func(r *reports.Result) { r.Shard.Count = 3 },
		"scenarios or seed": func(r *reports.Result) { r.Shard.Plan = "other" },
		"target":            func(r *reports.Result) { r.Claim = &reports.Claim{} },
	} {
		first, second := twoShards()
		edit(second)
		NewWithT(t).Expect(reports.Merge(first, second)).Error().To(MatchError(HaveSuffix("they differ in their " + what)))
	}
}

func TestAMergedRunIsIncompleteIfAnyShardIs(t *testing.T) {
	first, second := twoShards()
	first.Started = time.Unix(200, 0)
	second.Started = time.Unix(100, 0)
	second.Incomplete = "interrupted"
	NewWithT(t).Expect(reports.Merge(first, second)).To(And(
		HaveField("Incomplete", "shard 1: interrupted"),
		HaveField("Started", second.Started)))
}

func TestMergedCampaignsAddUpAndKeepTheWorstFate(t *testing.T) {
	g := NewWithT(t)
	campaign := func(unreached, fate string, rule reports.RuleCoverage) *reports.Campaign {
		stored := &reports.Tier{Name: "stored", Mutations: 2, Seconds: 1}
		return &reports.Campaign{
			Rounds:     1,
			Tiers:      []reports.Tier{{Mutations: 10, Accepted: 5, Seconds: 2, Stored: stored}},
			Fields:     4,
			Unreached:  []string{"neither", unreached},
			Rules:      []reports.RuleCoverage{rule, {Rule: "silent"}},
			Conversion: []reports.ConversionRow{{Field: "f", Fate: fate}},
		}
	}
	first, second := twoShards()
	first.Campaign = campaign("a", "kept", reports.RuleCoverage{Accepted: "1"})
	second.Campaign = campaign("b", "lost", reports.RuleCoverage{Rejected: "2"})
	whole, err := reports.Merge(first, second)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(whole.Campaign.Conversion).To(HaveExactElements(HaveField("Fate", "lost")))
	text := render(t, whole.WriteText)
	g.Expect(text).To(ContainSubstring("2 rounds: 3 of 4 fields reached; 1 of 2 rules both accepted and refused something"))
	g.Expect(text).To(MatchRegexp(`Never fired: .*silent`))
	g.Expect(text).To(MatchRegexp(`dry runs: +16 mutations, +62% accepted, 8.0 a second`))
	g.Expect(first.Campaign).To(Equal(campaign("a", "kept", reports.RuleCoverage{Accepted: "1"})), "a shard was changed")
}

func TestAFindingOfTwoShardsIsListedOnceUnlessOnlyOneIsKnown(t *testing.T) {
	for _, test := range []struct{ found, want []reports.Outcome }{
		{[]reports.Outcome{reports.Failed, reports.Failed}, []reports.Outcome{reports.Failed}},
		{[]reports.Outcome{reports.Skipped, reports.Failed}, []reports.Outcome{reports.Failed}},
		{[]reports.Outcome{reports.Failed, reports.Skipped}, []reports.Outcome{reports.Failed}},
		{[]reports.Outcome{reports.Known, reports.Failed}, []reports.Outcome{reports.Known, reports.Failed}},
	} {
		g := NewWithT(t)
		first, second := twoShards()
		first.Cases = []reports.Case{{Suite: reports.CampaignSuite, Outcome: test.found[0]}}
		second.Cases = []reports.Case{{Suite: reports.CampaignSuite, Outcome: test.found[1]}}
		whole, err := reports.Merge(first, second)
		g.Expect(err).NotTo(HaveOccurred())
		var outcomes []reports.Outcome
		for _, c := range whole.Cases {
			outcomes = append(outcomes, c.Outcome)
		}
		g.Expect(outcomes).To(Equal(test.want))
	}
}
