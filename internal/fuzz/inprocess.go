package fuzz

import (
	"context"

	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// The work of one round, for each version.
const (
	inProcessPerVersion = 400
	detoursPerRule      = 20
)

// A shape is a kind of sequence that mutate makes.
type shape int

const (
	nearMiss shape = iota
	plainCreation
	// riskyStatusUpdate is a near miss half of the time.
	riskyStatusUpdate
	statusUpdate
	specUpdate
)

// shapes holds each shape as often as it is to be drawn. Their order is part of what a seed gives.
var shapes = []shape{
	nearMiss, nearMiss,
	plainCreation, plainCreation, plainCreation, plainCreation,
	riskyStatusUpdate, statusUpdate,
	specUpdate, specUpdate,
}

// mutate returns a creation, a near miss of one, an update, or a status update. The verdict is on its last write.
func mutate(ctx context.Context, g *mutation.Generator, version *schemas.Version) (mutation.Sequence, schemas.Verdict) {
	focus := g.Focus(version, false)
	body := g.Body(version, false, focus)
	drawn := shapes[g.Intn(len(shapes))]
	if drawn == nearMiss {
		body = g.NearMiss(version, body)
	}
	created := version.Admit(ctx, body, nil, false)
	if drawn == nearMiss || drawn == plainCreation || !created.Accepted() {
		return mutation.Creation(version, body), created
	}
	if drawn != specUpdate && version.HasStatus {
		status := g.Body(version, true, g.Focus(version, true))
		if drawn == riskyStatusUpdate && g.Intn(2) == 0 {
			status = g.NearMiss(version, status)
		}
		withStatus := schemas.Set(body, []string{"status"}, status["status"])
		write := mutation.Write{Verb: testbed.Update, Version: version.GVK.Version, Status: true, Body: withStatus}
		return append(mutation.Creation(version, body), write), version.Admit(ctx, withStatus, created.Object, true)
	}
	next := g.Change(body, focus)
	if g.Intn(2) == 0 {
		next = g.Edit(version, body, false)
	}
	return mutation.Updates(version, body, next), version.Admit(ctx, next, created.Object, false)
}

// A batch is one round's work in process on one version. What it suspects is put to the server before it counts.
type batch struct {
	subject subject
	version *schemas.Version

	sequences, mutations, accepted, detours int
	// refusal is one reason for which a mutation was not accepted.
	refusal  string
	suspects []suspect
	// suspected holds the signatures that have a suspect, since one of each is enough.
	suspected map[string]bool
}

// inProcess judges mutations by the schemas alone, with no request to the server.
func (c *campaign) inProcess(ctx context.Context, round int) error {
	return c.eachVersion(ctx, func(ctx context.Context, s subject, version *schemas.Version) error {
		g := c.generator(round, "in process", version.GVK)
		b := &batch{subject: s, version: version, suspected: map[string]bool{}}
		b.tryMutations(ctx, g, c.coverage)
		b.tryDetours(ctx, g)

		c.mu.Lock()
		defer c.mu.Unlock()
		c.ledger.Tiers[inProcessTier].Mutations += b.mutations
		c.ledger.Tiers[inProcessTier].Accepted += b.accepted
		c.ledger.addRuns(s.name, invariants.RulesEvaluate, b.sequences)
		c.ledger.addRuns(s.name, invariants.ImmutableFields, b.detours)
		if b.accepted == 0 {
			c.ledger.refusals[s.name] = b.refusal
		}
		c.suspects = append(c.suspects, b.suspects...)
		return context.Cause(ctx)
	})
}

func (b *batch) addSuspect(invariant invariants.Invariant, rule *schemas.Rule, sequence mutation.Sequence) {
	s := suspect{
		job:       job{subject: b.subject, invariant: invariant, sequence: sequence},
		Violation: invariants.Violation{Cause: rule.Text(), Field: rule.Node.Path.String()},
	}
	if !b.suspected[s.signature()] {
		b.suspected[s.signature()] = true
		b.suspects = append(b.suspects, s)
	}
}

func (b *batch) tryMutations(ctx context.Context, g *mutation.Generator, coverage *coverage) {
	for i := 0; i < inProcessPerVersion && ctx.Err() == nil; i++ {
		g.Density = densities[i%len(densities)]
		sequence, verdict := mutate(ctx, g, b.version)
		b.sequences++
		b.mutations += len(sequence)
		// Only a creation that was accepted is followed by another write.
		b.accepted += len(sequence) - 1
		if verdict.Accepted() {
			b.accepted++
		} else if len(verdict.Errors) > 0 {
			b.refusal = verdict.Errors[0].Error()
		}
		for _, rule := range coverage.add(b.version, sequence, verdict) {
			b.addSuspect(invariants.RulesEvaluate, rule, sequence)
		}
	}
}

// tryDetours tries to get round each transition rule, by taking its field away and putting it back changed.
func (b *batch) tryDetours(ctx context.Context, g *mutation.Generator) {
	g.Density = 0
	for _, rule := range b.version.Rules {
		if !rule.Transition() {
			continue
		}
		for range detoursPerRule {
			states := g.Detour(b.version, rule.Node)
			stored := b.admitInTurn(ctx, states)
			if len(stored) == 0 {
				continue
			}
			b.detours++
			if len(stored) == len(states) && len(invariants.Bypassed(ctx, b.version, stored)) > 0 {
				b.addSuspect(invariants.ImmutableFields, rule, mutation.Updates(b.version, states...))
			}
		}
	}
}

// admitInTurn returns what would be stored of each state, up to the first that is refused.
func (b *batch) admitInTurn(ctx context.Context, states []schemas.Fields) []schemas.Fields {
	var stored []schemas.Fields
	var old schemas.Fields
	for _, state := range states {
		verdict := b.version.Admit(ctx, state, old, false)
		if !verdict.Accepted() {
			break
		}
		old = verdict.Object
		stored = append(stored, old)
	}
	return stored
}
