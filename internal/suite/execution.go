package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
	"github.com/odhsim/odhsim/internal/testbed"
)

// An execution is one scenario on its way from begin, through each step, to end. Our own runner and godog both drive one.
type execution struct {
	cluster  testbed.Cluster
	scenario Scenario
	// onFailure is called while the failed scenario's state is still there. It may be nil.
	onFailure func(reports.Case)

	world *steps.World
	// standIns names those that have answered since the scenario began.
	standIns func() []string
	// next is the index of the step that runs next.
	next int
	// result stays Passed until something decides otherwise.
	result reports.Case
}

func newExecution(cluster testbed.Cluster, scenario Scenario) *execution {
	e := &execution{cluster: cluster, scenario: scenario, result: scenario.newCase()}
	e.result.Outcome = reports.Passed
	for _, step := range scenario.Steps {
		e.result.Steps = append(e.result.Steps, step.Step)
	}
	return e
}

func (e *execution) undecided() bool { return e.result.Outcome == reports.Passed }

// begin skips a scenario that the cluster cannot run, and else gives it a fresh session.
func (e *execution) begin(ctx context.Context) {
	info := e.cluster.About()
	if reason := e.scenario.Traits.RuledOut(info.Target.Flavour.Name, info.Release, info.PlatformRelease); reason != "" {
		e.decide(ctx, testbed.Unavailable(reason))
		return
	}
	for _, step := range e.scenario.Steps {
		if err := step.call.UnavailableOn(e.cluster); err != nil {
			e.decide(ctx, err)
			return
		}
	}
	if err := steps.NeedsModules(info, e.scenario.Traits.Modules...); err != nil {
		e.decide(ctx, err)
		return
	}
	e.standIns = info.StandIns.Follow()
	info.Log.Reset()
	e.cluster.TakeDefectHits()
	var err error
	e.world, err = steps.NewWorld(ctx, e.cluster)
	if err == nil {
		e.world.StartsModules = e.scenario.Traits.StartsModules
	}
	e.decide(ctx, err)
}

// runNextStep is called only while the scenario is undecided.
func (e *execution) runNextStep(ctx context.Context) {
	index := e.next
	e.next++
	step := e.scenario.Steps[index]
	// The failure of a Given says nothing about the behaviour in question, so no defect excuses it.
	e.world.Excuses = nil
	if !step.setUp {
		e.world.Excuses = e.expectedDefects()
	}
	started := time.Now()
	err := e.world.Run(ctx, step.call)
	if err == nil && e.next == len(e.scenario.Steps) {
		err = e.world.Finish()
	}
	// Only when a module is switched on does it show whether a stand-in plays it.
	err = cmp.Or(steps.NeedsModules(e.cluster.About(), e.scenario.Traits.Modules...), err)
	record := &e.result.Steps[index]
	record.Seconds = time.Since(started).Seconds()
	switch {
	case err == nil:
		record.Outcome = reports.Passed
	case !errors.As(err, new(testbed.Unavailable)):
		record.Outcome = reports.Failed
	}
	e.decide(ctx, err)
}

// expectedDefects returns the scenario's defects that the target is expected to have.
func (e *execution) expectedDefects() []defects.ID {
	expected := e.cluster.About().Target.Defects
	return slices.DeleteFunc(slices.Clone(e.scenario.Traits.Defects), func(id defects.ID) bool { return !slices.Contains(expected, id) })
}

// decide settles the outcome, if there is a failure.
func (e *execution) decide(ctx context.Context, failure error) {
	if failure == nil {
		return
	}
	e.result.Message = failure.Error()
	var unavailable testbed.Unavailable
	if errors.As(failure, &unavailable) {
		e.result.Outcome = reports.Skipped
		e.result.Message = unavailable.Error()
		return
	}
	if ended := whyEnded(ctx, e.cluster, failure); ended != nil {
		e.result.Outcome = reports.Errored
		e.result.Message = ended.Error()
		return
	}
	if e.world == nil || errors.As(failure, new(steps.Mistake)) || errors.Is(failure, steps.ErrUndecided) {
		e.result.Outcome = reports.Errored
		return
	}
	e.blameTarget(ctx, failure)
}

// whyEnded returns the interruption, or the death of a process, that is behind a failure. It is nil if there is none.
func whyEnded(ctx context.Context, cluster testbed.Cluster, failure error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return cluster.CauseOfFailure(failure)
}

// blameTarget makes the outcome Known if expected defects explain all of a failure, and else Failed.
func (e *execution) blameTarget(ctx context.Context, failure error) {
	e.result.Evidence = e.world.Evidence(ctx, failure)
	if explaining := e.world.Explain(failure); len(explaining) > 0 {
		e.result.Outcome = reports.Known
		for _, id := range explaining {
			e.result.Defects = append(e.result.Defects, string(id))
			e.result.Intermittent = e.result.Intermittent || id.IsIntermittent()
		}
		return
	}
	e.result.Outcome = reports.Failed
	hint := e.world.Hint(ctx, failure)
	if hint != "" {
		e.result.Message += "\n" + hint
	}
	for _, id := range e.world.Excuses {
		e.result.Message += fmt.Sprintf("\nThis is no symptom of %s, so its tag does not excuse it.", id)
	}
	if e.onFailure != nil {
		e.onFailure(e.result)
	}
}

// end undoes the scenario. After an error the cluster cannot be trusted any more.
func (e *execution) end(ctx context.Context) error {
	world := e.world
	e.world = nil
	if world == nil {
		return nil
	}
	for _, hit := range e.cluster.TakeDefectHits() {
		e.result.Hits = append(e.result.Hits, reports.Hit{Defect: string(hit.ID), Detail: hit.Detail})
	}
	e.result.StandIns = e.standIns()
	err := world.Close(ctx)
	if errors.Is(err, testbed.ErrNeverIdle) && !e.result.Wrong() {
		e.result.Outcome = reports.Failed
		e.result.Message = err.Error()
		e.result.Defects = nil
	}
	return err
}
