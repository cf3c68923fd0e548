package bench

import (
	"context"
	"errors"
	"fmt"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// maxBatches bounds how often Options.Rounds more rounds are taken, while a few stray ones hide whether there is a regression.
const maxBatches = 4

// measure runs a load on the target and on a live other side, and puts their figures into the comparison.
// failure says why the target did not complete the load, and err reports any other trouble.
func (o Options) measure(ctx context.Context, target *simulated.Cluster, load Load, comparison *Comparison) (failure, err error) {
	clusters := []*simulated.Cluster{target}
	if o.Against != nil {
		clusters = append(clusters, o.Against)
	}
	// Only the target is judged, so a fault of the other side ends the run instead of failing the case.
	attribute := func(side int, fault error) (failure, err error) {
		if side == 0 {
			return fault, nil
		}
		return nil, fmt.Errorf("the other side, %s, could not do %s: %w", o.Against.Target.Name, load.Name, fault)
	}

	var runners []*Runner
	defer func() {
		for _, runner := range runners {
			err = errors.Join(err, runner.Close(ctx))
		}
	}()
	for side, cluster := range clusters {
		runner, err := Prepare(ctx, cluster, load, comparison.Size)
		if runner == nil {
			return nil, err
		}
		runners = append(runners, runner)
		if err != nil {
			return attribute(side, err)
		}
	}
	comparison.Target = &runners[0].Measurement
	if o.Against != nil {
		comparison.Against = &runners[1].Measurement
	}

	for round := 0; round == 0 || o.needsAnotherRound(*comparison); round++ {
		for _, side := range turnOrder(round, len(runners)) {
			_, err := runners[side].Round(ctx)
			if err != nil {
				return attribute(side, err)
			}
			// The first round warms caches and connections, and is not kept.
			if round == 0 {
				runners[side].Measurement = emptyMeasurement()
			}
		}
	}
	for _, runner := range runners {
		err := runner.countIdleWrites(ctx)
		if err != nil {
			return nil, fmt.Errorf("counting the writes while idle: %w", err)
		}
	}
	return nil, nil
}

func emptyMeasurement() reports.Measurement {
	return reports.Measurement{Metrics: map[string]float64{}}
}

// turnOrder changes which side goes first in each round, so that a change in the machine's speed falls on both.
func turnOrder(round, sides int) []int {
	var order []int
	for turn := range sides {
		order = append(order, (turn+round)%sides)
	}
	return order
}

// needsAnotherRound is true until a batch of rounds is complete, and after that only if another batch could bring a verdict.
func (o Options) needsAnotherRound(c Comparison) bool {
	done := len(c.Target.Rounds)
	if done == 0 || done%o.Rounds != 0 {
		return true
	}
	if c.Against == nil || done >= maxBatches*o.Rounds {
		return false
	}
	faults, undecided := o.Gate(c)
	return len(faults) == 0 && undecided == tooUneven
}
