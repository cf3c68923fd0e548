package fuzz

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// The work of one round, per version or per kind.
const (
	dryRunsPerVersion    = 72
	olderClientsPerRound = 3
	profilesPerRound     = 150
	editsPerChain        = 6
	// drawsPerChain is how many chains are drawn in search of one that gives a verdict. Some are refused at their first write.
	drawsPerChain = 8
	// drawsPerUpdate is the same for a mutation that has more than a creation.
	drawsPerUpdate = 20
)

// A stage is one part of a round.
type stage struct {
	tier int
	run  func(ctx context.Context, round int) error
}

func (c *campaign) stages() []stage {
	return []stage{
		{inProcessTier, c.inProcess},
		{serverTier, c.dryRuns},
		{serverTier, c.storedWrites},
		{reconciledTier, c.reconciled},
	}
}

func (s subject) isReconciled() bool {
	if s.own {
		return reportsConditions(s.kind)
	}
	kind := s.kind.Stored.GVK.GroupKind()
	return kind == api.DataScienceCluster.GroupKind() || kind == api.DSCInitialization.GroupKind()
}

func (s subject) isProfile() bool {
	return s.kind.Stored.GVK.GroupKind() == api.HardwareProfile.GroupKind()
}

func (s subject) isConverted() bool { return len(s.kind.Versions) > 1 && !s.schemaOnly() }

// invariantsFor returns those that the campaign means to check on a subject.
func (c *campaign) invariantsFor(s subject) []invariants.Invariant {
	var rules []*schemas.Rule
	for _, version := range s.kind.Versions {
		rules = append(rules, version.Rules...)
	}
	applicable := []invariants.Invariant{invariants.TiersAgree}
	if len(rules) > 0 {
		applicable = append(applicable, invariants.RulesEvaluate)
	}
	if slices.ContainsFunc(rules, (*schemas.Rule).Transition) {
		applicable = append(applicable, invariants.ImmutableFields)
	}
	if !s.schemaOnly() {
		applicable = append(applicable, invariants.RoundTrip)
	}
	if s.isConverted() {
		applicable = append(applicable, invariants.VersionsAgree, invariants.OlderClients, invariants.ReadsBack)
	}
	if s.isProfile() {
		applicable = append(applicable, invariants.ValidPod)
	}
	if s.isReconciled() {
		applicable = append(applicable, c.slowInvariants()...)
	}
	if c.upgrades(s) {
		applicable = append(applicable, invariants.Upgrades)
	}
	return applicable
}

// slowInvariants are those that wait for controllers.
func (c *campaign) slowInvariants() []invariants.Invariant {
	slow := []invariants.Invariant{
		invariants.TransitionTimes, invariants.Reconciles, invariants.SameEnd,
		invariants.Rollback, invariants.Restarts, invariants.APIErrors,
	}
	if c.comparesWithReference() || c.EveryInvariant {
		slow = append(slow, invariants.LikeReference)
	}
	return slow
}

// upgrades reports whether a subject's platform is also to be reached by an upgrade.
func (c *campaign) upgrades(s subject) bool {
	isCluster := s.kind.Stored.GVK.GroupKind() == api.DataScienceCluster.GroupKind()
	return isCluster && s.isReconciled() && c.canUpgrade
}

// An upgrade is the costliest check, so it has one turn in some rounds, and none in the shortest campaigns.
const (
	roundsPerUpgrade  = 7
	firstUpgradeRound = 2
)

// comparesWithReference is false for a target's own kinds, which the reference does not have.
func (c *campaign) comparesWithReference() bool {
	return c.cluster.Target.Kind == testbed.Process && len(c.cluster.Target.OwnCRDs) == 0
}

// turnsIn returns the slow invariants whose turn it is in a round.
func (c *campaign) turnsIn(round int) []invariants.Invariant {
	if c.EveryInvariant {
		return shareOf(c.slowInvariants(), round, c.Rounds)
	}
	turns := []invariants.Invariant{
		invariants.Reconciles, invariants.SameEnd, invariants.Rollback, invariants.Reconciles,
		invariants.Restarts, invariants.SameEnd, invariants.APIErrors,
	}
	if c.comparesWithReference() {
		turns = slices.Insert(turns, 1, invariants.LikeReference, invariants.LikeReference)
	}
	if round%len(turns) == 0 {
		return []invariants.Invariant{invariants.TransitionTimes, turns[0]}
	}
	return []invariants.Invariant{turns[round%len(turns)]}
}

// shareOf returns the invariants of one round, when they are spread evenly over all the rounds.
func shareOf(all []invariants.Invariant, round, rounds int) []invariants.Invariant {
	var share []invariants.Invariant
	for i := round; i < len(all); i += max(1, rounds) {
		share = append(share, all[i])
	}
	return share
}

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

// dryRuns is the work through the server that stores nothing, and so can run side by side.
func (c *campaign) dryRuns(ctx context.Context, round int) error {
	return c.eachVersion(ctx, func(ctx context.Context, s subject, version *schemas.Version) error {
		g := c.generator(round, "dry runs", version.GVK)
		for i := range dryRunsPerVersion {
			g.Density = densities[i%len(densities)]
			for _, j := range dryRunJobs(ctx, g, s, version) {
				if _, err := c.check(ctx, j); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func dryRunJobs(ctx context.Context, g *mutation.Generator, s subject, version *schemas.Version) []job {
	sample, _ := mutate(ctx, g, version)
	jobs := []job{{s, invariants.TiersAgree, sample[:1]}}
	if s.schemaOnly() {
		return jobs
	}
	body := g.Valid(ctx, version, false)
	jobs = append(jobs, job{s, invariants.RoundTrip, mutation.Creation(version, body)})
	if !s.isConverted() {
		return jobs
	}
	// Versions can be compared only on the fields that they all have.
	for _, other := range s.kind.Versions {
		body, _ = other.Prune(body)
	}
	return append(jobs, job{s, invariants.VersionsAgree, mutation.Creation(version, body)})
}

// storedWrites is the work through the server that needs an object to exist.
func (c *campaign) storedWrites(ctx context.Context, round int) error {
	for _, s := range c.subjects {
		g := c.generator(round, "stored writes", s.kind.Stored.GVK)
		for _, j := range storedJobs(ctx, g, s) {
			if s.own && asksForManyPods(s.kind, j.sequence) {
				continue
			}
			if _, err := c.checkIfReadable(ctx, j); err != nil {
				return err
			}
		}
	}
	return nil
}

func storedJobs(ctx context.Context, g *mutation.Generator, s subject) []job {
	stored := s.kind.Stored
	creation := func() mutation.Sequence { return mutation.Creation(stored, g.Valid(ctx, stored, false)) }
	withStatus := func(version *schemas.Version) mutation.Sequence {
		write := mutation.Write{Verb: testbed.Patch, Version: version.GVK.Version, Status: true, Body: g.Valid(ctx, version, true)}
		return append(creation(), write)
	}
	g.Density = max(g.Density, 0.3)
	var jobs []job
	for _, version := range s.kind.Versions {
		for range drawsPerUpdate {
			sample, _ := mutate(ctx, g, version)
			if len(sample) > 1 {
				jobs = append(jobs, job{s, invariants.TiersAgree, sample})
				break
			}
		}
		if s.isConverted() && version != stored && version.HasStatus {
			jobs = append(jobs, job{s, invariants.RoundTrip, withStatus(version)})
			jobs = append(jobs, job{s, invariants.OlderClients, withStatus(stored)})
		}
	}
	if s.isConverted() {
		for range olderClientsPerRound {
			jobs = append(jobs, job{s, invariants.OlderClients, creation()})
		}
		jobs = append(jobs, job{s, invariants.ReadsBack, g.Chain(ctx, s.kind, 2)})
	}
	if s.isProfile() {
		g.Density = slices.Max(densities)
		for range profilesPerRound {
			jobs = append(jobs, job{s, invariants.ValidPod, creation()})
		}
	}
	return jobs
}

// reconciled checks, for each kind that the target reconciles, one chain of edits for each invariant whose turn it is.
func (c *campaign) reconciled(ctx context.Context, round int) error {
	for _, s := range c.subjects {
		if !s.isReconciled() {
			continue
		}
		turns := c.turnsIn(round)
		if c.upgrades(s) && round%roundsPerUpgrade == firstUpgradeRound {
			turns = append(turns, invariants.Upgrades)
		}
		for _, invariant := range turns {
			g := c.generator(round, "reconciled", s.name, invariant.Name)
			err := c.checkOneChain(ctx, g, s, invariant)
			if errors.Is(err, invariants.ErrNoPlatform) && ctx.Err() == nil {
				c.ledger.addObstacle(s.name, invariant, invariants.ErrNoPlatform.Error())
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOneChain draws chains until one gives a verdict, whichever that is.
func (c *campaign) checkOneChain(ctx context.Context, g *mutation.Generator, s subject, invariant invariants.Invariant) error {
	edits := editsPerChain
	if invariant.Name == invariants.TransitionTimes.Name || invariant.Name == invariants.Upgrades.Name {
		edits = 0
	}
	for range drawsPerChain {
		chain := g.Chain(ctx, s.kind, edits)
		if s.own && asksForManyPods(s.kind, chain) {
			continue
		}
		judged, err := c.checkIfReadable(ctx, job{s, invariant, chain})
		if judged || err != nil {
			return err
		}
	}
	c.ledger.addObstacle(s.name, invariant, "no chain of edits was both admitted and reconciled")
	return nil
}

// checkIfReadable leaves out a job that would store what the target cannot read, unless reading back is what the job checks.
func (c *campaign) checkIfReadable(ctx context.Context, j job) (judged bool, err error) {
	conversion := j.kind().CRD.Spec.Conversion
	if conversion != nil && conversion.Webhook != nil && j.invariant.Name != invariants.ReadsBack.Name {
		readable, err := invariants.Readable(ctx, c.cluster, j.kind(), j.sequence)
		if err != nil {
			return false, fmt.Errorf("asking whether a %s can be converted: %w", j.subject.name, err)
		}
		if !readable {
			return false, nil
		}
	}
	return c.check(ctx, j)
}
