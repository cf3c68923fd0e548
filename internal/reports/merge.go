package reports

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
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
	err := checkShards(shards)
	if err != nil {
		return nil, err
	}
	whole := *shards[0]
	whole.Shard = nil
	whole.Cases = []Case{}
	whole.Campaign = nil
	whole.Seconds = 0
	for _, shard := range shards {
		whole.addShard(shard)
	}
	slices.SortStableFunc(whole.Cases, func(a, b Case) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return &whole, nil
}

func (r *Result) addShard(shard *Result) {
	if shard.Started.Before(r.Started) {
		r.Started = shard.Started
	}
	r.Seconds += shard.Seconds
	r.StandIns = Union(r.StandIns, shard.StandIns)
	r.Bench = cmp.Or(r.Bench, shard.Bench)
	r.Campaign = r.Campaign.joined(shard.Campaign)
	if shard.Incomplete != "" {
		r.Incomplete = fmt.Sprintf("shard %d: %s", shard.Shard.Index, shard.Incomplete)
	}
	for _, c := range shard.Cases {
		// Several shards of a campaign can come on the same finding, and one may have failed to confirm it.
		i := slices.IndexFunc(r.Cases, c.sameFinding)
		if i < 0 {
			r.Cases = append(r.Cases, c)
		} else if r.Cases[i].Outcome == Skipped {
			r.Cases[i] = c
		}
	}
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

// checkShards refuses shards that are not of one run, or are not each there exactly once.
func checkShards(sorted []*Result) error {
	first := sorted[0]
	for _, shard := range sorted {
		what := mismatch(first, shard)
		if what != "" {
			return fmt.Errorf("shards %d and %d are mismatched: they differ in their %s", first.Shard.Index, shard.Shard.Index, what)
		}
	}
	for i, shard := range sorted {
		if shard.Shard.Index < i {
			return fmt.Errorf("shard %d/%d is a duplicate", shard.Shard.Index, first.Shard.Count)
		}
		if shard.Shard.Index > i {
			return fmt.Errorf("shard %d/%d is missing", i, first.Shard.Count)
		}
	}
	if len(sorted) != first.Shard.Count {
		return fmt.Errorf("shard %d/%d is missing", len(sorted), first.Shard.Count)
	}
	return nil
}

// mismatch names something that shows two shards to be of different runs, or is empty.
func mismatch(a, b *Result) string {
	switch {
	case a.Command != b.Command:
		return "command"
	case a.Odhsim != b.Odhsim:
		return "odhsim version"
	case a.Shard.Count != b.Shard.Count:
		return "number of shards"
	case a.Shard.Plan != b.Shard.Plan:
		return "scenarios or seed"
	case !reflect.DeepEqual(a.Subject, b.Subject), !reflect.DeepEqual(a.Claim, b.Claim):
		return "target"
	}
	return ""
}

// joined returns the sum of two campaigns, and changes neither. They must be on the same schemas, so that their rules and tiers line up.
func (c *Campaign) joined(other *Campaign) *Campaign {
	if c == nil || other == nil {
		return cmp.Or(c, other)
	}
	both := *c
	both.Rounds += other.Rounds

	both.Tiers = slices.Clone(c.Tiers)
	for i := range min(len(c.Tiers), len(other.Tiers)) {
		both.Tiers[i] = c.Tiers[i].plus(other.Tiers[i])
	}

	both.Invariants = slices.Clone(c.Invariants)
	for _, added := range other.Invariants {
		entry := both.RunsOf(added.Invariant, added.Kind)
		if entry != nil {
			entry.Runs += added.Runs
			entry.RunsWithStandIns += added.RunsWithStandIns
			entry.StandIns = Union(entry.StandIns, added.StandIns)
			entry.Obstacle = cmp.Or(entry.Obstacle, added.Obstacle)
		}
	}

	reachedByOther := func(field string) bool { return !slices.Contains(other.Unreached, field) }
	both.Unreached = slices.DeleteFunc(slices.Clone(c.Unreached), reachedByOther)

	both.Rules = slices.Clone(c.Rules)
	for i := range min(len(c.Rules), len(other.Rules)) {
		rule := &both.Rules[i]
		rule.Accepted = cmp.Or(rule.Accepted, other.Rules[i].Accepted)
		rule.Rejected = cmp.Or(rule.Rejected, other.Rules[i].Rejected)
		rule.Broken = cmp.Or(rule.Broken, other.Rules[i].Broken)
	}

	rows := append(slices.Clone(c.Conversion), other.Conversion...)
	both.Conversion = keepWorstFates(rows)
	return &both
}

// fates go from best to worst.
var fates = []string{"kept", "renamed", "respelled", "lost"}

// keepWorstFates sorts the rows, and leaves one for each field and route.
func keepWorstFates(rows []ConversionRow) []ConversionRow {
	byField := func(a, b ConversionRow) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Route, b.Route), cmp.Compare(a.Field, b.Field))
	}
	slices.SortFunc(rows, func(a, b ConversionRow) int {
		worstFirst := slices.Index(fates, b.Fate) - slices.Index(fates, a.Fate)
		return cmp.Or(byField(a, b), worstFirst)
	})
	return slices.CompactFunc(rows, func(a, b ConversionRow) bool { return byField(a, b) == 0 })
}
