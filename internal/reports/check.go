package reports

import (
	"fmt"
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
	// Capacity is set if the workloads were placed on a fleet.
	Capacity *Capacity `json:"capacity,omitempty"`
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

// accepted returns the errors and warnings of a case that do not fail it.
func (c Case) accepted(strict bool) []Remark {
	return slices.DeleteFunc(slices.Clone(c.Remarks), func(remark Remark) bool { return remark.Level == Note || remark.Fails(strict) })
}

// inputCases gives the errors and warnings that belong to no object the form of cases, for the formats that list cases.
func (r *Result) inputCases() []Case {
	var cases []Case
	for _, finding := range r.Findings() {
		if finding.Object != "" || finding.Level == Note {
			continue
		}
		c := Case{Suite: finding.Input, Name: finding.Subject() + ": " + finding.Topic, Outcome: Passed, Remarks: []Remark{*finding.Remark}}
		c.Settle(r.Strict)
		cases = append(cases, c)
	}
	return cases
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
