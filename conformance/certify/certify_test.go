package certify

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios/fuzz"
)

// flawless returns a result in which every check passes, and the name of a core check.
func flawless(g *WithT) (*reports.Result, string) {
	result := &reports.Result{Campaign: &reports.Campaign{Rounds: CampaignRounds}, Claim: &reports.Claim{
		Implements: []string{"odh"}, Setting: reports.Setting{Suite: suiteDigest(), Flavour: "odh", PlatformRelease: "3.4.0"},
	}}
	checks, err := required(*result.Claim)
	g.Expect(err).NotTo(HaveOccurred())
	for _, c := range slices.DeleteFunc(checks, func(c check) bool { return c.kind != "" }) {
		suite, name, _ := strings.Cut(c.name, ": ")
		result.Cases = append(result.Cases, reports.Case{Suite: suite, Name: name, Tags: c.scenario.Tags, Outcome: reports.Passed})
	}
	return result, result.Cases[0].ID()
}

func TestEveryRequirementHasACheck(t *testing.T) {
	g := NewWithT(t)
	checks, err := catalogue()
	g.Expect(err).NotTo(HaveOccurred())
	for _, r := range Requirements {
		g.Expect(slices.ContainsFunc(checks, func(c check) bool { return c.ID == r.ID })).To(BeTrue(), r.ID)
	}
}

func TestGrades(t *testing.T) {
	_, core := flawless(NewWithT(t))
	waive := map[string]string{core: "a reason"}
	for name, row := range map[string]struct {
		change func(*reports.Result)
		want   reports.Grade
	}{
		"all pass":        {func(*reports.Result) {}, reports.Success},
		"a known failure": {func(r *reports.Result) { r.Cases[0].Outcome = reports.Known }, reports.Failure},
		"a skip":          {func(r *reports.Result) { r.Cases[0].Outcome = reports.Skipped }, reports.Partial},
		"a waiver":        {func(r *reports.Result) { r.Cases[0].Outcome, r.Claim.Waivers = reports.Failed, waive }, reports.Partial},
		"a stale waiver":  {func(r *reports.Result) { r.Claim.Waivers = waive }, reports.Failure},
		"a provisional failure": {func(r *reports.Result) {
			r.Cases[slices.IndexFunc(r.Cases, func(c reports.Case) bool { return slices.Contains(c.Tags, "@provisional") })].Outcome = reports.Failed
		}, reports.Success},
		"a new finding": {func(r *reports.Result) {
			r.Cases = append(r.Cases, reports.Case{Suite: fuzz.Suite, Tags: []string{"@rollback", "@DataScienceCluster"}, Outcome: reports.Failed})
		}, reports.Failure},
	} {
		g := NewWithT(t)
		result, _ := flawless(g)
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

func TestAnIncompleteOrFilteredRunGivesNoCertificate(t *testing.T) {
	for _, change := range []func(*reports.Result){
		func(r *reports.Result) { r.Incomplete = "interrupted" },
		func(r *reports.Result) { r.Cases = r.Cases[1:] },
		func(r *reports.Result) { r.Shard = &reports.Shard{Count: 2} },
		func(r *reports.Result) { r.Campaign.Rounds-- },
	} {
		g := NewWithT(t)
		result, _ := flawless(g)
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
		"another suite":              func(c *reports.Certificate) { c.Claim.Setting.Suite = "other" },
		"notice has been changed":    func(c *reports.Certificate) { c.Notice = "Certified" },
	} {
		g := NewWithT(t)
		result, _ := flawless(g)
		result.Cases[0].Outcome = reports.Failed
		certificate, err := Issue(result)
		g.Expect(err).NotTo(HaveOccurred())
		edit(certificate)
		g.Expect(Verify(certificate)).To(MatchError(ContainSubstring(want)))
	}
}
