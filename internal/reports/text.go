package reports

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Details describes a case in plain text, for a terminal or a JUnit body.
func (c Case) Details() string {
	var text strings.Builder
	section := func(title string, lines ...string) {
		body := strings.TrimRight(strings.Join(lines, "\n"), "\n")
		if body != "" {
			fmt.Fprintf(&text, "%s:\n  %s\n", title, strings.ReplaceAll(body, "\n", "\n  "))
		}
	}
	for _, step := range c.Steps {
		if step.Outcome == Failed {
			fmt.Fprintf(&text, "%s:%d: %s %s\n", c.File, step.Line, step.Keyword, step.Text)
		}
	}
	fmt.Fprintln(&text, c.Message)
	if c.Evidence != nil {
		section("Diff", c.Evidence.Diff)
		section("Conditions", c.Evidence.Conditions...)
		section("Recent events", c.Evidence.Events...)
		section("End of the target's log", c.Evidence.Log)
	}
	section("Stand-ins that answered", c.StandIns...)
	section("Rerun", c.Rerun)
	return Printable(text.String())
}

// Printable replaces control characters, so that text from a target cannot drive a terminal or break a document.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// FirstLine returns the start of a message.
func FirstLine(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return Printable(line)
}

// WriteText writes the figures, each case that needs attention, and the totals.
func (r *Result) WriteText(w io.Writer) error {
	if r.Inputs != nil {
		return r.WriteCheck(w)
	}
	var text strings.Builder
	if r.Campaign != nil {
		r.Campaign.WriteText(&text)
	}
	if r.Bench != nil && len(r.Bench.Loads) > 0 {
		r.Bench.WriteText(&text)
	}
	var known []string
	skipped := map[string]int{}
	for _, c := range r.Cases {
		if c.Wrong() {
			details := strings.ReplaceAll(strings.TrimSpace(c.Details()), "\n", "\n    ")
			fmt.Fprintf(&text, "\n%s: %s\n    %s\n", strings.ToUpper(string(c.Outcome)), FirstLine(c.Title()), details)
		} else if c.Outcome == Skipped {
			skipped[FirstLine(c.Message)]++
		}
		known = append(known, c.Defects...)
	}
	fmt.Fprintln(&text)
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Fprintf(&text, "Skipped %d: %s\n", skipped[reason], reason)
	}
	if len(r.StandIns) > 0 {
		fmt.Fprintln(&text, r.StandInNote())
	}
	if len(known) > 0 {
		fmt.Fprintf(&text, "Known defects shown: %s (odhsim defects describes them)\n", strings.Join(SortDefects(known), ", "))
	}
	fmt.Fprintf(&text, "%s (%s): %s\n", r.Subject, r.Subject.Flavour, r.Summary())
	if r.Certificate != nil {
		r.Certificate.WriteText(&text)
	}
	_, err := io.WriteString(w, Printable(text.String()))
	return err
}

// SortDefects returns IDs once each, with BUG-2 before BUG-10.
func SortDefects(ids []string) []string {
	prefix := func(id string) string { return strings.TrimRight(id, "0123456789") }
	sorted := slices.SortedFunc(slices.Values(ids), func(a, b string) int {
		// After the same prefix, the shorter number is the smaller.
		return cmp.Or(cmp.Compare(prefix(a), prefix(b)), len(a)-len(b), cmp.Compare(a, b))
	})
	return slices.Compact(sorted)
}
