package reports

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A Shard is one of Count parts, numbered from 0. Plan is a digest of the work that they share.
type Shard struct {
	Index int    `json:"index"`
	Count int    `json:"count"`
	Plan  string `json:"plan"`
}

// Merge joins all the shards of one run.
func Merge(shards ...*Result) (*Result, error) {
	if len(shards) == 0 || slices.ContainsFunc(shards, func(r *Result) bool { return r.Shard == nil }) {
		return nil, errors.New("only the results of --shard can be merged")
	}
	shards = slices.SortedStableFunc(slices.Values(shards), func(a, b *Result) int { return a.Shard.Index - b.Shard.Index })
	if err := checkShards(shards); err != nil {
		return nil, err
	}
	whole := *shards[0]
	whole.Shard, whole.Cases, whole.Campaign, whole.Seconds = nil, []Case{}, nil, 0
	for _, shard := range shards {
		whole.Started = slices.MinFunc([]time.Time{whole.Started, shard.Started}, time.Time.Compare)
		whole.Seconds += shard.Seconds
		whole.Bench, whole.Campaign = cmp.Or(whole.Bench, shard.Bench), whole.Campaign.joined(shard.Campaign)
		if shard.Incomplete != "" {
			whole.Incomplete = fmt.Sprintf("shard %d: %s", shard.Shard.Index, shard.Incomplete)
		}
		for _, c := range shard.Cases {
			// Several shards of a campaign can come on the same finding, and one may have failed to confirm it.
			if i := slices.IndexFunc(whole.Cases, c.sameFinding); i < 0 {
				whole.Cases = append(whole.Cases, c)
			} else if whole.Cases[i].Outcome == Skipped {
				whole.Cases[i] = c
			}
		}
	}
	slices.SortStableFunc(whole.Cases, func(a, b Case) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return &whole, nil
}

func (c Case) sameFinding(other Case) bool {
	if c.Suite != CampaignSuite || other.Suite != CampaignSuite {
		return false
	}
	if len(c.Defects) > 0 && len(other.Defects) > 0 {
		return slices.Equal(c.Defects, other.Defects) && c.Invariant == other.Invariant && c.Kind == other.Kind
	}
	// A known finding must not take the place of a new one at the same field.
	return c.Is(other) && (c.Outcome == other.Outcome || c.Outcome == Skipped || other.Outcome == Skipped)
}

func checkShards(sorted []*Result) error {
	first := sorted[0]
	for _, shard := range sorted {
		for what, same := range map[string]bool{
			"command": shard.Command == first.Command, "odhsim version": shard.Odhsim == first.Odhsim, "number of shards": shard.Shard.Count == first.Shard.Count,
			"scenarios or seed": shard.Shard.Plan == first.Shard.Plan, "target": reflect.DeepEqual(shard.Subject, first.Subject) && reflect.DeepEqual(shard.Claim, first.Claim),
		} {
			if !same {
				return fmt.Errorf("shards %d and %d are mismatched: they differ in their %s", first.Shard.Index, shard.Shard.Index, what)
			}
		}
	}
	for i, shard := range sorted {
		if shard.Shard.Index < i {
			return fmt.Errorf("shard %d/%d is a duplicate", shard.Shard.Index, first.Shard.Count)
		} else if shard.Shard.Index > i {
			return fmt.Errorf("shard %d/%d is missing", i, first.Shard.Count)
		}
	}
	if len(sorted) != first.Shard.Count {
		return fmt.Errorf("shard %d/%d is missing", len(sorted), first.Shard.Count)
	}
	return nil
}

// fates go from best to worst.
var fates = []string{"kept", "renamed", "respelled", "lost"}

// joined takes campaigns on the same schemas, so that their rules and tiers line up.
func (c *Campaign) joined(other *Campaign) *Campaign {
	if c == nil || other == nil {
		return cmp.Or(c, other)
	}
	both := *c
	both.Rounds += other.Rounds
	both.Tiers, both.Rules, both.Conversion = slices.Clone(c.Tiers), slices.Clone(c.Rules), slices.Clone(c.Conversion)
	for i, tier := range other.Tiers[:min(len(other.Tiers), len(both.Tiers))] {
		both.Tiers[i] = both.Tiers[i].plus(tier)
	}
	both.Invariants = slices.Clone(c.Invariants)
	for _, theirs := range other.Invariants {
		if ours := both.RunsOf(theirs.Invariant, theirs.Kind); ours != nil {
			ours.Runs += theirs.Runs
			ours.Obstacle = cmp.Or(ours.Obstacle, theirs.Obstacle)
		}
	}
	both.Unreached = slices.DeleteFunc(slices.Clone(c.Unreached), func(field string) bool { return !slices.Contains(other.Unreached, field) })
	for i, rule := range other.Rules[:min(len(other.Rules), len(both.Rules))] {
		ours := &both.Rules[i]
		ours.Accepted, ours.Rejected, ours.Broken = cmp.Or(ours.Accepted, rule.Accepted), cmp.Or(ours.Rejected, rule.Rejected), cmp.Or(ours.Broken, rule.Broken)
	}
	place := func(a, b ConversionRow) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Route, b.Route), cmp.Compare(a.Field, b.Field))
	}
	both.Conversion = append(both.Conversion, other.Conversion...)
	slices.SortFunc(both.Conversion, func(a, b ConversionRow) int {
		return cmp.Or(place(a, b), slices.Index(fates, b.Fate)-slices.Index(fates, a.Fate))
	})
	both.Conversion = slices.CompactFunc(both.Conversion, func(a, b ConversionRow) bool { return place(a, b) == 0 })
	return &both
}
