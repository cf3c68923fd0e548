package fuzz

import (
	"cmp"
	"maps"
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
)

// coverage is how much of the schemas the mutations have reached. reached and rules get all their keys at the start,
// so that workers on different versions can change their own entries at once.
type coverage struct {
	versions   []*schemas.Version
	reached    map[*schemas.Node]*bool
	rules      map[*schemas.Rule]*reports.RuleCoverage
	conversion map[reports.ConversionRow]schemas.Fate
}

func newCoverage(kinds []*schemas.Kind) *coverage {
	c := &coverage{
		reached:    map[*schemas.Node]*bool{},
		rules:      map[*schemas.Rule]*reports.RuleCoverage{},
		conversion: map[reports.ConversionRow]schemas.Fate{},
	}
	for _, kind := range kinds {
		c.versions = append(c.versions, kind.Versions...)
	}
	for _, version := range c.versions {
		for _, node := range version.Nodes {
			c.reached[node] = new(false)
		}
		for _, rule := range version.Rules {
			c.rules[rule] = &reports.RuleCoverage{
				Kind:    version.GVK.Kind,
				Version: version.GVK.Version,
				Field:   rule.Node.Path.String(),
				Rule:    rule.Rule,
			}
		}
	}
	return c
}

// add notes the verdict on a sequence's last write, and returns the rules that could not be evaluated.
func (c *coverage) add(version *schemas.Version, sequence mutation.Sequence, verdict schemas.Verdict) []*schemas.Rule {
	if verdict.Accepted() {
		c.addAccepted(version, sequence)
		return nil
	}
	var unevaluatedRules []*schemas.Rule
	for _, problem := range verdict.Errors {
		rule, unevaluated := version.RuleOf(problem.Field, problem.Detail)
		if unevaluated {
			unevaluatedRules = append(unevaluatedRules, rule)
			keepFirstExample(&c.rules[rule].Broken, sequence)
		} else if rule != nil {
			keepFirstExample(&c.rules[rule].Rejected, sequence)
		}
	}
	return unevaluatedRules
}

// addAccepted notes the fields of a sequence's last write, and the rules that have let it pass.
func (c *coverage) addAccepted(version *schemas.Version, sequence mutation.Sequence) {
	written := nodesIn(version, sequence[len(sequence)-1].Body)
	for node := range written {
		if reached := c.reached[node]; reached != nil {
			*reached = true
		}
	}
	for _, rule := range version.Rules {
		example := &c.rules[rule].Accepted
		if *example != "" || !written[rule.Node] {
			continue
		}
		// A transition rule is asked only when both the old object and the new have its node.
		if rule.Transition() && (len(sequence) == 1 || !nodesIn(version, sequence[0].Body)[rule.Node]) {
			continue
		}
		keepFirstExample(example, sequence)
	}
}

func keepFirstExample(example *string, sequence mutation.Sequence) {
	if *example == "" {
		*example = api.JSON(sequence)
	}
}

func nodesIn(version *schemas.Version, body schemas.Fields) map[*schemas.Node]bool {
	nodes := map[*schemas.Node]bool{version.Root: true}
	for _, place := range version.Places(body) {
		nodes[place.Node] = true
	}
	return nodes
}

// addConversions keeps the worst fate that each field has had.
func (c *coverage) addConversions(kind *schemas.Kind, seen []invariants.Conversion) {
	for _, conversion := range seen {
		row := reports.ConversionRow{
			Kind:     kind.Stored.GVK.Kind,
			Route:    conversion.Route,
			Field:    conversion.Field,
			Declared: conversion.Declared,
		}
		if slices.Index(schemas.Fates, conversion.Fate) > slices.Index(schemas.Fates, c.conversion[row]) {
			c.conversion[row] = conversion.Fate
		}
	}
}

func (c *coverage) fill(report *reports.Campaign) {
	for _, version := range c.versions {
		for _, node := range version.Nodes {
			report.Fields++
			if !*c.reached[node] {
				report.Unreached = append(report.Unreached, version.GVK.Kind+" "+version.GVK.Version+" "+node.Path.String())
			}
		}
		for _, rule := range version.Rules {
			report.Rules = append(report.Rules, *c.rules[rule])
		}
	}
	report.Conversion = slices.SortedFunc(maps.Keys(c.conversion), func(a, b reports.ConversionRow) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Route, b.Route), cmp.Compare(a.Field, b.Field))
	})
	for i, row := range report.Conversion {
		report.Conversion[i].Fate = string(c.conversion[row])
	}
}
