package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

const (
	// suiteTurns is odd, so that one of them is the median.
	suiteTurns = 3
	// twoPlanes is what the first release's odhsim run chooses on two cores.
	twoPlanes = "--jobs=2"
)

// suite compares the scenarios that the first release has.
func (s speedTest) suite(ctx context.Context) ([]comparison, error) {
	var oldTimes, newTimes, oldPeaks, newPeaks []float64
	count := 0
	for range suiteTurns {
		released, err := s.released.run(ctx, "run", twoPlanes)
		if err != nil {
			return nil, err
		}
		places, err := placesToday(released.Cases)
		if err != nil {
			return nil, err
		}
		count = len(places)
		today, err := s.today.run(ctx, append([]string{"run", twoPlanes}, places...)...)
		if err != nil {
			return nil, err
		}
		oldTimes = append(oldTimes, released.seconds)
		newTimes = append(newTimes, today.seconds)
		oldPeaks = append(oldPeaks, released.peakGB)
		newPeaks = append(newPeaks, today.peakGB)
	}
	measure := fmt.Sprintf("The first release's %d scenarios, on two control planes", count)
	return []comparison{
		{measure: measure, unit: "%.0f s", released: median(oldTimes), today: median(newTimes), atMost: 0.7},
		{measure: "Their peak memory, in all", unit: "%.2f GB", released: median(oldPeaks), today: median(newPeaks), atMost: 1},
	}, nil
}

// placesToday finds the scenarios of an older result in today's suite, which has more. It fails if one is not there.
func placesToday(cases []reports.Case) ([]string, error) {
	scenarios, err := suite.Load()
	if err != nil {
		return nil, err
	}
	var places []string
	for _, c := range cases {
		isScenario := c.File != ""
		if !isScenario {
			continue
		}
		i := slices.IndexFunc(scenarios, func(today suite.Scenario) bool { return today.Feature == c.Suite && today.Name == c.Name })
		if i < 0 {
			return nil, fmt.Errorf("today's suite lacks the scenario %q", c.Title())
		}
		places = append(places, fmt.Sprint(scenarios[i].File, ":", scenarios[i].Line))
	}
	return places, nil
}

var errNoOperator = errors.New("ODH_BINARY, ODH_CONFIG and ODH_MANIFESTS must name a build of opendatahub-operator v3.4.0-ea.1")

// onRealOperator runs a command with the target file that the program's own manual gives.
func (p program) onRealOperator(ctx context.Context, args ...string) (finishedRun, error) {
	if os.Getenv("ODH_BINARY") == "" {
		return finishedRun{}, errNoOperator
	}
	return p.run(ctx, append(args, "--target", filepath.Join(p.source, "docs", "examples", "opendatahub-operator.yaml"))...)
}

// fifth compares every fifth of the first release's scenarios, on the real operator.
func (s speedTest) fifth(ctx context.Context) ([]comparison, error) {
	released, err := s.released.onRealOperator(ctx, "run", "--shard=0/5")
	if err != nil {
		return nil, err
	}
	places, err := placesToday(released.Cases)
	if err != nil {
		return nil, err
	}
	today, err := s.today.onRealOperator(ctx, append([]string{"run"}, places...)...)
	if err != nil {
		return nil, err
	}
	measure := fmt.Sprintf("%d of them on the real v3.4.0-ea.1, at each binary's defaults", len(places))
	return []comparison{{measure: measure, unit: "%.0f s", released: released.seconds, today: today.seconds, atMost: 0.7}}, nil
}

// certify compares all that each binary asks of the real operator, which is more today.
func (s speedTest) certify(ctx context.Context) ([]comparison, error) {
	released, err := s.released.onRealOperator(ctx, "certify")
	if err != nil {
		return nil, err
	}
	today, err := s.today.onRealOperator(ctx, "certify")
	if err != nil {
		return nil, err
	}
	return []comparison{{
		measure:  fmt.Sprintf("`certify` on that operator: %d cases then, and %d now", len(released.Cases), len(today.Cases)),
		unit:     "%.1f min",
		released: released.seconds / 60,
		today:    today.seconds / 60,
		atMost:   0.8,
	}}, nil
}
