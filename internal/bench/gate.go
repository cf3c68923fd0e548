package bench

import (
	"fmt"
	"strings"

	"golang.org/x/perf/benchmath"

	"github.com/odhsim/odhsim/internal/reports"
)

// A Comparison is a load with both its sides, and how far they can be compared.
type Comparison struct {
	reports.LoadResult
	SameWork, SameMachine bool
}

// A Gate returns what is wrong with the target's side, or why it cannot tell.
type Gate func(Comparison) (faults []string, undecided string)

// judge returns the outcome and the message of a load's case. hasOtherSide says whether the run compares with anything.
func (c Comparison) judge(gate Gate, hasOtherSide bool) (reports.Outcome, string) {
	summary := fmt.Sprintf("median %.1f ms, %.1f writes per change", c.Target.Median(), c.Target.Writes())
	if c.Against == nil && hasOtherSide {
		return reports.Skipped, "the baseline has no such load at this size\n" + summary
	}
	if c.Against == nil {
		return reports.Passed, summary
	}
	summary += fmt.Sprintf("; against %.1f ms and %.1f", c.Against.Median(), c.Against.Writes())
	faults, undecided := gate(c)
	if len(faults) > 0 {
		return reports.Failed, strings.Join(faults, "\n") + "\n" + summary
	}
	if undecided != "" {
		return reports.Skipped, undecided + "\n" + summary
	}
	return reports.Passed, summary
}

// The gate's defaults.
const (
	DefaultRounds    = 8
	DefaultThreshold = 1.25
)

const (
	// significanceLevel is the p-value below which two sides count as different.
	significanceLevel = 0.005
	// MinRounds is the fewest rounds with which a difference can be significant.
	MinRounds = 6
	// noiseMs is a difference too small to tell from the machine's own unevenness.
	noiseMs = 5
	// writeFactor leaves room for the same work taking a few more reconciles in one run than in another.
	writeFactor = 1.5
)

// tooUneven is the only reason for no verdict that more rounds can remove.
const tooUneven = "the median is past the threshold, but the rounds vary too much to tell"

// Regression fails a latency that is significantly worse, by more than a factor, and a rise in writes.
func Regression(factor float64) Gate {
	return func(c Comparison) (faults []string, undecided string) {
		if !c.SameWork {
			return nil, "the sides do different work, so this load is not gated"
		}
		faults = c.extraWrites()
		// Counts can be compared between machines, and times cannot.
		if !c.SameMachine {
			return faults, ""
		}
		if min(len(c.Target.Rounds), len(c.Against.Rounds)) < MinRounds {
			return faults, fmt.Sprintf("latency is gated only with at least %d rounds", MinRounds)
		}
		slower := c.Ratio() > factor && c.Target.Median()-c.Against.Median() > noiseMs
		if !slower {
			return faults, ""
		}
		p := c.pValue()
		if p >= significanceLevel {
			return faults, tooUneven
		}
		return append(faults, fmt.Sprintf("latency is %.2f times what it was (p=%.4f)", c.Ratio(), p)), ""
	}
}

// extraWrites describes each way in which the target writes more than the other side.
func (c Comparison) extraWrites() []string {
	var faults []string
	now := c.Target.Writes()
	before := c.Against.Writes()
	if now > writeFactor*before && c.Target.FewestWrites() > before {
		faults = append(faults, fmt.Sprintf("writes per change rose from %.1f to %.1f", before, now))
	}
	if c.Target.IdleWrites > c.Against.IdleWrites+1 {
		faults = append(faults, fmt.Sprintf("writes while idle rose from %d to %d", c.Against.IdleWrites, c.Target.IdleWrites))
	}
	return faults
}

// pValue is the chance that equally fast sides would differ this much, by the Mann-Whitney U test.
func (c Comparison) pValue() float64 {
	thresholds := &benchmath.Thresholds{CompareAlpha: significanceLevel}
	against := benchmath.NewSample(c.Against.Medians(), thresholds)
	target := benchmath.NewSample(c.Target.Medians(), thresholds)
	return benchmath.AssumeNothing.Compare(against, target).P
}

// The factors by which a conforming target may be slower than the reference.
const (
	sameWorkAllowance = 50
	deployAllowance   = 500
)

// Generous fails only a target that is slower than the reference by far more than any real work explains.
func Generous(c Comparison) (faults []string, undecided string) {
	allowed := float64(deployAllowance)
	if c.SameWork {
		allowed = sameWorkAllowance
	}
	if c.Ratio() > allowed {
		faults = append(faults, fmt.Sprintf("latency is %.0f times the reference's, and %.0f is allowed", c.Ratio(), allowed))
	}
	return faults, ""
}
