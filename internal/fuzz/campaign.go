// Package fuzz runs a campaign of random mutations against a target, and turns what it finds into features.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// Options bound a campaign. It ends at whichever limit comes first, and needs at least one.
type Options struct {
	// Seed decides every mutation. A longer campaign begins as a shorter one does.
	Seed     int64
	Duration time.Duration
	Rounds   int
	// EveryInvariant shares the slow invariants among the Rounds so that each runs, where they would else take turns.
	EveryInvariant bool
	// Shard and Shards split the rounds; the zero value takes them all.
	Shard, Shards int
	// CRDs, if set, are judged in place of the target's, by their schemas alone. Reproducers read them again from CRDPath.
	CRDs    []*apiextensionsv1.CustomResourceDefinition
	CRDPath string
	// Fresh starts the cluster on which findings are confirmed; by default the campaign's own is used.
	Fresh func(context.Context) (*simulated.Cluster, error)
	// Progress is told what happens; it may be nil.
	Progress func(string)
}

// A subject is one CRD under test.
type subject struct {
	// kind is what the target serves, and twin the same schemas with no webhooks. A CRD of the user's has only the twin, in both.
	kind, twin *schemas.Kind
	// name is what reports call it: its kind, with the group if another subject has the same kind.
	name string
	// own is set for a kind of a target that implements none of the projects.
	own bool
}

// schemaOnly reports whether the CRD is one of the user's, which no webhook or controller stands behind.
func (s subject) schemaOnly() bool { return s.kind == s.twin }

type campaign struct {
	Options
	cluster *simulated.Cluster
	// canUpgrade is set if an earlier release can be upgraded to the target.
	canUpgrade bool
	subjects   []subject
	dictionary *mutation.Dictionary

	mu       sync.Mutex
	ledger   *ledger
	coverage *coverage
	suspects []suspect
	findings []*finding
	// examined counts how often each signature has been looked into.
	examined map[string]int
}

var errTimeUp = errors.New("the time is up")

// Run returns the campaign's figures and a case for each finding. After an error it returns what it had by then.
func Run(ctx context.Context, cluster *simulated.Cluster, options Options) (*reports.Campaign, []reports.Case, error) {
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	c := &campaign{Options: options, cluster: cluster, examined: map[string]int{}}
	c.canUpgrade = invariants.CanUpgradeTo(cluster)
	running, cancel := cluster.Bind(ctx)
	defer cancel()
	if err := c.prepare(running); err != nil {
		return nil, nil, fmt.Errorf("preparing the campaign: %w", err)
	}
	err := c.search(running)
	if err == nil {
		err = c.confirm(ctx)
	}
	report := &c.ledger.Campaign
	c.coverage.fill(report)
	return report, c.cases(), err
}

// search runs rounds until a limit is reached.
func (c *campaign) search(ctx context.Context) error {
	searching := ctx
	if c.Duration > 0 {
		var cancel context.CancelFunc
		searching, cancel = context.WithTimeoutCause(ctx, c.Duration, errTimeUp)
		defer cancel()
	}
	for round := c.Shard; c.Rounds == 0 || round < c.Rounds; round += max(1, c.Shards) {
		for _, stage := range c.stages() {
			started := time.Now()
			err := stage.run(searching, round)
			c.ledger.addTime(stage.tier, time.Since(started))
			// What has been seen by now is looked into even if the search is over.
			c.examineSuspects(ctx, searching)
			ended := context.Cause(searching)
			if errors.Is(ended, errTimeUp) {
				return context.Cause(ctx)
			}
			if ended != nil {
				return ended
			}
			if err != nil {
				return err
			}
		}
		c.ledger.Rounds++
		c.Progress(fmt.Sprintf("round %d: %d findings so far", round+1, len(c.findings)))
	}
	return nil
}

func (c *campaign) prepare(ctx context.Context) error {
	crds, err := c.crdsUnderTest(ctx)
	if err != nil {
		return err
	}
	twins, err := invariants.InstallTwins(ctx, c.cluster, crds...)
	if err != nil {
		return fmt.Errorf("serving twins of the CRDs: %w", err)
	}
	return c.setSubjects(crds, twins)
}

// setSubjects takes each CRD with its twin, and starts the records of what is done with them.
func (c *campaign) setSubjects(crds []*apiextensionsv1.CustomResourceDefinition, twins []*schemas.Kind) error {
	var kinds []*schemas.Kind
	for i, crd := range crds {
		s := subject{kind: twins[i], twin: twins[i], name: crd.Spec.Names.Kind}
		if c.CRDs == nil {
			served, err := schemas.New(crd)
			if err != nil {
				return fmt.Errorf("compiling the schemas of %s: %w", crd.Name, err)
			}
			s.kind = served
			s.own = slices.Contains(c.cluster.Target.OwnCRDs, crd.Name)
		}
		hasSameKind := func(other *apiextensionsv1.CustomResourceDefinition) bool {
			return other != crd && other.Spec.Names.Kind == s.name
		}
		if slices.ContainsFunc(crds, hasSameKind) {
			s.name += "." + crd.Spec.Group
		}
		c.subjects = append(c.subjects, s)
		kinds = append(kinds, s.kind)
	}
	c.dictionary = mutation.NewDictionary(kinds)
	c.coverage = newCoverage(kinds)
	c.ledger = newLedger(c.Seed)
	for _, s := range c.subjects {
		c.ledger.expect(s.name, c.invariantsFor(s))
	}
	return nil
}

func (c *campaign) crdsUnderTest(ctx context.Context) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	if c.CRDs != nil {
		return c.CRDs, nil
	}
	names := slices.Clone(c.cluster.Target.OwnCRDs)
	for _, kind := range api.InScope {
		// What our reference does beside a target is no finding about that target.
		if c.cluster.Target.Kind == testbed.Reference || slices.Contains(c.cluster.Target.Implements, api.ProjectOf(kind.Group)) {
			names = append(names, api.CRDName(kind))
		}
	}
	if len(names) == 0 {
		return nil, errors.New("the target has no CRD, so there is nothing to mutate")
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, name := range names {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := c.cluster.Client.Get(ctx, client.ObjectKey{Name: name}, crd); err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

// densities go from the least that a schema allows to most of what it has.
var densities = []float64{0, 0.1, 0.3, 0.6}

// generator gives each piece of work its own stream, so that neither timing nor findings change what comes later.
func (c *campaign) generator(round int, work ...any) *mutation.Generator {
	hash := fnv.New64a()
	fmt.Fprintln(hash, c.Seed, round, work)
	g := mutation.New(int64(hash.Sum64()), c.dictionary)
	g.Density = densities[round%len(densities)]
	return g
}

// A job is one check of one sequence.
type job struct {
	subject   subject
	invariant invariants.Invariant
	sequence  mutation.Sequence
}

// kind is what the job's writes go to. The server is compared with the verdict in process on the twin, where no webhook has a say.
func (j job) kind() *schemas.Kind {
	if j.invariant.Name == invariants.TiersAgree.Name {
		return j.subject.twin
	}
	return j.subject.kind
}

// check runs one job, keeps what it saw, and reports whether it came to a verdict.
func (c *campaign) check(ctx context.Context, j job) (judged bool, err error) {
	started := time.Now()
	standIns := c.cluster.About().StandIns.Follow()
	outcome, err := j.invariant.Check(ctx, c.cluster, j.kind(), j.sequence)
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.addCheck(j, outcome, time.Since(started))
	c.ledger.addStandIns(j, outcome, standIns())
	c.coverage.addConversions(j.kind(), outcome.Conversions)
	for _, violation := range outcome.Violations {
		c.suspects = append(c.suspects, suspect{job: j, Violation: violation})
	}
	if err != nil {
		return false, fmt.Errorf("checking %s on a %s: %w", j.invariant.Name, j.subject.name, err)
	}
	return outcome.Verdicts > 0, nil
}
