package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The kinds of difference, worst first.
var differenceKinds = []string{"regressed", "fixed", "new", "gone", "changed"}

// A Difference is a case whose outcome is not the same in two results. A missing one has the empty outcome.
type Difference struct {
	// Kind is regressed, fixed, new, gone or changed.
	Kind   string  `json:"kind"`
	Title  string  `json:"case"`
	Before Outcome `json:"before,omitempty"`
	After  Outcome `json:"after,omitempty"`

	// latest is the case in the newer result, or in the older if it is gone.
	latest Case
}

// A Comparison is what has changed from one result to another.
type Comparison struct {
	Older Subject `json:"older"`
	Newer Subject `json:"newer"`
	// TargetDifferences say how the two targets differ; a difference in a case may then be only that.
	TargetDifferences []string     `json:"targetDifferences"`
	Differences       []Difference `json:"differences"`

	newer *Result
}

// broken is true of every kind of failure, known ones included.
func (o Outcome) broken() bool { return o == Failed || o == Errored || o == Known }

// Worse reports whether the case has newly come to need attention.
func (d Difference) Worse() bool {
	if d.Kind == "new" {
		return d.After == Failed || d.After == Errored
	}
	return d.Kind == "regressed"
}

func (d Difference) outcomes() string {
	if d.Before != "" && d.After != "" {
		return fmt.Sprintf("%s, now %s", d.Before, d.After)
	}
	return string(d.Before + d.After)
}

// Compare lists the differences by kind, worst first.
func Compare(older, newer *Result) *Comparison {
	comparison := &Comparison{
		Older:             older.Subject,
		Newer:             newer.Subject,
		TargetDifferences: older.Subject.DifferencesFrom(newer.Subject),
		Differences:       []Difference{},
		newer:             newer,
	}
	before := indexCases(older.Cases)
	for _, c := range newer.Cases {
		earlier, _ := before.find(c)
		if earlier.Outcome != c.Outcome {
			difference := Difference{Kind: kindOfChange(earlier, c), Title: c.Title(), Before: earlier.Outcome, After: c.Outcome, latest: c}
			comparison.Differences = append(comparison.Differences, difference)
		}
	}
	after := indexCases(newer.Cases)
	for _, c := range older.Cases {
		_, remains := after.find(c)
		if !remains {
			difference := Difference{Kind: "gone", Title: c.Title(), Before: c.Outcome, latest: c}
			comparison.Differences = append(comparison.Differences, difference)
		}
	}
	slices.SortStableFunc(comparison.Differences, func(a, b Difference) int {
		return slices.Index(differenceKinds, a.Kind) - slices.Index(differenceKinds, b.Kind)
	})
	return comparison
}

// A caseIndex finds the same check among the cases of another run.
type caseIndex struct{ byID, byTitle map[string]Case }

func indexCases(cases []Case) caseIndex {
	index := caseIndex{byID: map[string]Case{}, byTitle: map[string]Case{}}
	for _, c := range cases {
		index.byID[c.ID] = c
		index.byTitle[c.Title()] = c
	}
	return index
}

func (x caseIndex) find(c Case) (Case, bool) {
	for _, candidate := range []Case{x.byID[c.ID], x.byTitle[c.Title()]} {
		if candidate.Is(c) {
			return candidate, true
		}
	}
	return Case{}, false
}

func kindOfChange(before, after Case) string {
	switch {
	case before.Outcome == "":
		return "new"
	case before.Intermittent && after.Outcome == Passed, after.Intermittent:
		// A race comes and goes with no change in the target.
		return "changed"
	case before.Outcome.broken() && after.Outcome == Passed:
		return "fixed"
	case !before.Outcome.broken() && after.Outcome.broken(), before.Outcome == Known && after.Wrong():
		return "regressed"
	}
	return "changed"
}

// DifferencesFrom says in what a later subject differs.
func (s Subject) DifferencesFrom(later Subject) []string {
	differences := []string{}
	for _, part := range []struct{ name, before, after string }{
		{"target", s.String(), later.String()},
		{"kind of target", s.Kind, later.Kind},
		{"flavour", s.Flavour, later.Flavour},
		{"projects", strings.Join(s.Implements, ","), strings.Join(later.Implements, ",")},
		{"expected defects", strings.Join(SortDefects(s.Defects), ","), strings.Join(SortDefects(later.Defects), ",")},
		{"Kubernetes", s.Kubernetes, later.Kubernetes},
		{"fleet", s.Fleet, later.Fleet},
	} {
		if part.before != part.after {
			differences = append(differences, fmt.Sprintf("%s %q, now %q", part.name, part.before, part.after))
		}
	}
	return differences
}

// Worse reports whether any case has newly come to need attention.
func (c *Comparison) Worse() bool { return slices.ContainsFunc(c.Differences, Difference.Worse) }

func (c *Comparison) warning() string {
	if len(c.TargetDifferences) == 0 {
		return ""
	}
	return "These results are of different targets: " + strings.Join(c.TargetDifferences, "; ")
}

func (c *Comparison) totals() string {
	counts := map[string]int{}
	for _, d := range c.Differences {
		counts[d.Kind]++
	}
	var parts []string
	for _, kind := range differenceKinds {
		parts = append(parts, fmt.Sprint(counts[kind], " ", kind))
	}
	return strings.Join(parts, ", ")
}

// WriteText writes a line for each difference, and then the counts.
func (c *Comparison) WriteText(w io.Writer) error {
	var text strings.Builder
	warning := c.warning()
	if warning != "" {
		fmt.Fprintln(&text, warning)
	}
	for _, d := range c.Differences {
		fmt.Fprintf(&text, "%-9s %s (%s)\n", d.Kind, FirstLine(d.Title), FirstLine(d.outcomes()))
	}
	fmt.Fprintln(&text, c.totals())
	_, err := io.WriteString(w, Printable(text.String()))
	return err
}

// WriteJSON writes the comparison itself.
func (c *Comparison) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(c)
}

// WriteMarkdown writes a table for a CI job's page.
func (c *Comparison) WriteMarkdown(w io.Writer) error {
	var text strings.Builder
	newer := escapeMarkdown(c.Newer.String())
	older := escapeMarkdown(c.Older.String())
	fmt.Fprintf(&text, "## %s, compared with %s\n\n%s\n", newer, older, c.totals())
	if len(c.TargetDifferences) > 0 {
		fmt.Fprint(&text, "\nThese results are of different targets:\n\n")
	}
	for _, difference := range c.TargetDifferences {
		fmt.Fprintf(&text, "- %s\n", escapeMarkdown(difference))
	}
	if len(c.Differences) > 0 {
		fmt.Fprint(&text, "\n| Change | Case | Outcome |\n|---|---|---|\n")
	}
	for _, d := range c.Differences {
		fmt.Fprintf(&text, "| %s | %s | %s |\n", d.Kind, escapeMarkdown(d.Title), escapeMarkdown(d.outcomes()))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// AsResult returns the differences as cases, for the formats that know only those. What got worse has failed,
// and what was fixed has passed.
func (c *Comparison) AsResult() *Result {
	result := &Result{
		Version:    FormatVersion,
		Command:    "report",
		Odhsim:     c.newer.Odhsim,
		Started:    c.newer.Started,
		Subject:    c.Newer,
		Incomplete: c.newer.Incomplete,
	}
	whole := Case{Suite: "Comparison", Name: "Nothing has got worse", Outcome: Passed, Message: c.totals()}
	if c.Worse() {
		whole.Outcome = Failed
	}
	result.Cases = []Case{whole}
	warning := c.warning()
	if warning != "" {
		same := Case{Suite: "Comparison", Name: "The results are of one target", Outcome: Skipped, Message: warning}
		same.Remarks = []Remark{{Level: Note, Topic: "targets", Text: warning}}
		result.Cases = append(result.Cases, same)
	}
	for _, d := range c.Differences {
		result.Cases = append(result.Cases, d.asCase())
	}
	return result
}

func (d Difference) asCase() Case {
	c := d.latest
	c.Defects = nil
	c.Reproducer = ""
	c.Message = strings.TrimSpace(fmt.Sprintf("%s: %s\n%s", d.Kind, d.outcomes(), c.Message))
	level := Note
	if d.Worse() {
		level = Error
	}
	c.Remarks = []Remark{{Level: level, Topic: d.Kind, File: c.File, Line: c.Line, Text: d.outcomes()}}
	switch {
	case d.Worse():
		c.Outcome = Failed
	case d.After == Passed:
		c.Outcome = Passed
	default:
		c.Outcome = Skipped
	}
	return c
}
