package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Totals count the remarks of a check.
type Totals struct{ Errors, Warnings, Waived, Notes int }

func (t *Totals) add(remark Remark) {
	switch {
	case remark.Waiver != "":
		t.Waived++
	case remark.Level == Error:
		t.Errors++
	case remark.Level == Warning:
		t.Warnings++
	default:
		t.Notes++
	}
}

// String leaves out the notes, and what there is none of.
func (t Totals) String() string {
	var parts []string
	if t.Errors > 0 {
		parts = append(parts, counted(t.Errors, "error"))
	}
	if t.Warnings > 0 {
		parts = append(parts, counted(t.Warnings, "warning"))
	}
	if t.Waived > 0 {
		parts = append(parts, fmt.Sprint(t.Waived, " waived"))
	}
	return strings.Join(parts, ", ")
}

func counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Totals counts the remarks of the whole result.
func (r *Result) Totals() Totals {
	var sum Totals
	for _, finding := range r.Findings() {
		sum.add(*finding.Remark)
	}
	return sum
}

// A Cluster is one input with all that was said of it, sorted for a reader.
type Cluster struct {
	Input
	Totals Totals
	Cases  []Case
	// Actions are the errors, and then the warnings. Waived are those that the user has accepted.
	Actions []Finding
	Waived  []Finding
	// Asides are the notes, apart from those that say what was not checked.
	Asides []Finding
	// Omitted is all that was not checked: objects, parts of them, kinds and paths.
	Omitted []Omission
}

// Clusters returns the inputs with errors first, then those with warnings, and those with nothing to judge last.
func (r *Result) Clusters() []*Cluster {
	var clusters []*Cluster
	byName := map[string]*Cluster{}
	named := func(name string) *Cluster {
		if byName[name] == nil {
			byName[name] = &Cluster{Input: Input{Name: name}}
			clusters = append(clusters, byName[name])
		}
		return byName[name]
	}
	for _, input := range r.Inputs {
		named(input.Name).absorb(input)
	}
	for _, c := range r.Cases {
		cluster := named(c.Suite)
		cluster.Cases = append(cluster.Cases, c)
	}
	for _, finding := range r.Findings() {
		named(finding.Input).file(finding)
	}
	for _, cluster := range clusters {
		slices.SortStableFunc(cluster.Actions, func(a, b Finding) int { return strings.Compare(string(a.Level), string(b.Level)) })
	}
	slices.SortStableFunc(clusters, func(a, b *Cluster) int { return a.rank() - b.rank() })
	return clusters
}

func (c *Cluster) absorb(input Input) {
	if c.JudgedBy == "" {
		c.Input = input
	}
	for _, kind := range input.countedKinds() {
		c.Omitted = append(c.Omitted, Omission{Path: kind, Reason: reasonUnjudged})
	}
	c.Omitted = append(c.Omitted, input.PassedOver...)
}

func (c *Cluster) file(finding Finding) {
	c.Totals.add(*finding.Remark)
	switch {
	case finding.NeedsAction():
		c.Actions = append(c.Actions, finding)
	case finding.Waiver != "":
		c.Waived = append(c.Waived, finding)
	case finding.Topic == TopicNotChecked:
		c.Omitted = append(c.Omitted, Omission{Path: finding.Subject(), Reason: finding.Text})
	default:
		c.Asides = append(c.Asides, finding)
	}
}

func (c *Cluster) rank() int {
	switch {
	case c.Totals.Errors > 0:
		return 0
	case c.Totals.Warnings > 0:
		return 1
	case c.JudgedBy != "":
		return 2
	}
	return 3
}

// Judged counts the objects that got a verdict.
func (c *Cluster) Judged() int { return len(c.Cases) - count(c.Cases, Skipped) }

// Subject is the object, or else the file, that a finding is about.
func (f Finding) Subject() string { return cmp.Or(f.Object, f.File, f.Input) }

// A SourceLine is one line of a remark's excerpt.
type SourceLine struct {
	Number int
	Text   string
	// Marked is set for the line that the remark is about.
	Marked bool
}

// SourceLines returns the excerpt line by line.
func (r Remark) SourceLines() []SourceLine {
	var lines []SourceLine
	for text := range strings.Lines(r.Source.Text) {
		number := r.Source.FirstLine + len(lines)
		lines = append(lines, SourceLine{Number: number, Text: strings.TrimSuffix(text, "\n"), Marked: number == r.Line})
	}
	return lines
}

// Judged counts the objects that got a verdict, on all the clusters.
func (r *Result) Judged() int { return len(r.Cases) - r.Count(Skipped) }
