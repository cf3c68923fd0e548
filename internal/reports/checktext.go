package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// mostCasesWithNotes is how many objects a terminal can show the notes of, before they bury the findings.
const mostCasesWithNotes = 20

type checkText struct {
	strings.Builder
	foldsNotes bool
	folded     int
}

// line indents what follows a line break, so that a line of someone's manifest cannot pass for one of ours.
func (t *checkText) line(indent, format string, args ...any) {
	content := fmt.Sprintf(format, args...)
	fmt.Fprintln(t, indent+strings.ReplaceAll(content, "\n", "\n"+indent+"  | "))
}

// WriteCheck writes the verdict on each manifest, as text.
func (r *Result) WriteCheck(w io.Writer) error {
	text := &checkText{foldsNotes: len(r.Cases) > mostCasesWithNotes}
	// Inputs with nothing to judge come last, so that the first line names a release.
	judged := slices.DeleteFunc(slices.Clone(r.Inputs), func(input Input) bool { return input.JudgedBy == "" })
	others := slices.DeleteFunc(slices.Clone(r.Inputs), func(input Input) bool { return input.JudgedBy != "" })
	for _, input := range slices.Concat(judged, others) {
		text.input(r, input)
	}
	if text.folded > 0 {
		text.line("", "%s left out here: report.html has all", counted(text.folded, "note"))
	}
	for _, cluster := range r.Clusters() {
		if len(r.Inputs) > 1 && len(cluster.Actions) > 0 {
			text.line("", "needs action: %s (%s)", cluster.Name, cluster.Totals)
		}
	}
	if len(r.StandIns) > 0 {
		text.line("", "%s", r.StandInNote())
	}
	text.line("", "%s (%s): %s", r.Subject, r.Subject.Flavour, r.Summary())
	_, err := io.WriteString(w, Printable(text.String()))
	return err
}

func (t *checkText) input(r *Result, input Input) {
	if input.JudgedBy == "" {
		t.line("", "== %s", input.Name)
	} else {
		t.line("", "== %s, on %s, flavour %s: %s", input.Name, r.Subject.Name, input.Flavour, input.JudgedBy)
	}
	if len(input.Paths) > 0 {
		t.line("", "from: %s", strings.Join(input.Paths, ", "))
	}
	t.remarks("", input.Remarks)
	cases := slices.DeleteFunc(slices.Clone(r.Cases), func(c Case) bool { return c.Suite != input.Name })
	slices.SortStableFunc(cases, func(a, b Case) int { return urgency(a.Remarks...) - urgency(b.Remarks...) })
	for _, c := range cases {
		t.line("", "%s: %s: %s", Remark{File: c.File, Line: c.Line}.Place(), c.Name, c.Verdict)
		t.remarks("  ", c.Remarks)
	}
	for _, note := range input.Notes {
		t.line("", "note: %s", note)
	}
	if len(input.Unchecked) > 0 {
		t.line("", "%s: %s", TopicNotChecked, input.UncheckedKinds())
	}
	for _, omission := range input.PassedOver {
		t.line("", "%s: %s", TopicNotChecked, omission)
	}
	if input.Capacity != nil {
		t.line("", "")
		// A strings.Builder cannot fail.
		_ = input.Capacity.WriteText(t)
		t.line("", "")
		t.line("", "%s", input.Capacity.Summary())
	}
	t.line("", "")
}

// urgency is lowest if one of the remarks is an error, and highest if none needs action.
func urgency(remarks ...Remark) int {
	switch {
	case slices.ContainsFunc(remarks, func(remark Remark) bool { return remark.Fails(false) }):
		return 0
	case slices.ContainsFunc(remarks, Remark.NeedsAction):
		return 1
	}
	return 2
}

func (t *checkText) remarks(indent string, remarks []Remark) {
	sorted := slices.SortedStableFunc(slices.Values(remarks), func(a, b Remark) int { return urgency(a) - urgency(b) })
	for _, remark := range sorted {
		if t.foldsNotes && remark.Level == Note && remark.Topic != TopicNotChecked && remark.Topic != TopicMigrated {
			t.folded++
			continue
		}
		t.line(indent, "%s", remark)
		if !remark.NeedsAction() {
			continue
		}
		for _, source := range remark.SourceLines() {
			if source.Marked {
				t.line(indent+"    ", "%d | %s", source.Number, source.Text)
			}
		}
		if remark.Fix != "" {
			t.line(indent+"    ", "fix: %s", remark.Fix)
		}
		for line := range strings.Lines(remark.Diff) {
			t.line(indent+"    ", "> %s", strings.TrimSuffix(line, "\n"))
		}
	}
}
