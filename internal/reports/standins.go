package reports

import (
	"slices"
	"strings"
)

// standInNote says that stand-ins answered. It is empty if none did.
func standInNote(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "Stand-ins answered, which certifies nothing: " + strings.Join(names, ", ")
}

// StandInNote names what answered in the whole run, in place of programs that the target does not give.
func (r *Result) StandInNote() string { return standInNote(r.StandIns) }

// StandInNote names what answered during one case.
func (c Case) StandInNote() string { return standInNote(c.StandIns) }

// StandInNote is empty unless stand-ins answered in every run.
func (i InvariantRuns) StandInNote() string {
	if i.RunsWithStandIns < i.Runs {
		return ""
	}
	return standInNote(i.StandIns)
}

// AddStandIns records one run in which stand-ins have answered.
func (i *InvariantRuns) AddStandIns(names []string) {
	i.RunsWithStandIns++
	i.StandIns = Union(i.StandIns, names)
}

// Union returns the names of both lists once each, in order.
func Union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
