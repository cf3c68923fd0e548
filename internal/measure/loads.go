package main

import (
	"context"
	"fmt"
)

func (s speedTest) install(ctx context.Context) (string, error) {
	ran, err := s.today.run(ctx, "bench", "install", "--rounds=5")
	if err != nil {
		return "", err
	}
	seconds := ran.Bench.Loads[0].Target.Median() / 1000
	return fmt.Sprintf("13 components Ready in %.2f s (at most 2 s)", seconds), nil
}

// tenfold says how the time and the memory of a load grow when it is ten times as large.
func (s speedTest) tenfold(ctx context.Context) (string, error) {
	figures := ""
	for _, load := range []string{"ca-bundle", "inject", "preflight"} {
		smallSeconds, smallGB, err := s.costOfLoad(ctx, load, 1)
		if err != nil {
			return "", err
		}
		largeSeconds, largeGB, err := s.costOfLoad(ctx, load, 10)
		if err != nil {
			return "", err
		}
		figures += fmt.Sprintf("%s: %.1fx the time, %.1fx the memory; ", load, largeSeconds/smallSeconds, largeGB/smallGB)
	}
	return figures + "(at most 12x and 10x)", nil
}

// costOfLoad returns the length of a load's middle round, and the peak memory of the whole run.
func (s speedTest) costOfLoad(ctx context.Context, load string, scale int) (seconds, peakGB float64, err error) {
	ran, err := s.today.run(ctx, "bench", load, "--rounds=3", fmt.Sprint("--scale=", scale))
	if err != nil {
		return 0, 0, err
	}
	measured := ran.Bench.Loads[0].Target
	effects := len(measured.Rounds[0].Latencies)
	return float64(effects) / measured.Throughput(), ran.peakGB, nil
}
