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

// coverage has its maps filled at the start, so workers on different versions can change their own entries at once.
type coverage struct {
	versions   []*schemas.Version
	reached    map[*schemas.Node]*bool
	rules      map[*schemas.Rule]*reports.RuleCoverage
	conversion map[reports.ConversionRow]schemas.Fate
}

func newCoverage(kinds []*schemas.Kind) *coverage {
	c := &coverage{reached: map[*schemas.Node]*bool{}, rules: map[*schemas.Rule]*reports.RuleCoverage{}, conversion: map[reports.ConversionRow]schemas.Fate{}}
	for _, kind := range kinds {
		c.versions = append(c.versions, kind.Versions...)
	}
	for _, version := range c.versions {
		for _, node := range version.Nodes {
			c.reached[node] = new(false)
		}
		for _, rule := range version.Rules {
			c.rules[rule] = &reports.RuleCoverage{Kind: version.GVK.Kind, Version: version.GVK.Version, Field: rule.Node.Path.String(), Rule: rule.Rule}
		}
	}
	return c
}

// add notes the verdict on a sequence's last write, and returns the rules that could not be evaluated.
func (c *coverage) add(version *schemas.Version, sequence mutation.Sequence, verdict schemas.Verdict) (broken []*schemas.Rule) {
	witness := func(slot *string) {
		if *slot == "" {
			*slot = api.JSON(sequence)
		}
	}
	for _, problem := range verdict.Errors {
		if rule, unevaluated := version.RuleOf(problem.Field, problem.Detail); unevaluated {
			broken = append(broken, rule)
			witness(&c.rules[rule].Broken)
		} else if rule != nil {
			witness(&c.rules[rule].Rejected)
		}
	}
	if !verdict.Accepted() {
		return broken
	}
	now := nodesIn(version, sequence[len(sequence)-1].Body)
	for node := range now {
		if reached := c.reached[node]; reached != nil {
			*reached = true
		}
	}
	for _, rule := range version.Rules {
		// A transition rule is asked only when both the old object and the new have its node.
		if slot := &c.rules[rule].Accepted; *slot == "" && now[rule.Node] && (!rule.Transition() || len(sequence) > 1 && nodesIn(version, sequence[0].Body)[rule.Node]) {
			witness(slot)
		}
	}
	return nil
}

func nodesIn(version *schemas.Version, body schemas.Fields) map[*schemas.Node]bool {
	nodes := map[*schemas.Node]bool{version.Root: true}
	for _, place := range version.Places(body) {
		nodes[place.Node] = true
	}
	return nodes
}

func (c *coverage) addConversions(kind *schemas.Kind, seen []invariants.Conversion) {
	for _, conversion := range seen {
		row := reports.ConversionRow{Kind: kind.Stored.GVK.Kind, Route: conversion.Route, Field: conversion.Field, Declared: conversion.Declared}
		if slices.Index(schemas.Fates, conversion.Fate) > slices.Index(schemas.Fates, c.conversion[row]) {
			c.conversion[row] = conversion.Fate
		}
	}
}

func (c *coverage) fill(report *reports.Campaign) {
	for _, version := range c.versions {
		for _, node := range version.Nodes {
			if report.Fields++; !*c.reached[node] {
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
