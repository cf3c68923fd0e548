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

func (c Comparison) judge(gate Gate, compared bool) (reports.Outcome, string) {
	summary := fmt.Sprintf("median %.1f ms, %.1f writes per change", c.Target.Median(), c.Target.Writes())
	if c.Against == nil && compared {
		return reports.Skipped, "the baseline has no such load at this size\n" + summary
	} else if c.Against == nil {
		return reports.Passed, summary
	}
	summary += fmt.Sprintf("; against %.1f ms and %.1f", c.Against.Median(), c.Against.Writes())
	switch faults, undecided := gate(c); {
	case len(faults) > 0:
		return reports.Failed, strings.Join(append(faults, summary), "\n")
	case undecided != "":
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
	alpha = 0.005
	// MinRounds is the fewest with which a difference can be significant at alpha.
	MinRounds = 6
	// noiseMs is a difference too small to tell from the machine's own unevenness.
	noiseMs = 5
	// writeFactor leaves room for the few passes by which the same work varies.
	writeFactor = 1.5
)

// unclear is the one doubt that more rounds can settle.
const unclear = "the median is past the threshold, but the rounds vary too much to tell"

// Regression fails a latency that is significantly worse, by more than a factor, and a rise in writes.
func Regression(factor float64) Gate {
	return func(c Comparison) (faults []string, undecided string) {
		if !c.SameWork {
			return nil, "the sides do different work, so this load is not gated"
		}
		if ours, theirs := c.Target.Writes(), c.Against.Writes(); ours > writeFactor*theirs && c.Target.FewestWrites() > theirs {
			faults = append(faults, fmt.Sprintf("writes per change rose from %.1f to %.1f", theirs, ours))
		}
		if c.Target.IdleWrites > c.Against.IdleWrites+1 {
			faults = append(faults, fmt.Sprintf("writes while idle rose from %d to %d", c.Against.IdleWrites, c.Target.IdleWrites))
		}
		if !c.SameMachine {
			return faults, ""
		} else if min(len(c.Target.Rounds), len(c.Against.Rounds)) < MinRounds {
			return faults, fmt.Sprintf("latency is gated only with at least %d rounds", MinRounds)
		}
		thresholds := &benchmath.Thresholds{CompareAlpha: alpha}
		p := benchmath.AssumeNothing.Compare(benchmath.NewSample(c.Against.Medians(), thresholds), benchmath.NewSample(c.Target.Medians(), thresholds)).P
		if c.Ratio() > factor && c.Target.Median()-c.Against.Median() > noiseMs {
			if p >= alpha {
				return faults, unclear
			}
			faults = append(faults, fmt.Sprintf("latency is %.2f times what it was (p=%.4f)", c.Ratio(), p))
		}
		return faults, ""
	}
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
