package reports

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// An Input is a set of manifests that got a cluster of its own. Its cases have its name as their suite.
type Input struct {
	Name    string   `json:"name"`
	Flavour string   `json:"flavour"`
	Notes   []string `json:"notes,omitempty"`
	// Unchecked counts, by kind, what odhsim gives no verdict on.
	Unchecked map[string]int `json:"unchecked,omitempty"`
}

// A Remark is one thing to know about a manifest.
type Remark struct {
	// Topic is a word such as refused, lost, defaulted or placement.
	Topic string `json:"topic"`
	// Finding is set if it fails the check; otherwise it is a note.
	Finding bool   `json:"finding"`
	Field   string `json:"field,omitempty"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
}

func (r Remark) String() string {
	level := "note"
	if r.Finding {
		level = "error"
	}
	return fmt.Sprintf("%s:%d: %s: %s: %s", r.File, r.Line, level, r.Topic, r.Text)
}

// UncheckedKinds lists what was not judged, with counts.
func (in Input) UncheckedKinds() string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(in.Unchecked)) {
		kinds = append(kinds, fmt.Sprint(in.Unchecked[kind], " ", kind))
	}
	return strings.Join(kinds, ", ")
}

// WriteCheck writes the verdict on each manifest, as text.
func (r *Result) WriteCheck(w io.Writer) error {
	var text strings.Builder
	// Indenting keeps a line of someone's manifest from passing for one of ours.
	line := func(indent, format string, args ...any) {
		fmt.Fprintln(&text, indent+strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n"+indent+"  | "))
	}
	for _, input := range r.Inputs {
		line("", "== %s, on %s, flavour %s", input.Name, r.Subject, input.Flavour)
		for _, c := range r.Cases {
			if c.Suite == input.Name {
				line("", "%s:%d: %s: %s", c.File, c.Line, c.Name, c.Verdict)
				for _, remark := range c.Remarks {
					line("  ", "%s", remark)
				}
			}
		}
		for _, note := range input.Notes {
			line("", "note: %s", note)
		}
		if len(input.Unchecked) > 0 {
			line("", "not checked: %s", input.UncheckedKinds())
		}
		line("", "")
	}
	line("", "%s (%s): %s", r.Subject, r.Subject.Flavour, r.Summary())
	_, err := io.WriteString(w, Printable(text.String()))
	return err
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteGitHub writes each remark once, as a workflow command that annotates a pull request.
func (r *Result) WriteGitHub(w io.Writer) error {
	var text strings.Builder
	seen := map[Remark]bool{}
	for _, c := range r.Cases {
		for _, remark := range c.Remarks {
			level := "notice"
			if remark.Finding {
				level = "error"
			}
			if !seen[remark] {
				seen[remark] = true
				fmt.Fprintf(&text, "::%s file=%s,line=%d,title=%s::%s\n", level,
					githubProperty.Replace(remark.File), remark.Line, githubProperty.Replace(c.Name+": "+remark.Topic), githubMessage.Replace(remark.Text))
			}
		}
	}
	for _, input := range r.Inputs {
		for _, note := range input.Notes {
			fmt.Fprintln(&text, "note:", githubMessage.Replace(input.Name+": "+note))
		}
		if len(input.Unchecked) > 0 {
			fmt.Fprintln(&text, "not checked:", githubMessage.Replace(input.Name+": "+input.UncheckedKinds()))
		}
	}
	fmt.Fprintf(&text, "%s (%s): %s\n", r.Subject, r.Subject.Flavour, r.Summary())
	_, err := io.WriteString(w, Printable(text.String()))
	return err
}
