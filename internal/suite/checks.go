package suite

import (
	"slices"

	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/reports"
)

// A Check is one piece of a run: a scenario, or the comparison of the served CRDs with the published ones.
type Check struct {
	Scenario
	ComparesCRDs bool
}

// CRDCheck has a tag, so that filters and shards treat it as they do a scenario.
var CRDCheck = Check{
	Scenario:     Scenario{Feature: crdcheck.Suite, Name: "The five CRDs are served as published", Tags: []string{crdcheck.Tag}},
	ComparesCRDs: true,
}

// ChecksOf returns a check for each scenario.
func ChecksOf(scenarios []Scenario) []Check {
	var checks []Check
	for _, scenario := range scenarios {
		checks = append(checks, Check{Scenario: scenario})
	}
	return checks
}

// Select returns the scenarios in files and folders whose tags satisfy an expression. With no path, it chooses from the
// built-in suite and the CRD check.
func Select(paths []string, tags string) ([]Check, error) {
	scenarios, err := Load(paths...)
	if err != nil {
		return nil, err
	}
	checks := ChecksOf(scenarios)
	if len(paths) == 0 {
		checks = slices.Insert(checks, 0, CRDCheck)
	}
	return Filter(checks, tags)
}

func (c Check) unfinished() reports.Case {
	unfinished := c.newCase()
	unfinished.Outcome = reports.Skipped
	unfinished.Message = "the run ended before it came to this"
	unfinished.Unfinished = true
	return unfinished
}
