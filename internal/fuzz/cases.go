package fuzz

import (
	"path"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/reports"
)

// cases returns the findings, and an error for each kind of which the server accepted nothing.
func (c *campaign) cases() []reports.Case {
	var cases []reports.Case
	for _, f := range c.findings {
		cases = append(cases, c.caseOf(f))
	}
	for _, s := range c.subjects {
		refusal, tried := c.ledger.refusals[s.name]
		if tried && c.ledger.accepted[s.name] == 0 {
			cases = append(cases, reports.Case{
				ID:      "accepted/" + s.name,
				Kind:    s.name,
				Suite:   reports.CampaignSuite,
				Name:    s.name + " accepts some mutation",
				Outcome: reports.Errored,
				Message: "no mutation was accepted, so nothing was tested; the last was refused with: " + refusal,
			})
		}
	}
	return cases
}

func (c *campaign) caseOf(f *finding) reports.Case {
	found := reports.Case{
		ID:         "finding/" + strings.TrimSuffix(path.Base(f.file()), ".feature"),
		Invariant:  f.invariant.Name,
		Kind:       f.subject.name,
		Suite:      reports.CampaignSuite,
		Name:       f.title(),
		Field:      f.path,
		Message:    f.Message,
		Outcome:    reports.Failed,
		Tags:       []string{"@" + f.invariant.Name, "@" + f.subject.name},
		File:       f.file(),
		Reproducer: f.feature(c.CRDPath),
	}
	id := f.defect()
	expected := slices.Contains(c.cluster.Target.Defects, id)
	if id != "" && (!expected || f.whyUnconfirmed != "") {
		found.Hits = []reports.Hit{{Defect: string(id), Detail: f.title()}}
	}
	switch {
	case f.whyUnconfirmed != "":
		found.Outcome = reports.Skipped
		found.Message = f.whyUnconfirmed + "\n" + found.Message
	case expected:
		found.Outcome = reports.Known
		found.Defects = []string{string(id)}
	case id != "":
		found.Message += "\nThis is " + string(id) + ", which the target does not list."
	}
	return found
}
