package reports

import (
	"fmt"
	"regexp"
	"strings"
)

// prose returns someone's text on one line, in a form that stays text. It is cut where it would fill a page.
func prose(text string) string {
	oneLine := strings.Join(strings.Fields(Printable(text)), " ")
	return markup.ReplaceAllString(fmt.Sprintf("%.1000s", oneLine), `\$0`)
}

// check writes what needs action, by cluster, and folds the rest away.
func (m *markdown) check(r *Result) {
	clusters := r.Clusters()
	if len(clusters) > 1 {
		var rows [][]any
		for _, c := range clusters {
			rows = append(rows, []any{c.Name, c.Totals.Errors, c.Totals.Warnings, c.Judged(), c.JudgedBy})
		}
		m.longTable(rows, "Cluster", "Errors", "Warnings", "Judged", "Release")
	}
	shown := 0
	for _, cluster := range clusters {
		if len(cluster.Actions) > 0 && shown < markdownRows {
			fmt.Fprintf(m, "\n### %s: %s\n", prose(cluster.Name), cluster.Totals)
		}
		for _, finding := range cluster.Actions {
			if shown < markdownRows {
				m.finding(finding)
			}
			shown++
		}
	}
	if shown > markdownRows {
		fmt.Fprintf(m, "\nreport.html has %d more that need action.\n", shown-markdownRows)
	}
	for _, cluster := range clusters {
		if cluster.Capacity != nil {
			m.capacity(cluster.Name, cluster.Capacity)
		}
	}
	m.folds(clusters)
}

// capacity folds the workloads away, since those that wait are among the findings.
func (m *markdown) capacity(cluster string, c *Capacity) {
	fmt.Fprintf(m, "\n### The fleet of %s\n\n%s.\n", prose(cluster), c.Summary())
	for _, table := range []Table{c.PoolTable(), c.QueueTable(), c.LineTable()} {
		m.capacityTable(table)
	}
	m.fold("Workloads", len(c.Workloads), func() { m.capacityTable(c.WorkloadTable()) })
}

func (m *markdown) capacityTable(table Table) {
	var rows [][]any
	for _, cells := range table.Rows {
		var row []any
		for _, cell := range cells {
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	m.longTable(rows, table.Heads...)
}

func (m *markdown) finding(f Finding) {
	fmt.Fprintf(m, "\n**%s: %s** · %s", prose(string(f.Level)), prose(f.Topic), prose(f.Subject()))
	if f.File != "" && f.Place() != f.Subject() {
		fmt.Fprintf(m, " · %s", prose(f.Place()))
	}
	// The line break keeps the user's text from starting a line, where it could make a list or a heading.
	fmt.Fprintf(m, "<br>%s\n", prose(f.Text))
	var source []string
	for _, line := range f.SourceLines() {
		mark := " "
		if line.Marked {
			mark = ">"
		}
		source = append(source, fmt.Sprintf("%s%4d | %s", mark, line.Number, line.Text))
	}
	m.code("text", strings.Join(source, "\n"))
	if f.Fix != "" {
		fmt.Fprintf(m, "\n**Fix:** %s\n", prose(f.Fix))
	}
}

var backticks = regexp.MustCompile("`+")

// code uses a fence that nothing in the text can close. With no text it writes nothing.
func (m *markdown) code(language, text string) {
	if text == "" {
		return
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	fmt.Fprintf(m, "\n%s%s\n%s\n%s\n", fence, language, Printable(text), fence)
}

// mostDiffs keeps a summary within what a comment on a pull request may hold.
const mostDiffs = 20

func (m *markdown) folds(clusters []*Cluster) {
	var waived, notes, omitted [][]any
	var diffs []Finding
	for _, cluster := range clusters {
		for _, f := range cluster.Waived {
			waived = append(waived, []any{cluster.Name, f.Subject(), f.Text, f.Waiver})
		}
		for _, note := range cluster.Notes {
			notes = append(notes, []any{cluster.Name, "", note})
		}
		for _, f := range cluster.Asides {
			if f.Diff != "" {
				diffs = append(diffs, f)
			} else {
				notes = append(notes, []any{cluster.Name, f.Subject(), f.Topic + ": " + f.Text})
			}
		}
		for _, omission := range cluster.Omitted {
			omitted = append(omitted, []any{cluster.Name, omission.Path, omission.Reason})
		}
	}
	m.fold("Waived", len(waived), func() { m.longTable(waived, "Cluster", "Object", "Finding", "Reason") })
	m.fold("What the cluster adds or changes", len(diffs), func() { m.diffs(diffs) })
	m.fold("Notes", len(notes), func() { m.longTable(notes, "Cluster", "Object", "Note") })
	m.fold("Not checked", len(omitted), func() { m.longTable(omitted, "Cluster", "What", "Why") })
}

func (m *markdown) diffs(findings []Finding) {
	for _, f := range findings[:min(len(findings), mostDiffs)] {
		fmt.Fprintf(m, "\n**%s** · %s · %s\n", prose(f.Topic), prose(f.Subject()), prose(f.Input))
		m.code("diff", f.Diff)
	}
	if len(findings) > mostDiffs {
		fmt.Fprintf(m, "\nreport.html has %d more.\n", len(findings)-mostDiffs)
	}
}

func (m *markdown) fold(title string, items int, write func()) {
	if items == 0 {
		return
	}
	fmt.Fprintf(m, "\n<details><summary>%s (%d)</summary>\n", title, items)
	write()
	fmt.Fprintln(m, "\n</details>")
}
