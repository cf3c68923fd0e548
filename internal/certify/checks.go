package certify

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

// The fixed extent of a certification's campaign and measurements.
const (
	Seed           = 1
	CampaignRounds = 3
	LatencyRounds  = 3
)

// Loads are those that have a latency requirement.
var Loads = []string{"toggle", "drift", "ca-bundle", "inject", "preflight", "conversion", "admission"}

// The parts of the checks that are not made of invariants.
const (
	scenarioPart   = "scenario"
	comparisonPart = "comparison"
	roundsPart     = "rounds"
)

// A check is one thing that a requirement asks for. Its exported fields are all that verifying a certificate needs.
type check struct {
	// ID is empty in the first suite.
	ID          string      `json:"id,omitempty"`
	Name        string      `json:"check"`
	Requirement string      `json:"requirement"`
	Profile     string      `json:"profile"`
	Project     api.Project `json:"project"`
	Feature     string      `json:"feature,omitempty"`
	// Tags are those that say whether it applies, and whether it decides anything.
	Tags []string `json:"tags,omitempty"`
	// Parts must each have run for it to pass. For a check that the campaign makes, they are invariants.
	Parts []string `json:"parts,omitempty"`

	scenario suite.Scenario
	// kind is set for a check that the campaign makes, and load for a latency check.
	kind, load string
}

func newCheck(requirementID, id, name string, parts ...string) check {
	i := slices.IndexFunc(Requirements, func(r Requirement) bool { return r.ID == requirementID })
	r := Requirements[i]
	return check{ID: id, Name: name, Requirement: r.ID, Profile: r.Profile, Project: r.Project, Feature: r.Feature, Parts: parts}
}

func (c check) provisional() bool { return slices.Contains(c.Tags, suite.ProvisionalTag) }

// The invariants of each group. tiers-agree is in none: it compares odhsim with the API server, where no operator has a say.
var (
	ruleInvariants       = []invariants.Invariant{invariants.RulesEvaluate, invariants.ImmutableFields}
	conversionInvariants = []invariants.Invariant{
		invariants.VersionsAgree, invariants.RoundTrip, invariants.OlderClients, invariants.ReadsBack,
	}
	reconcileInvariants = []invariants.Invariant{
		invariants.Reconciles, invariants.SameEnd, invariants.Rollback, invariants.Restarts, invariants.APIErrors,
		invariants.TransitionTimes, invariants.LikeReference,
	}
)

// campaignChecks say which invariants count towards which requirement.
var campaignChecks = []struct {
	requirement, group, kind string
	invariants               []invariants.Invariant
}{
	{"rule-invariants", "rule", "DataScienceCluster", ruleInvariants},
	{"rule-invariants", "rule", "DSCInitialization", ruleInvariants},
	{"rule-invariants", "rule", "HardwareProfile", []invariants.Invariant{invariants.RulesEvaluate}},
	{"conversion-invariants", "conversion", "DataScienceCluster", conversionInvariants},
	{"conversion-invariants", "conversion", "DSCInitialization", conversionInvariants},
	{"conversion-invariants", "conversion", "HardwareProfile", conversionInvariants},
	{"pod-invariants", "pod", "HardwareProfile", []invariants.Invariant{invariants.ValidPod}},
	{"reconcile-invariants", "reconcile", "DataScienceCluster", reconcileInvariants},
	{"reconcile-invariants", "reconcile", "DSCInitialization", reconcileInvariants},
	{"upgrade-invariants", "upgrade", "DataScienceCluster", []invariants.Invariant{invariants.Upgrades}},
	{"preflight-api", "API", "PreflightValidation", conversionInvariants},
	{"operator-api", "API", "Operator", []invariants.Invariant{invariants.RoundTrip}},
}

var (
	crdRequirements     = map[api.Project]string{odh: "served-crds", kmm: "preflight-api", olm: "operator-api"}
	latencyRequirements = map[api.Project]string{odh: "platform-latency", kmm: "preflight-latency"}
)

// catalogue returns every check that there is.
var catalogue = sync.OnceValues(func() ([]check, error) {
	checks, err := scenarioChecks()
	if err != nil {
		return nil, err
	}
	for _, kind := range api.InScope {
		name := crdcheck.Suite + ": " + crdcheck.Name(kind.Kind)
		requirement := crdRequirements[api.ProjectOf(kind.Group)]
		checks = append(checks, newCheck(requirement, crdcheck.ID(kind.Kind), name, comparisonPart))
	}
	for _, row := range campaignChecks {
		name := fmt.Sprintf("%s: %s keeps the %s invariants", reports.CampaignSuite, row.kind, row.group)
		c := newCheck(row.requirement, "invariants/"+row.kind+"/"+strings.ToLower(row.group), name)
		c.kind = row.kind
		for _, invariant := range row.invariants {
			c.Parts = append(c.Parts, invariant.Name)
		}
		checks = append(checks, c)
	}
	loads, err := bench.Named(Loads...)
	if err != nil {
		return nil, fmt.Errorf("listing the latency checks: %w", err)
	}
	for _, load := range loads {
		c := newCheck(latencyRequirements[load.Project], load.ID(), bench.Suite+": "+load.Name, roundsPart)
		c.load = load.Name
		checks = append(checks, c)
	}
	return checks, nil
})

// scenarioChecks leaves out the scenarios about the simulator itself, which no operator can influence.
func scenarioChecks() ([]check, error) {
	all, err := suite.Load()
	if err != nil {
		return nil, fmt.Errorf("loading the built-in scenarios: %w", err)
	}
	var checks []check
	for _, scenario := range all {
		if scenario.Traits.AboutSimulator {
			continue
		}
		i := slices.IndexFunc(Requirements, func(r Requirement) bool { return scenario.File == suite.BuiltIn+r.File+".feature" })
		if i < 0 {
			return nil, fmt.Errorf("%s belongs to no requirement", scenario.File)
		}
		c := newCheck(Requirements[i].ID, scenario.ID, scenario.Title(), scenarioPart)
		c.scenario = scenario
		c.Tags = slices.DeleteFunc(slices.Clone(scenario.Tags), func(tag string) bool { return !bearsOnCertificate(tag) })
		checks = append(checks, c)
	}
	return checks, nil
}

func bearsOnCertificate(tag string) bool {
	prefixes := []string{suite.ProvisionalTag, suite.FlavourTag, suite.NeedsTag, suite.LacksTag, suite.SinceTag, suite.BeforeTag}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(tag, prefix) })
}

// required returns the checks of a suite that a claim must answer for. Other projects are left out, since there our
// reference would answer.
func required(all []check, claim reports.Claim) []check {
	version := claim.Setting.PlatformRelease
	compared := release.ForOperator(version).In(claim.Setting.Flavour).WithKMM(release.KMMFor(claim.Setting.KMMRelease))
	var checks []check
	for _, c := range all {
		implemented := slices.Contains(claim.Implements, string(c.Project))
		supported := c.Feature == "" || slices.Contains(claim.Supports, c.Feature)
		traits, _ := suite.ParseTraits(c.Tags)
		if implemented && supported && traits.RuledOut(claim.Setting.Flavour, compared, version) == "" {
			checks = append(checks, c)
		}
	}
	return checks
}

// Checks returns what a run must do to answer for a claim, apart from the campaign and the loads.
func Checks(claim reports.Claim) ([]suite.Check, error) {
	all, err := catalogue()
	var chosen []suite.Check
	if !isModule(claim) {
		chosen = append(chosen, suite.CRDCheck)
	}
	for _, c := range required(all, claim) {
		if len(c.scenario.Steps) > 0 {
			chosen = append(chosen, suite.Check{Scenario: c.scenario})
		}
	}
	return chosen, err
}

// isModule reports whether a claim is a module's, which needs no campaign and no loads.
func isModule(claim reports.Claim) bool {
	return slices.Equal(claim.Implements, []string{string(module)})
}

// waiverIn returns the reason for which a claim waives the check, by its ID or by its name.
func (c check) waiverIn(claim reports.Claim) (reason string, waived bool) {
	reason, waived = claim.Waivers[c.ID]
	if waived && c.ID != "" {
		return reason, true
	}
	reason, waived = claim.Waivers[c.Name]
	return reason, waived
}
