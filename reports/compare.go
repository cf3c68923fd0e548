package reports

import (
	"fmt"
	"io"
)

// A Difference is a case whose outcome is not the same in two results. A missing one has the empty outcome.
type Difference struct {
	// Kind is regressed, fixed, new, gone or changed.
	Kind, ID      string
	Before, After Outcome
}

func (o Outcome) broken() bool { return o == Failed || o == Errored || o == Known }

// Worse reports whether the case has newly come to need attention.
func (d Difference) Worse() bool {
	return d.Kind == "regressed" || d.Kind == "new" && Case{Outcome: d.After}.Wrong()
}

// Compare lists the differences, in the order of the newer result.
func Compare(older, newer *Result) (differences []Difference) {
	before := map[string]Outcome{}
	for _, c := range older.Cases {
		before[c.ID()] = c.Outcome
	}
	seen := map[string]bool{}
	for _, c := range newer.Cases {
		d := Difference{"changed", c.ID(), before[c.ID()], c.Outcome}
		switch seen[d.ID] = true; {
		case d.Before == d.After:
			continue
		case d.Before == "":
			d.Kind = "new"
		case d.Before.broken() && d.After == Passed:
			d.Kind = "fixed"
		case !d.Before.broken() && d.After.broken(), d.Before == Known && c.Wrong():
			d.Kind = "regressed"
		}
		differences = append(differences, d)
	}
	for _, c := range older.Cases {
		if !seen[c.ID()] {
			differences = append(differences, Difference{"gone", c.ID(), c.Outcome, ""})
		}
	}
	return differences
}

// WriteDifferences writes them by kind, worst first, and then the counts.
func WriteDifferences(w io.Writer, differences []Difference) {
	counts := map[string]int{}
	for _, kind := range []string{"regressed", "fixed", "new", "gone", "changed"} {
		for _, d := range differences {
			if d.Kind != kind {
				continue
			}
			outcomes := d.Before + d.After
			if counts[kind]++; d.Before != "" && d.After != "" {
				outcomes = d.Before + ", now " + d.After
			}
			fmt.Fprintf(w, "%-9s %s (%s)\n", kind, FirstLine(d.ID), FirstLine(string(outcomes)))
		}
	}
	fmt.Fprintf(w, "%d regressed, %d fixed, %d new, %d gone, %d changed\n", counts["regressed"], counts["fixed"], counts["new"], counts["gone"], counts["changed"])
}
