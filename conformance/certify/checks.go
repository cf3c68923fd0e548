package certify

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/odhsim/odhsim/conformance/crdcheck"
	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios"
	"github.com/odhsim/odhsim/scenarios/bench"
	"github.com/odhsim/odhsim/scenarios/fuzz"
	"github.com/odhsim/odhsim/scenarios/invariants"
	"github.com/odhsim/odhsim/sim/api"
)

// The fixed extent of a certification's campaign and measurements.
const (
	Seed           = 1
	CampaignRounds = 3
	LatencyRounds  = 3
)

// Loads are those that have a latency requirement.
var Loads = []string{"toggle", "drift", "ca-bundle", "inject", "preflight", "conversion", "admission"}

// A check is one thing that a requirement asks for.
type check struct {
	Requirement
	name     string
	scenario scenarios.Scenario
	// kind and invariants are set for a check that the campaign makes.
	kind       string
	invariants []invariants.Invariant
}

func (c check) provisional() bool { return slices.Contains(c.scenario.Tags, scenarios.ProvisionalTag) }

// campaignChecks say which findings count against which requirement.
var campaignChecks = []struct {
	requirement, what string
	kinds             []string
	invariants        []invariants.Invariant
}{
	{"rule-invariants", "rule", []string{"DataScienceCluster", "DSCInitialization", "HardwareProfile"}, ruleInvariants},
	{"conversion-invariants", "conversion", []string{"DataScienceCluster", "DSCInitialization", "HardwareProfile"}, conversionInvariants},
	{"pod-invariants", "pod", []string{"HardwareProfile"}, []invariants.Invariant{invariants.ValidPod}},
	{"reconcile-invariants", "reconcile", []string{"DataScienceCluster", "DSCInitialization"}, slices.DeleteFunc(slices.Clone(invariants.All), func(i invariants.Invariant) bool { return i.Tier < 3 })},
	{"preflight-api", "API", []string{"PreflightValidation"}, slices.Concat(ruleInvariants, conversionInvariants)},
	{"operator-api", "API", []string{"Operator"}, slices.Concat(ruleInvariants, conversionInvariants)},
}

var (
	ruleInvariants       = []invariants.Invariant{invariants.RulesEvaluate, invariants.ImmutableFields, invariants.TiersAgree}
	conversionInvariants = []invariants.Invariant{invariants.VersionsAgree, invariants.RoundTrip, invariants.OlderClients, invariants.ReadsBack}
)

// catalogue returns every check that there is.
var catalogue = sync.OnceValues(func() (checks []check, err error) {
	all, err := scenarios.Load()
	for _, scenario := range all {
		i := slices.IndexFunc(Requirements, func(r Requirement) bool { return scenario.File == scenarios.BuiltIn+r.File+".feature" })
		if i < 0 {
			return nil, fmt.Errorf("%s belongs to no requirement", scenario.File)
		}
		checks = append(checks, check{Requirement: Requirements[i], name: scenario.ID(), scenario: scenario})
	}
	for _, kind := range api.InScope {
		id := map[api.Project]string{odh: "served-crds", kmm: "preflight-api", olm: "operator-api"}[api.ProjectOf(kind.Group)]
		checks = append(checks, check{Requirement: requirement(id), name: crdcheck.Suite + ": " + crdcheck.Name(kind.Kind)})
	}
	for _, row := range campaignChecks {
		for _, kind := range row.kinds {
			name := fmt.Sprintf("%s: %s keeps the %s invariants", fuzz.Suite, kind, row.what)
			checks = append(checks, check{Requirement: requirement(row.requirement), name: name, kind: kind, invariants: row.invariants})
		}
	}
	loads, unknown := bench.Named(Loads...)
	for _, load := range loads {
		id := map[api.Project]string{odh: "platform-latency", kmm: "preflight-latency"}[load.Project]
		checks = append(checks, check{Requirement: requirement(id), name: bench.Suite + ": " + load.Name})
	}
	return checks, cmp.Or(err, unknown)
})

// required returns the checks that a claim must answer for. Other projects are left out, since there our reference would answer.
func required(claim reports.Claim) ([]check, error) {
	all, err := catalogue()
	return slices.DeleteFunc(slices.Clone(all), func(c check) bool {
		return !slices.Contains(claim.Implements, string(c.Project)) || c.Feature != "" && !slices.Contains(claim.Supports, c.Feature) ||
			scenarios.Excludes(c.scenario.Tags, claim.Setting.Flavour, claim.Setting.PlatformRelease)
	}), err
}

// Scenarios returns those that a claim must answer for.
func Scenarios(claim reports.Claim) (chosen []scenarios.Scenario, err error) {
	checks, err := required(claim)
	for _, c := range checks {
		if len(c.scenario.Steps) > 0 {
			chosen = append(chosen, c.scenario)
		}
	}
	return chosen, err
}

// suiteDigest changes with any check, and with how it is classed.
func suiteDigest() string {
	checks, _ := catalogue()
	hash := sha256.New()
	for _, c := range checks {
		fmt.Fprintln(hash, c.ID, c.Profile, c.Project, c.Feature, c.name, c.scenario.Gherkin())
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
