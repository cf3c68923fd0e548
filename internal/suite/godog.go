package suite

import (
	"context"
	"errors"

	"github.com/cucumber/godog"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
	"github.com/odhsim/odhsim/internal/testbed"
)

// Bind has godog run its scenarios through the same execution as Runner does.
func Bind(sc *godog.ScenarioContext, cluster testbed.Cluster) {
	var e *execution
	sc.Before(func(ctx context.Context, pickle *godog.Scenario) (context.Context, error) {
		scenario, problem := fromPickle(pickle)
		if problem != nil {
			return ctx, problem
		}
		e = newExecution(cluster, scenario)
		e.begin(ctx)
		return ctx, forGodog(e.result)
	})
	for _, pattern := range steps.Patterns() {
		sc.Step(pattern, func(ctx context.Context) error {
			if e == nil || !e.undecided() {
				return godog.ErrSkip
			}
			e.runNextStep(ctx)
			return forGodog(e.result)
		})
	}
	sc.After(func(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
		if e == nil {
			return ctx, nil
		}
		return ctx, e.end(ctx)
	})
}

// fromPickle keeps only the steps that are ours. godog runs the others, which the user's own suite defines.
func fromPickle(pickle *godog.Scenario) (Scenario, error) {
	scenario := Scenario{Name: pickle.Name, File: pickle.Uri, Tags: tagsOf(pickle)}
	var err error
	scenario.Traits, err = ParseTraits(scenario.Tags)
	if err != nil {
		return scenario, err
	}
	setUp := true
	for _, pickled := range pickle.Steps {
		setUp = setsUp(pickled, setUp)
		if !isStep(pickled.Text) {
			continue
		}
		step, err := newStep(pickled, pickle.Uri, setUp)
		if err != nil {
			return scenario, err
		}
		scenario.Steps = append(scenario.Steps, step)
	}
	return scenario, nil
}

// forGodog says what godog should make of the outcome so far. It has no word for a known failure, so that is a skip.
func forGodog(c reports.Case) error {
	switch c.Outcome {
	case reports.Passed:
		return nil
	case reports.Skipped, reports.Known:
		return godog.ErrSkip
	}
	return errors.New(c.Details())
}
