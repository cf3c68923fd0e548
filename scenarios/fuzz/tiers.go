package fuzz

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/odhsim/odhsim/scenarios/invariants"
	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
)

// The work of one round, per version or per kind.
const (
	inProcessPerVersion = 400
	dryRunsPerVersion   = 72
	profilesPerRound    = 150
	editsPerChain       = 6
)

// eachVersion runs work on all versions at once.
func (c *campaign) eachVersion(ctx context.Context, work func(context.Context, subject, *schemas.Version) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, s := range c.subjects {
		for _, version := range s.kind.Versions {
			group.Go(func() error { return work(ctx, s, version) })
		}
	}
	return group.Wait()
}

// mutate returns a creation, a near miss of one, an update, or a status update. The verdict is on its last write.
func mutate(ctx context.Context, g *mutation.Generator, version *schemas.Version) (mutation.Sequence, schemas.Verdict) {
	focus := g.Focus(version, false)
	body := g.Body(version, false, focus)
	choice := g.Intn(10)
	if choice < 2 {
		body = g.NearMiss(version, body)
	}
	created := version.Admit(ctx, body, nil, false)
	switch {
	case choice < 6 || !created.Accepted():
		return mutation.Creation(version, body), created
	case choice < 8 && version.HasStatus:
		status := g.Body(version, true, g.Focus(version, true))
		if choice == 6 && g.Intn(2) == 0 {
			status = g.NearMiss(version, status)
		}
		write := mutation.Write{Verb: sim.Update, Version: version.GVK.Version, Status: true, Body: schemas.Set(body, []string{"status"}, status["status"])}
		return append(mutation.Creation(version, body), write), version.Admit(ctx, write.Body, created.Object, true)
	}
	next := g.Change(body, focus)
	if g.Intn(2) == 0 {
		next = g.Edit(version, body, false)
	}
	return mutation.Updates(version, body, next), version.Admit(ctx, next, created.Object, false)
}

// inProcess is tier 1. What it suspects is put to the server before it counts.
func (c *campaign) inProcess(ctx context.Context, round int) error {
	return c.eachVersion(ctx, func(ctx context.Context, s subject, version *schemas.Version) error {
		g := c.generator(round, "in process", version.GVK)
		var suspects []suspect
		suspected := map[*schemas.Rule]bool{}
		suspect := func(invariant invariants.Invariant, rule *schemas.Rule, sequence mutation.Sequence) {
			if !suspected[rule] {
				suspected[rule] = true
				suspects = append(suspects, suspect{invariant, s.kind, sequence, invariants.Violation{Cause: rule.Text(), Field: rule.Node.Path.String()}})
			}
		}
		mutations, accepted := 0, 0
		for i := 0; i < inProcessPerVersion && ctx.Err() == nil; i++ {
			g.Density = densities[i%len(densities)]
			sequence, verdict := mutate(ctx, g, version)
			// Only a creation that was accepted is followed by another write.
			if mutations, accepted = mutations+len(sequence), accepted+len(sequence)-1; verdict.Accepted() {
				accepted++
			}
			for _, rule := range c.coverage.add(version, sequence, verdict) {
				suspect(invariants.RulesEvaluate, rule, sequence)
			}
		}
		g.Density = 0
		for _, rule := range version.Rules {
			for try := 0; try < 20 && rule.Transition(); try++ {
				if states := g.Detour(version, rule.Node); states != nil && bypasses(ctx, version, states) {
					suspect(invariants.ImmutableFields, rule, mutation.Updates(version, states...))
				}
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		tier := &c.report.Tiers[0]
		tier.Mutations, tier.Accepted, c.suspects = tier.Mutations+mutations, tier.Accepted+accepted, append(c.suspects, suspects...)
		return context.Cause(ctx)
	})
}

func bypasses(ctx context.Context, version *schemas.Version, states []schemas.Fields) bool {
	var stored []schemas.Fields
	var old schemas.Fields
	for _, state := range states {
		verdict := version.Admit(ctx, state, old, false)
		if !verdict.Accepted() {
			return false
		}
		old, stored = verdict.Object, append(stored, verdict.Object)
	}
	return len(invariants.Bypassed(ctx, version, stored)) > 0
}

// dryRuns is the part of tier 2 that stores nothing, and so can run side by side.
func (c *campaign) dryRuns(ctx context.Context, round int) error {
	return c.eachVersion(ctx, func(ctx context.Context, s subject, version *schemas.Version) (err error) {
		g := c.generator(round, "dry runs", version.GVK)
		for i := 0; i < dryRunsPerVersion && err == nil; i++ {
			g.Density = densities[i%len(densities)]
			sample, _ := mutate(ctx, g, version)
			if err = c.check(ctx, invariants.TiersAgree, s.twin, sample[:1]); err != nil || s.foreign() {
				continue
			}
			body := g.Valid(ctx, version, false)
			if err = c.check(ctx, invariants.RoundTrip, s.kind, mutation.Creation(version, body)); err != nil || len(s.kind.Versions) == 1 {
				continue
			}
			for _, other := range s.kind.Versions {
				body, _ = other.Prune(body)
			}
			err = c.check(ctx, invariants.VersionsAgree, s.kind, mutation.Creation(version, body))
		}
		return err
	})
}

// A job is one check of one sequence.
type job struct {
	invariant invariants.Invariant
	kind      *schemas.Kind
	sequence  mutation.Sequence
}

// storedWrites is the part of tier 2 that needs an object to exist.
func (c *campaign) storedWrites(ctx context.Context, round int) error {
	var jobs []job
	for _, s := range c.subjects {
		kind, stored := s.kind, s.kind.Stored
		g := c.generator(round, "stored writes", stored.GVK)
		g.Density = max(g.Density, 0.3)
		withStatus := func(version *schemas.Version) mutation.Sequence {
			write := mutation.Write{Verb: sim.Patch, Version: version.GVK.Version, Status: true, Body: g.Valid(ctx, version, true)}
			return append(mutation.Creation(stored, g.Valid(ctx, stored, false)), write)
		}
		for _, version := range kind.Versions {
			for range 20 {
				if sample, _ := mutate(ctx, g, version); len(sample) > 1 {
					jobs = append(jobs, job{invariants.TiersAgree, s.twin, sample})
					break
				}
			}
			if version != stored && !s.foreign() && version.HasStatus {
				jobs = append(jobs, job{invariants.RoundTrip, kind, withStatus(version)}, job{invariants.OlderClients, kind, withStatus(stored)})
			}
		}
		if len(kind.Versions) > 1 && !s.foreign() {
			for range 3 {
				jobs = append(jobs, job{invariants.OlderClients, kind, mutation.Creation(stored, g.Valid(ctx, stored, false))})
			}
			jobs = append(jobs, job{invariants.ReadsBack, kind, g.Chain(ctx, kind, 2)})
		}
		for i := 0; i < profilesPerRound && stored.GVK.GroupKind() == api.HardwareProfile.GroupKind(); i++ {
			g.Density = slices.Max(densities)
			jobs = append(jobs, job{invariants.ValidPod, kind, mutation.Creation(stored, g.Valid(ctx, stored, false))})
		}
	}
	return c.runJobs(ctx, jobs)
}

// reconciled is tier 3: one chain of edits per kind that the platform reconciles, with the invariants taking turns.
func (c *campaign) reconciled(ctx context.Context, round int) error {
	turns := []invariants.Invariant{invariants.Reconciles, invariants.SameEnd, invariants.Rollback, invariants.Reconciles, invariants.Restarts, invariants.SameEnd, invariants.APIErrors}
	if c.cluster.Target.Kind == sim.Process {
		turns = slices.Insert(turns, 1, invariants.LikeReference, invariants.LikeReference)
	}
	var jobs []job
	for _, s := range c.subjects {
		if kind := s.kind.Stored.GVK.GroupKind(); kind == api.DataScienceCluster.GroupKind() || kind == api.DSCInitialization.GroupKind() {
			g := c.generator(round, "reconciled", kind)
			if round%len(turns) == 0 {
				jobs = append(jobs, job{invariants.TransitionTimes, s.kind, g.Chain(ctx, s.kind, 0)})
			}
			jobs = append(jobs, job{turns[round%len(turns)], s.kind, g.Chain(ctx, s.kind, editsPerChain)})
		}
	}
	return c.runJobs(ctx, jobs)
}

func (c *campaign) runJobs(ctx context.Context, jobs []job) error {
	for _, j := range jobs {
		readable, err := true, error(nil)
		if conversion := j.kind.CRD.Spec.Conversion; conversion != nil && conversion.Webhook != nil && j.invariant.Name != invariants.ReadsBack.Name {
			readable, err = invariants.Readable(ctx, c.cluster, j.kind, j.sequence)
		}
		if err == nil && readable {
			err = c.check(ctx, j.invariant, j.kind, j.sequence)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
