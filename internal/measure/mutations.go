package main

import (
	"context"
	"time"
)

// mutations compares the slowest tier of a campaign. In seven rounds, each of the first release's invariants has its turn.
func (s speedTest) mutations(ctx context.Context) ([]comparison, error) {
	const reconciledTier = 2
	rates := map[program]float64{}
	for _, p := range []program{s.released, s.today} {
		ran, err := p.run(ctx, "fuzz", "--seed=1", "--rounds=7")
		if err != nil {
			return nil, err
		}
		rates[p] = ran.Campaign.Tiers[reconciledTier].Rate() * time.Hour.Seconds()
	}
	return []comparison{{
		measure:  "Reconciled mutations an hour, in seven rounds",
		unit:     "%.0f",
		released: rates[s.released],
		today:    rates[s.today],
		atLeast:  2,
	}}, nil
}
