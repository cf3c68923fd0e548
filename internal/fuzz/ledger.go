package fuzz

import (
	"time"

	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/reports"
)

// The tiers, by their place in a report.
const (
	inProcessTier = iota
	serverTier
	reconciledTier
)

// A ledger counts what a campaign has done. Every invariant starts in it as not run.
type ledger struct {
	reports.Campaign
	// accepted counts, by subject, the mutations that the server has admitted; refusals holds a message for each that had none.
	accepted map[string]int
	refusals map[string]string
}

func newLedger(seed int64) *ledger {
	tiers := []reports.Tier{
		inProcessTier:  {Name: "in process"},
		serverTier:     {Name: "through the server", Stored: &reports.Tier{Name: "stored writes"}},
		reconciledTier: {Name: "reconciled"},
	}
	return &ledger{
		Campaign: reports.Campaign{Seed: seed, Tiers: tiers},
		accepted: map[string]int{},
		refusals: map[string]string{},
	}
}

// expect lists the invariants that are to be checked on a subject.
func (l *ledger) expect(subject string, applicable []invariants.Invariant) {
	for _, invariant := range applicable {
		l.Invariants = append(l.Invariants, reports.InvariantRuns{Invariant: invariant.Name, Kind: subject})
	}
}

func (l *ledger) addRuns(subject string, invariant invariants.Invariant, runs int) {
	if entry := l.RunsOf(invariant.Name, subject); entry != nil {
		entry.Runs += runs
	}
}

// addStandIns notes those that answered in a check that has counted as a run.
func (l *ledger) addStandIns(j job, outcome invariants.Outcome, names []string) {
	entry := l.RunsOf(j.invariant.Name, j.subject.name)
	if entry != nil && outcome.Verdicts > 0 && len(names) > 0 {
		entry.AddStandIns(names)
	}
}

// addObstacle says why an invariant could not be tried.
func (l *ledger) addObstacle(subject string, invariant invariants.Invariant, obstacle string) {
	if entry := l.RunsOf(invariant.Name, subject); entry != nil {
		entry.Obstacle = obstacle
	}
}

func (l *ledger) addTime(tier int, took time.Duration) { l.Tiers[tier].Seconds += took.Seconds() }

func (l *ledger) addCheck(j job, outcome invariants.Outcome, took time.Duration) {
	if outcome.Verdicts > 0 {
		l.addRuns(j.subject.name, j.invariant, 1)
	}
	admitted := outcome.DryRuns.Admitted + outcome.StoredWrites.Admitted
	l.accepted[j.subject.name] += admitted
	// An invariant counts its tier from 1.
	tier := &l.Tiers[j.invariant.Tier-1]
	tier.Mutations += outcome.DryRuns.Sent + outcome.StoredWrites.Sent
	tier.Accepted += admitted
	if tier.Stored != nil && outcome.StoredWrites.Sent > 0 {
		// Checks that store run one at a time, so their times add up.
		tier.Stored.Mutations += outcome.StoredWrites.Sent
		tier.Stored.Accepted += outcome.StoredWrites.Admitted
		tier.Stored.Seconds += took.Seconds()
	}
}
