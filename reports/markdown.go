package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// markdownRows keeps a summary within what CI job pages show.
const markdownRows = 100

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#!@$:]")

// plain makes one line of someone's text stay text, with no link or mention.
func plain(text string) string {
	return markup.ReplaceAllString(fmt.Sprintf("%.300s", FirstLine(text)), `\$0`)
}

// WriteMarkdown writes a summary for a CI job's page.
func (r *Result) WriteMarkdown(w io.Writer) error {
	var text strings.Builder
	row := func(cells ...any) {
		for _, cell := range cells {
			fmt.Fprintf(&text, "| %s ", plain(fmt.Sprint(cell)))
		}
		fmt.Fprintln(&text, "|")
	}
	table := func(headings ...string) {
		fmt.Fprintf(&text, "\n| %s |\n%s|\n", strings.Join(headings, " | "), strings.Repeat("|---", len(headings)))
	}
	fmt.Fprintf(&text, "## %s: odhsim %s on %s\n\n%s\n", r.Verdict(), plain(r.Command), plain(r.Subject.String()), r.Summary())
	if r.Incomplete != "" {
		fmt.Fprintf(&text, "\nIt ended early: %s\n", plain(r.Incomplete))
	}
	if r.Certificate != nil {
		table("Profile", "Result", "Core", "Extended", "Defects")
		for _, p := range r.Certificate.Profiles {
			row(p.Name, p.Result, p.Core, p.Extended, strings.Join(p.Defects, ", "))
		}
	}
	if r.Bench != nil {
		table("Load", "Side", "p50 ms", "p95 ms", "Writes per change")
		for _, load := range r.Bench.Loads {
			for _, side := range load.Sides() {
				row(load.Name, side.Label, side.Percentile(50), side.Percentile(95), fmt.Sprintf("%.1f", side.Writes()))
			}
		}
	}
	if notable := r.Notable(); len(notable) > 0 {
		table("Outcome", "Case", "Why")
		for _, c := range notable[:min(len(notable), markdownRows)] {
			row(strings.TrimSpace(string(c.Outcome)+" "+strings.Join(c.Defects, ", ")), c.ID(), c.Message)
		}
		if more := len(notable) - markdownRows; more > 0 {
			fmt.Fprintf(&text, "\nreport.html has %d more.\n", more)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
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
