package reports

import (
	"fmt"
	"io"
)

// A Campaign says how far a run of mutations reached.
type Campaign struct {
	Seed   int64  `json:"seed"`
	Rounds int    `json:"rounds"`
	Tiers  []Tier `json:"tiers"`
	// Fields counts the places in all versions' schemas, and Unreached names those that no accepted object held.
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
}

// RuleCoverage holds the witnesses of one CEL rule in one version, as JSON. One that is empty was not found.
type RuleCoverage struct {
	Kind     string `json:"kind"`
	Version  string `json:"version"`
	Field    string `json:"field"`
	Rule     string `json:"rule"`
	Accepted string `json:"acceptedWitness,omitempty"`
	Rejected string `json:"rejectedWitness,omitempty"`
	Broken   string `json:"evaluationErrorWitness,omitempty"`
}

// A ConversionRow is the worst fate that a field met on a route.
type ConversionRow struct {
	Kind     string `json:"kind"`
	Route    string `json:"route"`
	Field    string `json:"field"`
	Fate     string `json:"fate"`
	Declared bool   `json:"declaredLoss,omitempty"`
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

// Reached counts the fields that some accepted object held.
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
	fmt.Fprintf(w, "Seed %d, %d rounds: %d of %d fields reached; %d of %d rules have both witnesses\n", c.Seed, c.Rounds, c.Reached(), c.Fields, c.Witnessed(), len(c.Rules))
	for _, tier := range c.Tiers {
		if tier.Mutations > 0 {
			fmt.Fprintf(w, "  %-19s %8d mutations, %3d%% accepted, %.1f a second\n", tier.Name+":", tier.Mutations, tier.AcceptedPercent(), tier.Rate())
		}
	}
}
