package reports

import (
	"fmt"
	"strings"
	"unicode"
)

// Details describes a case in plain text, for a terminal or a JUnit body.
func (c Case) Details() string {
	var text strings.Builder
	section := func(title string, lines ...string) {
		if body := strings.TrimRight(strings.Join(lines, "\n"), "\n"); body != "" {
			fmt.Fprintf(&text, "%s:\n  %s\n", title, strings.ReplaceAll(body, "\n", "\n  "))
		}
	}
	for _, step := range c.Steps {
		if step.Outcome == Failed {
			fmt.Fprintf(&text, "%s:%d: %s %s\n", c.File, step.Line, step.Keyword, step.Text)
		}
	}
	fmt.Fprintln(&text, c.Message)
	if e := c.Evidence; e != nil {
		section("Diff", e.Diff)
		section("Conditions", e.Conditions...)
		section("Recent events", e.Events...)
		section("End of the target's log", e.Log)
	}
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
