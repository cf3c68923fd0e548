package certify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reports"
)

// evidenceIn says what a result shows of a check. It starts as not run, and only a verdict changes that.
func (c check) evidenceIn(result *reports.Result) reports.Check {
	evidence := reports.Check{ID: c.ID, Name: c.Name, Requirement: c.Requirement, Outcome: reports.NotRun, Runs: map[string]int{}}
	for _, part := range c.Parts {
		evidence.Runs[part] = 0
	}
	if c.kind != "" {
		c.addCampaign(&evidence, result)
		return evidence
	}
	i := slices.IndexFunc(result.Cases, func(ran reports.Case) bool { return ran.ID == c.ID })
	if i < 0 || result.Cases[i].Unfinished {
		evidence.Note = "the result has no verdict on it"
		return evidence
	}
	ran := result.Cases[i]
	if ran.Outcome == reports.Skipped {
		evidence.Outcome = reports.Skipped
		evidence.Note = reports.FirstLine(ran.Message)
		return evidence
	}
	runs := c.timesRun(result)
	evidence.Runs[c.Parts[0]] = runs
	switch {
	case ran.Outcome != reports.Passed:
		evidence.Outcome = reports.Failed
		evidence.Defects = ran.Defects
	case len(ran.StandIns) > 0:
		evidence.Outcome = reports.Skipped
		evidence.Note = ran.StandInNote()
	case runs > 0:
		evidence.Outcome = reports.Passed
	}
	return evidence
}

// timesRun is the number of rounds for a load, and 1 for anything else that has a case.
func (c check) timesRun(result *reports.Result) int {
	if c.load == "" {
		return 1
	}
	if result.Bench != nil {
		for _, load := range result.Bench.Loads {
			if load.Name == c.load && load.Against != nil {
				return len(load.Target.Rounds)
			}
		}
	}
	return 0
}

// addCampaign passes a check only if each of its invariants has run, and no finding stands against one, confirmed or not.
func (c check) addCampaign(evidence *reports.Check, result *reports.Result) {
	var doubts, provisional []string
	standIns := ""
	failed := false
	for _, invariant := range c.Parts {
		entry := result.Campaign.RunsOf(invariant, c.kind)
		if entry == nil {
			entry = &reports.InvariantRuns{Invariant: invariant, Kind: c.kind}
		}
		evidence.Runs[invariant] = entry.Runs
		standIns = cmp.Or(standIns, entry.StandInNote())
		if entry.Runs == 0 {
			doubt := fmt.Sprintf("%s came to no verdict: %s", invariant, entry.Obstacle)
			doubts = append(doubts, strings.TrimSuffix(doubt, ": "))
		}
		for _, finding := range result.Cases {
			if !entry.Concerns(finding) {
				continue
			}
			ids := defectsOf(finding)
			switch {
			case isProvisionalDefect(ids):
				provisional = append(provisional, ids...)
			case finding.Outcome == reports.Skipped:
				doubts = append(doubts, "a finding could not be confirmed: "+finding.Name)
			default:
				failed = true
				evidence.Defects = reports.SortDefects(append(evidence.Defects, ids...))
			}
		}
	}
	switch {
	case failed:
		evidence.Outcome = reports.Failed
	case len(doubts) > 0:
		evidence.Note = strings.Join(doubts, "; ")
	case standIns != "":
		evidence.Outcome = reports.Skipped
		evidence.Note = standIns
	default:
		evidence.Outcome = reports.Passed
		if len(provisional) > 0 {
			ids := strings.Join(reports.SortDefects(provisional), ", ")
			evidence.Note = "apart from " + ids + ", which only provisional scenarios state"
		}
	}
}

// defectsOf includes a defect that was recognised although the target does not list it.
func defectsOf(finding reports.Case) []string {
	ids := slices.Clone(finding.Defects)
	for _, hit := range finding.Hits {
		ids = append(ids, hit.Defect)
	}
	return ids
}

// isProvisionalDefect reports whether a finding is a known defect that only provisional scenarios state.
func isProvisionalDefect(ids []string) bool {
	if len(ids) == 0 {
		return false
	}
	all, _ := catalogue()
	return !slices.ContainsFunc(all, func(c check) bool {
		return !c.provisional() && slices.Contains(c.scenario.Traits.Defects, defects.ID(ids[0]))
	})
}

// intermittent reports whether a defect that shows only some of the time breaks the check.
func (c check) intermittent() bool {
	return slices.ContainsFunc(c.scenario.Traits.Defects, defects.ID.IsIntermittent)
}
