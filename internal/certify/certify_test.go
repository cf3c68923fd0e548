package certify

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

// flawless returns a result in which every check has run and passed. Its first case is a core check.
func flawless(g *WithT) *reports.Result {
	claim := &reports.Claim{
		Implements: []string{"odh", "kmm", "olm"},
		Supports:   Features,
		Setting:    reports.Setting{Suite: suiteDigest(), Flavour: "odh", PlatformRelease: "3.4.0-ea.1"},
	}
	result := &reports.Result{Claim: claim, Campaign: &reports.Campaign{Rounds: CampaignRounds}, Bench: &reports.Bench{}}
	all, err := catalogue()
	g.Expect(err).NotTo(HaveOccurred())
	for _, c := range required(all, *claim) {
		if c.kind != "" {
			for _, invariant := range c.Parts {
				runs := reports.InvariantRuns{Invariant: invariant, Kind: c.kind, Runs: 1}
				result.Campaign.Invariants = append(result.Campaign.Invariants, runs)
			}
			continue
		}
		if c.load != "" {
			side := &reports.Measurement{Rounds: make([]reports.Round, LatencyRounds)}
			result.Bench.Loads = append(result.Bench.Loads, reports.LoadResult{Name: c.load, Target: side, Against: side})
		}
		group, name, _ := strings.Cut(c.Name, ": ")
		passed := reports.Case{ID: c.ID, Suite: group, Name: name, Tags: c.scenario.Tags, Outcome: reports.Passed}
		result.Cases = append(result.Cases, passed)
	}
	return result
}

func finding(invariant, kind string, outcome reports.Outcome, defects ...string) reports.Case {
	return reports.Case{Invariant: invariant, Kind: kind, Reproducer: "text", Outcome: outcome, Defects: defects}
}

func tagged(result *reports.Result, tag string) *reports.Case {
	return &result.Cases[slices.IndexFunc(result.Cases, func(c reports.Case) bool { return slices.Contains(c.Tags, tag) })]
}

func TestEveryRequirementHasACheckAndNoneIsAboutTheSimulator(t *testing.T) {
	g := NewWithT(t)
	checks, err := catalogue()
	g.Expect(err).NotTo(HaveOccurred())
	for _, r := range Requirements {
		g.Expect(checks).To(ContainElement(HaveField("Requirement", r.ID)), r.ID)
	}
	for _, c := range checks {
		g.Expect(c.scenario.Tags).NotTo(ContainElement(BeElementOf(suite.SimulatorTag, "@fleet")), c.Name)
	}
}

func TestGrades(t *testing.T) {
	adding := func(c reports.Case) func(*reports.Result) {
		return func(r *reports.Result) { r.Cases = append(r.Cases, c) }
	}
	waive := func(r *reports.Result, c *reports.Case) { r.Claim.Waivers = map[string]string{c.Title(): "a reason"} }
	for name, row := range map[string]struct {
		change func(*reports.Result)
		want   reports.Grade
	}{
		"all pass":        {func(*reports.Result) {}, reports.Success},
		"a known failure": {func(r *reports.Result) { r.Cases[0].Outcome = reports.Known }, reports.Failure},
		"a skip":          {func(r *reports.Result) { r.Cases[0].Outcome = reports.Skipped }, reports.Partial},
		"a stand-in":      {func(r *reports.Result) { r.Cases[0].StandIns = []string{"module a"} }, reports.Partial},
		"a stand-in in every run": {func(r *reports.Result) {
			r.Campaign.Invariants[0].AddStandIns([]string{"module a"})
		}, reports.Partial},
		"a stand-in in one run of two": {func(r *reports.Result) {
			r.Campaign.Invariants[0].Runs++
			r.Campaign.Invariants[0].AddStandIns([]string{"module a"})
		}, reports.Success},
		"a waiver": {func(r *reports.Result) {
			r.Cases[0].Outcome = reports.Failed
			waive(r, &r.Cases[0])
		}, reports.Partial},
		"a stale waiver":           {func(r *reports.Result) { waive(r, &r.Cases[0]) }, reports.Failure},
		"a waived race, by luck":   {func(r *reports.Result) { waive(r, tagged(r, "@defect:BUG-25")) }, reports.Partial},
		"a provisional failure":    {func(r *reports.Result) { tagged(r, "@provisional").Outcome = reports.Failed }, reports.Success},
		"a scenario that is lost":  {func(r *reports.Result) { r.Cases = r.Cases[1:] }, reports.Incomplete},
		"a load with no rounds":    {func(r *reports.Result) { r.Bench = nil }, reports.Incomplete},
		"a new finding":            {adding(finding("rollback", "DataScienceCluster", reports.Failed)), reports.Failure},
		"an unconfirmed finding":   {adding(finding("rollback", "DataScienceCluster", reports.Skipped)), reports.Incomplete},
		"a provisional finding":    {adding(finding("immutable-fields", "DSCInitialization", reports.Known, "BUG-24")), reports.Success},
		"a fault of our own model": {adding(finding("tiers-agree", "DSCInitialization", reports.Failed)), reports.Success},
	} {
		g := NewWithT(t)
		result := flawless(g)
		row.change(result)
		issued, err := Issue(result)
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(issued.Result).To(Equal(row.want), name)
		var text bytes.Buffer
		g.Expect(issued.Write(&text)).To(Succeed())
		read, err := Parse(name, text.Bytes())
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(Verify(read)).To(Succeed(), name)
	}
}

func TestEachInvariantMustRunAndMayFailItsRequirement(t *testing.T) {
	g := NewWithT(t)
	for i, entry := range flawless(g).Campaign.Invariants {
		result := flawless(g)
		result.Campaign.Invariants[i].Runs = 0
		g.Expect(Issue(result)).To(HaveField("Result", reports.Incomplete), "%+v", entry)

		result = flawless(g)
		result.Cases = append(result.Cases, finding(entry.Invariant, entry.Kind, reports.Failed))
		g.Expect(Issue(result)).To(HaveField("Result", reports.Failure), "%+v", entry)
	}
}

func TestAnInterruptedOrPartialRunGivesNoCertificate(t *testing.T) {
	for _, change := range []func(*reports.Result){
		func(r *reports.Result) { r.Incomplete = "interrupted" },
		func(r *reports.Result) { r.Shard = &reports.Shard{Count: 2} },
		func(r *reports.Result) { r.Campaign.Rounds-- },
	} {
		g := NewWithT(t)
		result := flawless(g)
		change(result)
		g.Expect(Issue(result)).Error().To(HaveOccurred())
	}
}

func TestVerifyRejectsEdits(t *testing.T) {
	for want, edit := range map[string]func(*reports.Certificate){
		"the evidence gives failure": func(c *reports.Certificate) { c.Result = reports.Success },
		"do not follow":              func(c *reports.Certificate) { c.Checks[0].Outcome = reports.Passed },
		"is missing":                 func(c *reports.Certificate) { c.Checks = c.Checks[1:] },
		"does not fit the waivers":   func(c *reports.Certificate) { c.Checks[0].Outcome = reports.Waived },
		"a part of it was not run":   func(c *reports.Certificate) { c.Checks[1].Runs = nil },
		"does not know":              func(c *reports.Certificate) { c.Claim.Setting.Suite = "other" },
		"notice has been changed":    func(c *reports.Certificate) { c.Notice = "Certified" },
	} {
		g := NewWithT(t)
		result := flawless(g)
		result.Cases[0].Outcome = reports.Failed
		certificate, err := Issue(result)
		g.Expect(err).NotTo(HaveOccurred())
		edit(certificate)
		g.Expect(Verify(certificate)).To(MatchError(ContainSubstring(want)))
	}
}
