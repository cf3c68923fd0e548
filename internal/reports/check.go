package reports

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// An Input is the manifests that go to one cluster. Its cases have its name as their suite.
type Input struct {
	Name    string `json:"name"`
	Flavour string `json:"flavour"`
	// Paths are the overlays, charts and files that make up the cluster, if its name does not say.
	Paths []string `json:"paths,omitempty"`
	// Remarks belong to no object, such as one on a folder that cannot be built. Notes have no place either.
	Remarks []Remark `json:"remarks,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Release is the name of the one that it was judged by, and JudgedBy says which and why. Both are empty if it holds
	// nothing to judge.
	Release  string `json:"release,omitempty"`
	JudgedBy string `json:"judgedBy,omitempty"`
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

// reasonUnjudged is why the kinds in Unchecked have no cases.
const reasonUnjudged = "odhsim gives no verdict on this kind"

// JudgedBy says in one line by which release the inputs were judged, and why. It is empty for other commands' results.
func (r *Result) JudgedBy() string {
	var reasons, named []string
	for _, input := range r.Inputs {
		if input.JudgedBy != "" {
			reasons = append(reasons, input.JudgedBy)
			named = append(named, input.Name+": "+input.JudgedBy)
		}
	}
	if len(slices.Compact(reasons)) == 1 {
		return reasons[0]
	}
	return strings.Join(named, ". ")
}

func (c Case) warnings() []Remark {
	return slices.DeleteFunc(slices.Clone(c.Remarks), func(remark Remark) bool { return remark.Level != Warning })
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
	// Inputs with nothing to judge come last, so that the first line names a release.
	judged := slices.DeleteFunc(slices.Clone(r.Inputs), func(input Input) bool { return input.JudgedBy == "" })
	others := slices.DeleteFunc(slices.Clone(r.Inputs), func(input Input) bool { return input.JudgedBy != "" })
	for _, input := range slices.Concat(judged, others) {
		if input.JudgedBy == "" {
			line("", "== %s, on %s, flavour %s", input.Name, r.Subject, input.Flavour)
		} else {
			line("", "== %s, on %s, flavour %s: %s", input.Name, r.Subject.Name, input.Flavour, input.JudgedBy)
		}
		for _, remark := range input.Remarks {
			line("", "%s", remark)
		}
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
