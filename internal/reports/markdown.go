package reports

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// markdownRows keeps a summary within what CI job pages show.
const markdownRows = 100

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#!@$:]")

// escapeMarkdown returns the start of someone's text in a form that stays text, with no link or mention.
func escapeMarkdown(text string) string {
	shortened := fmt.Sprintf("%.300s", FirstLine(text))
	return markup.ReplaceAllString(shortened, `\$0`)
}

// WriteMarkdown writes a summary for a CI job's page.
func (r *Result) WriteMarkdown(w io.Writer) error {
	var text markdown
	subject := escapeMarkdown(r.Subject.String())
	// Several reasons do not fit in a title, and are in the table of clusters.
	if slices.ContainsFunc(r.Inputs, func(input Input) bool { return input.JudgedBy != "" && input.JudgedBy == r.JudgedBy() }) {
		subject = escapeMarkdown(r.Subject.Name + ": " + r.JudgedBy())
	}
	fmt.Fprintf(&text, "## %s: odhsim %s on %s\n\n%s\n", r.Verdict(), escapeMarkdown(r.Command), subject, r.Summary())
	if r.Incomplete != "" {
		fmt.Fprintf(&text, "\nIt ended early: %s\n", escapeMarkdown(r.Incomplete))
	}
	if r.Certificate != nil {
		text.table("Profile", "Result", "Core", "Extended", "Defects")
		for _, p := range r.Certificate.Profiles {
			text.row(p.Name, p.Result, p.Core, p.Extended, strings.Join(p.Defects, ", "))
		}
	}
	if r.Bench != nil {
		text.table("Load", "Side", "p50 ms", "p95 ms", "Writes per change")
		for _, load := range r.Bench.Loads {
			for _, side := range load.Sides() {
				text.row(load.Name, side.Label, side.Percentile(50), side.Percentile(95), fmt.Sprintf("%.1f", side.Writes()))
			}
		}
	}
	if r.Inputs != nil {
		text.check(r)
	} else {
		text.cases(r.Notable())
	}
	text.standIns(r.StandIns)
	_, err := io.WriteString(w, text.String())
	return err
}

type markdown struct{ strings.Builder }

func (m *markdown) table(headings ...string) {
	fmt.Fprintf(m, "\n| %s |\n%s|\n", strings.Join(headings, " | "), strings.Repeat("|---", len(headings)))
}

func (m *markdown) row(cells ...any) {
	for _, cell := range cells {
		fmt.Fprintf(m, "| %s ", escapeMarkdown(fmt.Sprint(cell)))
	}
	fmt.Fprintln(m, "|")
}

// longTable writes the first rows and counts the rest. With no rows it writes nothing.
func (m *markdown) longTable(rows [][]any, headings ...string) {
	if len(rows) == 0 {
		return
	}
	m.table(headings...)
	for _, cells := range rows[:min(len(rows), markdownRows)] {
		m.row(cells...)
	}
	if len(rows) > markdownRows {
		fmt.Fprintf(m, "\nreport.html has %d more.\n", len(rows)-markdownRows)
	}
}

func (m *markdown) standIns(names []string) {
	var rows [][]any
	for _, name := range names {
		rows = append(rows, []any{name})
	}
	m.longTable(rows, "Stand-ins that answered, which certifies nothing")
}

func (m *markdown) cases(cases []Case) {
	var rows [][]any
	for _, c := range cases {
		outcome := strings.TrimSpace(string(c.Outcome) + " " + strings.Join(c.Defects, ", "))
		rows = append(rows, []any{outcome, c.Title(), c.Message})
	}
	m.longTable(rows, "Outcome", "Case", "Why")
}

// Notable returns the failures, and then the known ones.
func (r *Result) Notable() (cases []Case) {
	for _, outcome := range []Outcome{Errored, Failed, Known} {
		for _, c := range r.Cases {
			if c.Outcome == outcome {
				cases = append(cases, c)
			}
		}
	}
	return cases
}
