package suite

import (
	"errors"
	"slices"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

// ExpectedDefectsSuite is the name that the cases about defects that no longer show are grouped under.
const ExpectedDefectsSuite = "Expected defects"

// Describe returns what a result says about a cluster's target.
func Describe(info *testbed.Info) reports.Subject {
	target := info.Target
	subject := reports.Subject{
		Name:       target.Name,
		Kind:       string(target.Kind),
		Release:    target.Release,
		Flavour:    target.Flavour.Name,
		Defects:    []string{},
		Kubernetes: info.Kubernetes,
		OpenShift:  info.OpenShift,
		Fleet:      info.FleetName,
	}
	if info.Release != nil && info.Release.KMM() != release.BaselineKMM() {
		subject.KMM = info.Release.KMM().Name
	}
	for _, project := range target.Implements {
		subject.Implements = append(subject.Implements, string(project))
	}
	for _, id := range target.Defects {
		subject.Defects = append(subject.Defects, string(id))
	}
	return subject
}

// Conclude adds the cases that only a whole run can tell: that an expected defect has gone, and that an invariant has held.
// It returns an error if the result shows nothing about its target.
func Conclude(result *reports.Result) error {
	result.Cases = append(result.Cases, vanishedDefects(result.Cases, result.Subject.Defects)...)
	if result.Campaign != nil {
		result.Cases = append(result.Cases, result.Campaign.InvariantCases(result.Cases)...)
	}
	if untested := result.Untested(); untested != "" {
		return errors.New(untested)
	}
	return nil
}

// vanishedDefects returns a failed case for each expected defect whose scenarios ran and all passed.
func vanishedDefects(cases []reports.Case, expected []string) []reports.Case {
	var vanished []reports.Case
	for _, id := range expected {
		if !defects.ID(id).IsIntermittent() && allPassed(cases, DefectTag+id) {
			vanished = append(vanished, reports.Case{
				ID:      "defect/" + id,
				Suite:   ExpectedDefectsSuite,
				Name:    id + " still shows",
				Outcome: reports.Failed,
				Message: id + " is expected, but its scenarios pass: if it is fixed, take it off the target's list",
			})
		}
	}
	return vanished
}

// allPassed reports whether some case with the tag has passed, and none has failed or is still to be run.
func allPassed(cases []reports.Case, tag string) bool {
	passed := false
	for _, c := range cases {
		if !slices.Contains(c.Tags, tag) || c.Outcome == reports.Skipped && !c.Unfinished {
			continue
		}
		if c.Outcome != reports.Passed {
			return false
		}
		passed = true
	}
	return passed
}
