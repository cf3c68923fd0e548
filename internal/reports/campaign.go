package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// CampaignSuite is the name that a campaign's cases are grouped under.
const CampaignSuite = "Mutation campaign"

// A Campaign says how far a run of mutations reached.
type Campaign struct {
	Seed   int64  `json:"seed"`
	Rounds int    `json:"rounds"`
	Tiers  []Tier `json:"tiers"`
	// Invariants lists every one that applies to each kind, whether or not it ran.
	Invariants []InvariantRuns `json:"invariants,omitempty"`
	// Fields counts the places in all versions' schemas, and Unreached names those that no accepted object result.
	Fields     int             `json:"fields"`
	Unreached  []string        `json:"unreached"`
	Rules      []RuleCoverage  `json:"rules"`
	Conversion []ConversionRow `json:"conversion"`
}

// A Tier is the work at one depth: in process, through the server, or reconciled.
type Tier struct {
	Name      string  `json:"name"`
	Mutations int     `json:"mutations"`
	Accepted  int     `json:"accepted"`
	Seconds   float64 `json:"seconds"`
	// Stored is the part of the work that was not dry runs, in the tier that has both.
	Stored *Tier `json:"stored,omitempty"`
}

// InvariantRuns says how often one invariant came to a verdict on one kind.
type InvariantRuns struct {
	Invariant string `json:"invariant"`
	Kind      string `json:"kind"`
	Runs      int    `json:"runs"`
	// Obstacle says why a try gave no verdict, if that is known.
	Obstacle string `json:"obstacle,omitempty"`
	// RunsWithStandIns is the number of runs in which any of StandIns answered.
	RunsWithStandIns int      `json:"runsWithStandIns,omitempty"`
	StandIns         []string `json:"standIns,omitempty"`
}

// RuleCoverage holds the witnesses of one CEL rule in one version: a value that it accepts, one that it rejects, and one on which
// it cannot be evaluated. Each is JSON, or empty if none was found.
type RuleCoverage struct {
	Kind     string `json:"kind"`
	Version  string `json:"version"`
	Field    string `json:"field"`
	Rule     string `json:"rule"`
	Accepted string `json:"acceptedWitness,omitempty"`
	Rejected string `json:"rejectedWitness,omitempty"`
	Broken   string `json:"evaluationErrorWitness,omitempty"`
}

// A ConversionRow says what became of a field on a route between versions: the worst Fate that was seen.
type ConversionRow struct {
	Kind     string `json:"kind"`
	Route    string `json:"route"`
	Field    string `json:"field"`
	Fate     string `json:"fate"`
	Declared bool   `json:"declaredLoss,omitempty"`
}

// RunsOf returns the entry of an invariant and a kind, or nil.
func (c *Campaign) RunsOf(invariant, kind string) *InvariantRuns {
	for i, entry := range c.Invariants {
		if entry.Invariant == invariant && entry.Kind == kind {
			return &c.Invariants[i]
		}
	}
	return nil
}

func (c *Campaign) ranSomething() bool {
	return c != nil && slices.ContainsFunc(c.Tiers, func(tier Tier) bool { return tier.Accepted > 0 })
}

// Concerns reports whether a case is a finding against this invariant on this kind.
func (i InvariantRuns) Concerns(c Case) bool {
	return c.Reproducer != "" && c.Invariant == i.Invariant && c.Kind == i.Kind
}

// InvariantCases returns a case for each invariant that none of the findings is about. It has passed only if it ran.
func (c *Campaign) InvariantCases(findings []Case) []Case {
	var cases []Case
	for _, entry := range c.Invariants {
		if slices.ContainsFunc(findings, entry.Concerns) {
			continue
		}
		result := Case{
			ID:        "invariant/" + entry.Kind + "/" + entry.Invariant,
			Invariant: entry.Invariant,
			Kind:      entry.Kind,
			Suite:     CampaignSuite,
			Name:      entry.Kind + " keeps " + entry.Invariant,
			Outcome:   Skipped,
		}
		result.Message = entry.Invariant + " was not run: " + cmp.Or(entry.Obstacle, "the campaign ended before it came to a verdict")
		if entry.Runs > 0 {
			result.Outcome = Passed
			result.Message = fmt.Sprintf("runs: %d", entry.Runs)
		}
		cases = append(cases, result)
	}
	return cases
}

// Rates returns the tiers, with dry runs and stored writes apart, since a dry run costs far less.
func (c *Campaign) Rates() []Tier {
	var rates []Tier
	for _, tier := range c.Tiers {
		if tier.Stored == nil {
			rates = append(rates, tier)
			continue
		}
		dryRuns := Tier{
			Name:      "dry runs",
			Mutations: tier.Mutations - tier.Stored.Mutations,
			Accepted:  tier.Accepted - tier.Stored.Accepted,
			Seconds:   tier.Seconds - tier.Stored.Seconds,
		}
		rates = append(rates, dryRuns, *tier.Stored)
	}
	return rates
}

// plus returns the work of two shards in one tier.
func (t Tier) plus(other Tier) Tier {
	t.Mutations += other.Mutations
	t.Accepted += other.Accepted
	t.Seconds += other.Seconds
	if t.Stored != nil && other.Stored != nil {
		t.Stored = new(t.Stored.plus(*other.Stored))
	}
	return t
}

// Rate is the tier's mutations per second.
func (t Tier) Rate() float64 { return float64(t.Mutations) / max(t.Seconds, 1e-9) }

// AcceptedPercent is the share of mutations that were admitted.
func (t Tier) AcceptedPercent() int { return 100 * t.Accepted / max(t.Mutations, 1) }

// Witnessed counts the rules that have both an accepted and a rejected witness.
func (c *Campaign) Witnessed() (n int) {
	for _, rule := range c.Rules {
		if rule.Accepted != "" && rule.Rejected != "" {
			n++
		}
	}
	return n
}

// Reached counts the fields that some accepted object result.
func (c *Campaign) Reached() int { return c.Fields - len(c.Unreached) }

// WriteText writes the figures, and the rules that lack a witness.
func (c *Campaign) WriteText(w io.Writer) {
	for _, rule := range c.Rules {
		if rule.Rejected == "" {
			fmt.Fprintf(w, "Never fired: %s %s %s: %s\n", rule.Kind, rule.Version, rule.Field, FirstLine(rule.Rule))
		} else if rule.Accepted == "" {
			fmt.Fprintf(w, "Never passed: %s %s %s: %s\n", rule.Kind, rule.Version, rule.Field, FirstLine(rule.Rule))
		}
	}
	fmt.Fprintf(w, "Seed %d, %d rounds: %d of %d fields reached; %d of %d rules both accepted and refused something\n",
		c.Seed, c.Rounds, c.Reached(), c.Fields, c.Witnessed(), len(c.Rules))
	for _, tier := range c.Rates() {
		if tier.Mutations > 0 {
			fmt.Fprintf(w, "  %-19s %8d mutations, %3d%% accepted, %.1f a second\n",
				tier.Name+":", tier.Mutations, tier.AcceptedPercent(), tier.Rate())
		}
	}
}
