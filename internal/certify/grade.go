package certify

import (
	"slices"

	"github.com/odhsim/odhsim/internal/reports"
)

// grades go from best to worst.
var grades = []reports.Grade{reports.Success, reports.Partial, reports.Incomplete, reports.Failure}

func worse(a, b reports.Grade) reports.Grade {
	return grades[max(slices.Index(grades, a), slices.Index(grades, b))]
}

// grade takes one piece of evidence for each check, in the same order.
func grade(claim reports.Claim, checks []check, evidence []reports.Check) (reports.Grade, []reports.Profile) {
	overall := reports.Success
	var profiles []reports.Profile
	for _, name := range Profiles {
		if !slices.ContainsFunc(checks, func(c check) bool { return c.Profile == name }) {
			continue
		}
		profile := reports.Profile{Name: name, Result: reports.Success}
		for i, c := range checks {
			if c.Profile == name {
				_, waived := c.waiverIn(claim)
				addToProfile(&profile, c, evidence[i], waived)
			}
		}
		overall = worse(overall, profile.Result)
		profiles = append(profiles, profile)
	}
	return overall, profiles
}

func addToProfile(profile *reports.Profile, c check, evidence reports.Check, waived bool) {
	// A waiver that is no longer needed fails even a provisional check.
	staleWaiver := waived && evidence.Outcome == reports.Failed
	if c.provisional() && !staleWaiver {
		addToTally(&profile.Provisional, evidence)
		return
	}
	tally := &profile.Core
	if c.Feature != "" {
		tally = &profile.Extended
	}
	profile.Result = worse(profile.Result, addToTally(tally, evidence))
	profile.Defects = reports.SortDefects(append(profile.Defects, evidence.Defects...))
}

// addToTally returns the best grade that a profile with this evidence can have.
func addToTally(tally *reports.Tally, evidence reports.Check) reports.Grade {
	switch evidence.Outcome {
	case reports.Passed:
		tally.Passed++
		return reports.Success
	case reports.Skipped:
		tally.Skipped = append(tally.Skipped, evidence.Name)
		return reports.Partial
	case reports.Waived:
		tally.Waived = append(tally.Waived, evidence.Name)
		return reports.Partial
	case reports.NotRun:
		tally.NotRun = append(tally.NotRun, evidence.Name)
		return reports.Incomplete
	}
	tally.Failed = append(tally.Failed, evidence.Name)
	return reports.Failure
}
