// Package fuzz runs a campaign of random mutations against a target, and turns what it finds into features.
package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios/invariants"
	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
)

// Options bound a campaign. It ends at whichever limit comes first, and needs at least one.
type Options struct {
	// Seed decides every mutation. A longer campaign begins as a shorter one does.
	Seed     int64
	Duration time.Duration
	Rounds   int
	// Shard and Shards split the rounds; the zero value takes them all.
	Shard, Shards int
	// CRDs, if set, are judged in place of the target's, by their schemas alone.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Fresh starts the cluster on which findings are confirmed; by default the campaign's own is used.
	Fresh func(context.Context) (*sim.Cluster, error)
	// Progress is told what happens; it may be nil.
	Progress func(string)
}

// A subject is one CRD under test.
type subject struct {
	// kind is what the target serves, and twin the same schemas with no webhooks. For a foreign CRD they are one.
	kind, twin *schemas.Kind
}

func (s subject) foreign() bool { return s.kind == s.twin }

type campaign struct {
	Options
	cluster  *sim.Cluster
	subjects []subject
	words    *mutation.Dictionary

	mu       sync.Mutex
	report   reports.Campaign
	coverage *coverage
	suspects []suspect
	findings []*finding
	// examined counts how often each cause has been shrunk.
	examined map[string]int
}

var errTimeUp = errors.New("the time is up")

// Run returns the campaign's figures and a case for each finding. After an error it returns what it had by then.
func Run(ctx context.Context, cluster *sim.Cluster, options Options) (*reports.Campaign, []reports.Case, error) {
	if !cluster.Simulated() {
		return nil, nil, errors.New("a campaign writes at random, so it runs only on the simulated cluster")
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	c := &campaign{Options: options, cluster: cluster, examined: map[string]int{}, report: reports.Campaign{
		Seed: options.Seed, Tiers: []reports.Tier{{Name: "in process"}, {Name: "through the server"}, {Name: "reconciled"}},
	}}
	running, cancel := cluster.Bind(ctx)
	defer cancel()
	if err := c.prepare(running); err != nil {
		return nil, nil, err
	}
	if options.Duration > 0 {
		running, cancel = context.WithTimeoutCause(running, options.Duration, errTimeUp)
		defer cancel()
	}
	var err error
	for round := options.Shard; err == nil && (options.Rounds == 0 || round < options.Rounds); round += max(1, options.Shards) {
		if err = c.round(running, round); err == nil {
			c.report.Rounds++
			options.Progress(fmt.Sprintf("round %d: %d findings so far", round+1, len(c.findings)))
		}
	}
	if err = cmp.Or(context.Cause(running), err); errors.Is(err, errTimeUp) {
		err = nil
	}
	c.coverage.fill(&c.report)
	if err == nil {
		err = c.confirm(ctx)
	}
	return &c.report, c.cases(), err
}

func (c *campaign) prepare(ctx context.Context) error {
	crds := c.CRDs
	for _, kind := range api.InScope {
		// What our reference does beside a target is no finding about that target.
		own := c.cluster.Target.Kind == sim.Reference || slices.Contains(c.cluster.Target.Implements, api.ProjectOf(kind.Group))
		if crd := new(apiextensionsv1.CustomResourceDefinition); c.CRDs == nil && own {
			if err := c.cluster.Client.Get(ctx, client.ObjectKey{Name: api.CRDName(kind)}, crd); err != nil {
				return err
			}
			crds = append(crds, crd)
		}
	}
	twins, err := invariants.InstallTwins(ctx, c.cluster, crds...)
	if err != nil {
		return err
	}
	var kinds []*schemas.Kind
	for i, twin := range twins {
		s := subject{twin, twin}
		if c.CRDs == nil {
			if s.kind, err = schemas.New(crds[i]); err != nil {
				return err
			}
		}
		c.subjects, kinds = append(c.subjects, s), append(kinds, s.kind)
	}
	c.words, c.coverage = mutation.NewDictionary(kinds), newCoverage(kinds)
	return nil
}

// densities go from the least that a schema allows to most of what it has.
var densities = []float64{0, 0.1, 0.3, 0.6}

// generator gives each piece of work its own stream, so that neither timing nor findings change what comes later.
func (c *campaign) generator(round int, work ...any) *mutation.Generator {
	hash := fnv.New64a()
	fmt.Fprintln(hash, c.Seed, round, work)
	g := mutation.New(int64(hash.Sum64()), c.words)
	g.Density = densities[round%len(densities)]
	return g
}

func (c *campaign) round(ctx context.Context, round int) error {
	for _, stage := range []struct {
		tier int
		run  func(context.Context, int) error
	}{{1, c.inProcess}, {2, c.dryRuns}, {2, c.storedWrites}, {3, c.reconciled}} {
		started := time.Now()
		err := stage.run(ctx, round)
		c.report.Tiers[stage.tier-1].Seconds += time.Since(started).Seconds()
		if err = cmp.Or(err, c.examineSuspects(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// check runs one invariant, and keeps what it saw.
func (c *campaign) check(ctx context.Context, invariant invariants.Invariant, kind *schemas.Kind, sequence mutation.Sequence) error {
	outcome, err := invariant.Check(ctx, c.cluster, kind, sequence)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tier := &c.report.Tiers[invariant.Tier-1]
	tier.Mutations, tier.Accepted = tier.Mutations+outcome.Writes, tier.Accepted+outcome.Admitted
	c.coverage.addConversions(kind, outcome.Conversions)
	for _, violation := range outcome.Violations {
		c.suspects = append(c.suspects, suspect{invariant, kind, sequence, violation})
	}
	if err != nil {
		return fmt.Errorf("checking %s on a %s: %w", invariant.Name, kind.Stored.GVK.Kind, err)
	}
	return nil
}
