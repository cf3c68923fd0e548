package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cucumber/godog"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
	"github.com/odhsim/odhsim/internal/testbed"
)

// Bind teaches godog the vocabulary. Each scenario is undone when it ends; one that fails for an expected defect, or
// that the cluster cannot run, is skipped. The cluster takes one scenario at a time.
func Bind(sc *godog.ScenarioContext, cluster *testbed.Cluster) {
	(&execution{cluster: cluster}).bind(sc)
}

// An execution is one scenario's way through godog.
type execution struct {
	cluster *testbed.Cluster
	// onFailure is called while the failed scenario's state is still there.
	onFailure func(reports.Case)

	world *steps.World
	step  *godog.Step
	last  *godog.Step
	setUp bool
	// expected are the scenario's defects that the target is expected to have.
	expected []defects.ID
	result   reports.Case
	timings  []reports.Step
	// broken is set when the cluster could not be put back, and so cannot be trusted any more.
	broken error
}

func (e *execution) bind(sc *godog.ScenarioContext) {
	sc.Before(func(ctx context.Context, pickle *godog.Scenario) (context.Context, error) {
		return ctx, e.conclude(ctx, e.begin(ctx, pickle))
	})
	sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
		e.step = step
		return ctx, nil
	})
	for _, pattern := range steps.Patterns() {
		sc.Step(pattern, e.runStep)
	}
	sc.After(func(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) { return ctx, e.end(ctx) })
}

func (e *execution) begin(ctx context.Context, pickle *godog.Scenario) (err error) {
	var tags []string
	for _, tag := range pickle.Tags {
		tags = append(tags, tag.Name)
	}
	e.result.Outcome = reports.Passed
	e.expected = expectedDefects(tags, e.cluster.Target)
	e.last, e.setUp = pickle.Steps[len(pickle.Steps)-1], true
	if err := checkTags(tags); err != nil {
		return err
	}
	if err := inapplicable(tags, e.cluster); err != nil {
		return err
	}
	for _, step := range pickle.Steps {
		if call, _, _ := match(step); call.Simulated && !e.cluster.Simulated() {
			return steps.ErrNeedsSimulator
		}
	}
	e.cluster.Log.Reset()
	e.cluster.TakeHits()
	e.world, err = steps.NewWorld(ctx, e.cluster)
	return err
}

func (e *execution) runStep(ctx context.Context) error {
	if e.result.Outcome != reports.Passed {
		return godog.ErrSkip
	}
	e.setUp = setsUp(e.step, e.setUp)
	last, started := e.step == e.last, time.Now()
	call, _, err := match(e.step)
	e.world.Excuses = e.expected
	if e.setUp {
		e.world.Excuses = nil
	}
	if err == nil {
		err = e.world.Run(ctx, call)
	}
	if err == nil && last {
		err = e.world.Finish()
	}
	verdict := e.conclude(ctx, err)
	timing := reports.Step{Outcome: reports.Passed, Seconds: time.Since(started).Seconds()}
	if e.result.Outcome == reports.Skipped {
		timing.Outcome = reports.Skipped
	} else if err != nil {
		timing.Outcome = reports.Failed
	}
	e.timings = append(e.timings, timing)
	return verdict
}

// conclude settles the outcome if there is a failure, and returns what godog should make of it.
func (e *execution) conclude(ctx context.Context, failure error) error {
	if failure == nil {
		return nil
	}
	e.result.Message = failure.Error()
	var unavailable testbed.Unavailable
	switch ended := cmp.Or(context.Cause(ctx), e.cluster.Behind(failure)); {
	case errors.As(failure, &unavailable):
		e.result.Outcome, e.result.Message = reports.Skipped, unavailable.Error()
		return godog.ErrSkip
	case ended != nil:
		e.result.Outcome, e.result.Message = reports.Errored, ended.Error()
		return failure
	case e.world == nil, errors.As(failure, new(steps.Mistake)), errors.Is(failure, steps.ErrUndecided):
		e.result.Outcome = reports.Errored
		return failure
	}
	e.result.Evidence = e.world.Evidence(ctx, failure)
	if explaining := e.world.Explain(failure); len(explaining) > 0 {
		e.result.Outcome = reports.Known
		for _, id := range explaining {
			e.result.Defects = append(e.result.Defects, string(id))
			e.result.Intermittent = e.result.Intermittent || id.IsIntermittent()
		}
		return godog.ErrSkip
	}
	for _, id := range e.world.Excuses {
		e.result.Message += fmt.Sprintf("\nThis is no symptom of %s, so its tag does not excuse it.", id)
	}
	if e.result.Outcome = reports.Failed; e.onFailure != nil {
		e.onFailure(e.result)
	}
	return fmt.Errorf("%s", e.result.Details())
}

func (e *execution) end(ctx context.Context) error {
	world := e.world
	if e.world = nil; world == nil {
		return nil
	}
	for _, hit := range e.cluster.TakeHits() {
		e.result.Hits = append(e.result.Hits, reports.Hit{Defect: string(hit.ID), Detail: hit.Detail})
	}
	if !e.cluster.Simulated() {
		// A simulated cluster is about to go anyway, but an existing one must be left clean even after Ctrl-C.
		ctx = context.WithoutCancel(ctx)
	}
	if e.broken = world.Close(ctx); errors.Is(e.broken, testbed.ErrRestless) && !e.result.Wrong() {
		e.result.Outcome, e.result.Message = reports.Failed, e.broken.Error()
	}
	return e.broken
}
