package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/measure/faults"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const (
	// minCaughtPercent is the share of the seeded faults that odhsim must catch.
	minCaughtPercent = 95
	// gateRuns is how often the benchmark's gate is tried on each fault.
	gateRuns = 10
)

// measureFaults prints which check catches each fault that is seeded into the reference.
func measureFaults(ctx context.Context, r request) error {
	return r.reportCatches(ctx, faults.All, func(fault faults.Fault) (string, error) {
		return fault.Hunt(ctx, r.binary)
	})
}

// reportCatches takes a function that returns the check that catches a fault, or "" if none does.
func (r request) reportCatches(ctx context.Context, all []faults.Fault, findCheck func(faults.Fault) (string, error)) error {
	tried := 0
	caught := 0
	for _, fault := range all {
		if !r.wants(fault.Name) {
			continue
		}
		tried++
		check, err := findCheck(fault)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			fmt.Fprintf(r.out, "ERROR   %-42s %s\n", fault.Name, reports.FirstLine(err.Error()))
		case check == "":
			fmt.Fprintln(r.out, "MISSED ", fault.Name)
		default:
			caught++
			fmt.Fprintf(r.out, "caught  %-42s %s\n", fault.Name, check)
		}
	}
	fmt.Fprintf(r.out, "%d of %d seeded faults are caught\n", caught, tried)
	if caught*100 < tried*minCaughtPercent {
		return fmt.Errorf("that is under %d%%", minCaughtPercent)
	}
	return nil
}

// measureGate prints how often the benchmark's gate raises an alarm, with and without a fault.
func measureGate(ctx context.Context, r request) error {
	return r.reportAlarms(func(fault faults.Fault) (int, error) {
		return countAlarms(ctx, launch.Options{Binary: r.binary, Faults: fault.Faults})
	})
}

// reportAlarms fails unless there is an alarm in every run with a fault, and in none without.
func (r request) reportAlarms(count func(faults.Fault) (int, error)) error {
	rows := []struct {
		fault  faults.Fault
		alarms int
	}{
		{faults.Fault{Name: "no fault"}, 0},
		{faults.SlowReconcile, gateRuns},
		{faults.DoubledWrites, gateRuns},
	}
	var problems error
	for _, row := range rows {
		name := row.fault.Name
		if !r.wants(name) {
			continue
		}
		alarms, err := count(row.fault)
		if err != nil {
			return errors.Join(problems, fmt.Errorf("%s: %w", name, err))
		}
		fmt.Fprintf(r.out, "%-30s an alarm in %d of %d runs\n", name, alarms, gateRuns)
		if alarms != row.alarms {
			problems = errors.Join(problems, fmt.Errorf("%s: there should be %d", name, row.alarms))
		}
	}
	return problems
}

func countAlarms(ctx context.Context, options launch.Options) (int, error) {
	alarms := 0
	err := withCluster(ctx, options, func(cluster *simulated.Cluster) error {
		for range gateRuns {
			cases, err := faults.Gate(ctx, cluster)
			if err != nil {
				return fmt.Errorf("running the benchmark: %w", err)
			}
			if slices.ContainsFunc(cases, reports.Case.Wrong) {
				alarms++
			}
		}
		return nil
	})
	return alarms, err
}
