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
	// PassedOver lists the files and folders that were not checked.
	PassedOver []Omission `json:"passedOver,omitempty"`
}

// An Omission is a file or a folder that was not checked.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (o Omission) String() string { return o.Path + ": " + o.Reason }

// TopicNotChecked is the topic of a remark that says what was not looked at.
const TopicNotChecked = "not checked"

// reasonUnjudged is why the kinds in Unchecked have no cases.
const reasonUnjudged = "odhsim gives no verdict on this kind"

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
func (in Input) UncheckedKinds() string { return strings.Join(in.countedKinds(), ", ") }

func (in Input) countedKinds() []string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(in.Unchecked)) {
		kinds = append(kinds, fmt.Sprint(in.Unchecked[kind], " ", kind))
	}
	return kinds
}

// uncheckedCases gives all that a check has passed over the form of skipped cases, for the formats that list cases.
func (r *Result) uncheckedCases() []Case {
	var cases []Case
	add := func(suite, name, reason string) {
		cases = append(cases, Case{Suite: suite, Name: name, Outcome: Skipped, Message: TopicNotChecked + ": " + reason})
	}
	for _, c := range r.Cases {
		for _, remark := range c.Remarks {
			// A skipped case already says so itself.
			if remark.Topic == TopicNotChecked && remark.Text != c.Message {
				add(c.Suite, strings.TrimSpace(c.Name+" "+remark.Field), remark.Text)
			}
		}
	}
	for _, input := range r.Inputs {
		for _, omission := range input.PassedOver {
			add(input.Name, omission.Path, omission.Reason)
		}
		for _, kind := range input.countedKinds() {
			add(input.Name, kind, reasonUnjudged)
		}
	}
	return cases
}

// WriteCheck writes the verdict on each manifest, as text.
func (r *Result) WriteCheck(w io.Writer) error {
	var text strings.Builder
	// Indenting keeps a line of someone's manifest from passing for one of ours.
	line := func(indent, format string, args ...any) {
		content := fmt.Sprintf(format, args...)
		fmt.Fprintln(&text, indent+strings.ReplaceAll(content, "\n", "\n"+indent+"  | "))
	}
	for _, input := range r.Inputs {
		line("", "== %s, on %s, flavour %s", input.Name, r.Subject, input.Flavour)
		for _, c := range r.Cases {
			if c.Suite != input.Name {
				continue
			}
			line("", "%s:%d: %s: %s", c.File, c.Line, c.Name, c.Verdict)
			for _, remark := range c.Remarks {
				line("  ", "%s", remark)
			}
		}
		for _, note := range input.Notes {
			line("", "note: %s", note)
		}
		if len(input.Unchecked) > 0 {
			line("", "%s: %s", TopicNotChecked, input.UncheckedKinds())
		}
		for _, omission := range input.PassedOver {
			line("", "%s: %s", TopicNotChecked, omission)
		}
		line("", "")
	}
	line("", "%s (%s): %s", r.Subject, r.Subject.Flavour, r.Summary())
	_, err := io.WriteString(w, Printable(text.String()))
	return err
}
