// Package reports holds the one model of a result, and a writer for each format.
package reports

import (
	"fmt"
	"strings"
	"time"
)

// FormatVersion is the version of result.json.
const FormatVersion = 1

// A Result is what one command found.
type Result struct {
	Version int `json:"version"`
	// Command is run, fuzz, bench, check, upgrade or certify.
	Command string    `json:"command"`
	Odhsim  string    `json:"odhsim"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Subject Subject   `json:"target"`
	// Settings are the flags that chose the cluster and the target, so that a rerun gets the same.
	Settings map[string]string `json:"settings,omitzero"`
	// Incomplete says why the command ended early; it is empty if it did not.
	Incomplete string `json:"incomplete,omitempty"`
	Cases      []Case `json:"cases"`
	// StandIns name all that answered in place of programs that the target deploys and does not give.
	StandIns []string `json:"standIns,omitempty"`
	// Campaign is set if mutations were run.
	Campaign *Campaign `json:"campaign,omitempty"`
	// Bench is set if loads were measured.
	Bench *Bench `json:"bench,omitempty"`
	// Claim is set by certify, and Certificate once all of its checks have ended.
	Claim       *Claim       `json:"claim,omitempty"`
	Certificate *Certificate `json:"certificate,omitempty"`
	// Shard is set if this is one part of a run.
	Shard *Shard `json:"shard,omitempty"`
	// Inputs are set if manifests were checked.
	Inputs []Input `json:"inputs,omitempty"`
	// Strict is set if warnings fail the check.
	Strict bool `json:"strict,omitempty"`
	// Patches are set if an upgrade has findings that an edit cures.
	Patches *Patches `json:"patches,omitempty"`
}

// A Subject is what was judged, and on what.
type Subject struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Release    string   `json:"release"`
	Flavour    string   `json:"flavour"`
	Implements []string `json:"implements,omitempty"`
	// KMM is the release of Kernel Module Management that ran, or that the target was compared with, unless it is the default.
	KMM string `json:"kmm,omitempty"`
	// Defects are those that were expected to show.
	Defects []string `json:"expectedDefects"`
	// Kubernetes is the version that the cluster behaved as.
	Kubernetes string `json:"kubernetes"`
	OpenShift  string `json:"openshift,omitempty"`
	Fleet      string `json:"fleet,omitempty"`
}

func (s Subject) String() string { return strings.TrimSpace(s.Name + " " + s.Release) }

// An Outcome is the verdict on one case.
type Outcome string

// The outcomes. Known is a failure that an expected defect explains; Errored means that there is no verdict.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Known   Outcome = "known"
	Skipped Outcome = "skipped"
	Errored Outcome = "error"
)

// Outcomes lists them, in the order that summaries use.
var Outcomes = []Outcome{Passed, Failed, Errored, Known, Skipped}

// A Case is one scenario, or one generated check.
type Case struct {
	// ID identifies it from run to run, whatever it is called. A case that has none goes by its Title.
	ID      string   `json:"id,omitempty"`
	Suite   string   `json:"suite"`
	Name    string   `json:"name"`
	File    string   `json:"file,omitempty"`
	Line    int      `json:"line,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	Outcome Outcome  `json:"outcome"`
	Message string   `json:"message,omitempty"`
	// Invariant and Kind are set for a campaign's cases, and Kind for the comparison of a CRD.
	Invariant string `json:"invariant,omitempty"`
	Kind      string `json:"kind,omitempty"`
	// Field is the path of the field that it is about, if it is about one.
	Field string `json:"field,omitempty"`
	// Defects explain a Known outcome. Hits are the defects that the reference says it showed meanwhile.
	Defects  []string  `json:"defects,omitempty"`
	Hits     []Hit     `json:"hits,omitempty"`
	Seconds  float64   `json:"seconds"`
	Steps    []Step    `json:"steps,omitempty"`
	Evidence *Evidence `json:"evidence,omitempty"`
	Rerun    string    `json:"rerun,omitempty"`
	// StandIns name those that answered while it ran.
	StandIns []string `json:"standIns,omitempty"`
	// Intermittent is set if a defect that explains it shows only some of the time.
	Intermittent bool `json:"intermittent,omitempty"`
	// Unfinished is set if the run ended before it came to this case.
	Unfinished bool `json:"unfinished,omitempty"`
	// Kept is set if a rerun has taken it over from the earlier result.
	Kept bool `json:"kept,omitempty"`
	// Reproducer is a feature that shows a finding; File is its name in the output folder.
	Reproducer string `json:"reproducer,omitempty"`
	// Verdict and Remarks are set for a checked manifest.
	Verdict string   `json:"verdict,omitempty"`
	Remarks []Remark `json:"remarks,omitempty"`
}

// A Hit is one showing of a known defect.
type Hit struct {
	Defect string `json:"defect"`
	Detail string `json:"detail"`
}

// A Step is one line of a scenario.
type Step struct {
	Keyword   string  `json:"keyword"`
	Text      string  `json:"text"`
	DocString string  `json:"docString,omitempty"`
	Line      int     `json:"line"`
	Outcome   Outcome `json:"outcome"`
	Seconds   float64 `json:"seconds"`
}

// Evidence is the state of things at a failure.
type Evidence struct {
	Diff       string   `json:"diff,omitempty"`
	Conditions []string `json:"conditions,omitempty"`
	Timeline   []Change `json:"timeline,omitempty"`
	Events     []string `json:"events,omitempty"`
	Log        string   `json:"log,omitempty"`
}

// A Change is a condition taking a new value, some seconds into a scenario.
type Change struct {
	Seconds float64 `json:"seconds"`
	Object  string  `json:"object"`
	Type    string  `json:"type"`
	Status  string  `json:"status"`
	Reason  string  `json:"reason,omitempty"`
}

// Title is what people call a case.
func (c Case) Title() string { return c.Suite + ": " + c.Name }

// Is reports whether two cases, perhaps of different runs, are the same check.
func (c Case) Is(other Case) bool {
	if c.ID != "" && other.ID != "" {
		return c.ID == other.ID
	}
	return c.Title() == other.Title()
}

// Wrong reports whether the case needs someone's attention.
func (c Case) Wrong() bool { return c.Outcome == Failed || c.Outcome == Errored }

// Count returns how many cases have an outcome.
func (r *Result) Count(outcome Outcome) int { return count(r.Cases, outcome) }

func count(cases []Case, outcome Outcome) (n int) {
	for _, c := range cases {
		if c.Outcome == outcome {
			n++
		}
	}
	return n
}

// Failing reports whether something is wrong with the target. With a certificate, only that decides.
func (r *Result) Failing() bool {
	if r.Certificate != nil {
		return r.Certificate.Result == Failure
	}
	return r.Count(Failed) > 0 || r.inputsFail()
}

// Untested says why a result shows nothing about its target, or is empty if it does show something.
// A shard may rightly be empty, so only the whole is judged.
func (r *Result) Untested() string {
	switch {
	case r.Shard != nil || r.Count(Skipped) < len(r.Cases) || r.inputsFail():
		return ""
	case len(r.Cases) == 0:
		return "nothing was tested"
	}
	return "nothing was tested, since every case was skipped"
}

// Verdict is the outcome of the whole, in a word or two.
func (r *Result) Verdict() string {
	switch {
	case r.Incomplete != "":
		return "Incomplete"
	case r.Certificate != nil:
		return gradeVerdicts[r.Certificate.Result]
	case r.Failing() || r.Count(Errored) > 0:
		return "Failed"
	case r.Count(Known) > 0:
		return "Only known defects"
	case r.Count(Passed) == 0 && !r.Campaign.ranSomething():
		return "Nothing tested"
	case r.Totals().Warnings > 0:
		return "Passed with warnings"
	}
	return "Passed"
}

// Summary gives the totals in one line.
func (r *Result) Summary() string {
	var parts []string
	for _, outcome := range Outcomes {
		n := r.Count(outcome)
		if n > 0 || outcome == Passed || outcome == Failed {
			parts = append(parts, fmt.Sprint(n, " ", outcome))
		}
	}
	summary := fmt.Sprintf("%s in %v", strings.Join(parts, ", "), time.Duration(r.Seconds)*time.Second)
	findings := r.Totals().String()
	if r.Inputs != nil && findings != "" {
		summary += "; " + findings
	}
	kept := r.keptCases()
	if kept > 0 {
		summary += fmt.Sprintf(" (%d kept from the earlier run)", kept)
	}
	if r.Incomplete != "" {
		summary += " (incomplete)"
	}
	return summary
}

func (r *Result) keptCases() int {
	kept := 0
	for _, c := range r.Cases {
		if c.Kept {
			kept++
		}
	}
	return kept
}

// suites groups the cases, in order of first appearance.
func (r *Result) suites() [][]Case {
	var groups [][]Case
	index := map[string]int{}
	for _, c := range r.Cases {
		i, seen := index[c.Suite]
		if !seen {
			i = len(groups)
			index[c.Suite] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}
