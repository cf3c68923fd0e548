package certify

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios"
	"github.com/odhsim/odhsim/scenarios/fuzz"
	"github.com/odhsim/odhsim/scenarios/invariants"
)

const (
	certificateKind = "ConformanceReport"
	selfIssued      = "This report is self-issued: whoever ran odhsim made it. It is not a certification by Red Hat or any other vendor."
	selfTest        = "This is a self-test of odhsim's own reference, and says nothing about any product. "
)

func notice(claim reports.Claim) string {
	if claim.SelfTest {
		return selfTest + selfIssued
	}
	return selfIssued
}

// Issue returns the certificate for a whole, complete result of certify.
func Issue(result *reports.Result) (*reports.Certificate, error) {
	switch {
	case result.Claim == nil || result.Shard != nil || result.Incomplete != "" || result.Count(reports.Errored) > 0,
		result.Campaign == nil || result.Campaign.Rounds < CampaignRounds:
		return nil, errors.New("only a whole and complete run of certify gives a certificate")
	case result.Claim.Setting.Suite != suiteDigest():
		return nil, fmt.Errorf("the result is from another suite: use odhsim %s", result.Claim.Setting.Odhsim)
	}
	checks, err := required(*result.Claim)
	if err != nil {
		return nil, err
	}
	certificate := &reports.Certificate{
		Version: reports.CertificateVersion, Kind: certificateKind, Notice: notice(*result.Claim), Date: result.Started.UTC().Truncate(time.Second), Claim: *result.Claim,
	}
	for _, c := range checks {
		evidence, err := c.evidenceIn(result.Cases)
		if err != nil {
			return nil, err
		}
		switch reason, waived := result.Claim.Waivers[c.name]; {
		case waived && evidence.Outcome == reports.Passed:
			evidence.Outcome, evidence.Note = reports.Failed, "it passes, so its waiver is no longer needed: remove the waiver"
		case waived:
			evidence.Outcome, evidence.Note = reports.Waived, reason
		}
		certificate.Checks = append(certificate.Checks, evidence)
	}
	certificate.Result, certificate.Profiles = grade(*result.Claim, checks, certificate.Checks)
	return certificate, nil
}

func (c check) evidenceIn(cases []reports.Case) (reports.Check, error) {
	evidence := reports.Check{ID: c.name, Requirement: c.ID, Outcome: reports.Passed}
	if c.kind != "" {
		for _, finding := range cases {
			// A defect that the target does not list is recognised all the same.
			for _, hit := range finding.Hits {
				finding.Defects = append(slices.Clip(finding.Defects), hit.Defect)
			}
			if c.covers(finding) && finding.Outcome != reports.Skipped && !onlyOurOpinion(finding.Defects) {
				evidence.Outcome, evidence.Defects = reports.Failed, reports.SortDefects(append(evidence.Defects, finding.Defects...))
			}
		}
		return evidence, nil
	}
	i := slices.IndexFunc(cases, func(ran reports.Case) bool { return ran.ID() == c.name })
	if i < 0 {
		return evidence, fmt.Errorf("the result lacks the check %q", c.name)
	}
	switch ran := cases[i]; ran.Outcome {
	case reports.Passed:
	case reports.Skipped:
		evidence.Outcome, evidence.Note = reports.Skipped, reports.FirstLine(ran.Message)
	default:
		evidence.Outcome, evidence.Defects = reports.Failed, ran.Defects
	}
	return evidence, nil
}

func (c check) covers(finding reports.Case) bool {
	return finding.Suite == fuzz.Suite && slices.Contains(finding.Tags, "@"+c.kind) &&
		slices.ContainsFunc(c.invariants, func(i invariants.Invariant) bool { return slices.Contains(finding.Tags, "@"+i.Name) })
}

// onlyOurOpinion reports whether a finding is a known defect that only provisional scenarios state.
func onlyOurOpinion(defects []string) bool {
	all, _ := catalogue()
	return len(defects) > 0 && !slices.ContainsFunc(all, func(c check) bool {
		return !c.provisional() && slices.Contains(c.scenario.Tags, scenarios.DefectTag+defects[0])
	})
}

var grades = []reports.Grade{reports.Success, reports.Partial, reports.Failure}

func worse(a, b reports.Grade) reports.Grade {
	return grades[max(slices.Index(grades, a), slices.Index(grades, b))]
}

// grade takes one piece of evidence for each check, in the same order.
func grade(claim reports.Claim, checks []check, evidence []reports.Check) (overall reports.Grade, profiles []reports.Profile) {
	overall = reports.Success
	for _, name := range Profiles {
		profile := reports.Profile{Name: name, Result: reports.Success}
		if !slices.ContainsFunc(checks, func(c check) bool { return c.Profile == name }) {
			continue
		}
		for i, c := range checks {
			_, waived := claim.Waivers[c.name]
			switch {
			case c.Profile != name:
			case c.provisional() && (!waived || evidence[i].Outcome != reports.Failed):
				count(&profile.Provisional, evidence[i])
			default:
				tally := &profile.Core
				if c.Feature != "" {
					tally = &profile.Extended
				}
				profile.Result, profile.Defects = worse(profile.Result, count(tally, evidence[i])), reports.SortDefects(append(profile.Defects, evidence[i].Defects...))
			}
		}
		overall, profiles = worse(overall, profile.Result), append(profiles, profile)
	}
	return overall, profiles
}

func count(tally *reports.Tally, evidence reports.Check) reports.Grade {
	switch name := evidence.ID; evidence.Outcome {
	case reports.Passed:
		tally.Passed++
		return reports.Success
	case reports.Skipped:
		tally.Skipped = append(tally.Skipped, name)
	case reports.Waived:
		tally.Waived = append(tally.Waived, name)
	default:
		tally.Failed = append(tally.Failed, name)
		return reports.Failure
	}
	return reports.Partial
}
