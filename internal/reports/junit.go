package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitTotals
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      string        `xml:"time,attr"`
	Skipped   *junitProblem `xml:"skipped"`
	Error     *junitProblem `xml:"error"`
	Failure   *junitProblem `xml:"failure"`
	Warnings  []string      `xml:"system-out"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

func totals(name string, cases []Case) junitTotals {
	var seconds float64
	for _, c := range cases {
		seconds += c.Seconds
	}
	return junitTotals{
		Name:     name,
		Tests:    len(cases),
		Failures: count(cases, Failed),
		Errors:   count(cases, Errored),
		Time:     fmt.Sprintf("%.3f", seconds),
	}
}

// WriteJUnit writes the result in Jenkins' JUnit format. A known failure is a skip that names its defect, so is what a
// check has passed over, and an early end is an error, so that none of them looks like a pass.
func (r *Result) WriteJUnit(w io.Writer) error {
	whole := Result{Cases: slices.Concat(r.Cases, r.inputCases(), r.uncheckedCases())}
	if r.Incomplete != "" {
		ending := Case{Suite: "odhsim", Name: "The run is complete", Outcome: Errored, Message: "incomplete: " + r.Incomplete}
		whole.Cases = append(whole.Cases, ending)
	}
	document := junitSuites{junitTotals: totals("odhsim "+r.Command, whole.Cases)}
	if r.JudgedBy() != "" {
		document.Name += ": " + r.JudgedBy()
	}
	for _, cases := range whole.suites() {
		suite := junitSuite{junitTotals: totals(cases[0].Suite, cases), Skipped: count(cases, Skipped) + count(cases, Known)}
		for _, c := range cases {
			entry := junitCase{Name: c.Name, ClassName: c.Suite, Time: fmt.Sprintf("%.3f", c.Seconds)}
			for _, warning := range c.accepted(r.Strict) {
				entry.Warnings = append(entry.Warnings, warning.String())
			}
			if len(c.StandIns) > 0 {
				entry.Warnings = append(entry.Warnings, Printable(c.StandInNote()))
			}
			problem := &junitProblem{FirstLine(c.Message), c.Details()}
			switch c.Outcome {
			case Failed:
				entry.Failure = problem
			case Errored:
				entry.Error = problem
			case Known:
				entry.Skipped = &junitProblem{"known defect " + strings.Join(c.Defects, ", "), problem.Message}
			case Skipped:
				entry.Skipped = &junitProblem{problem.Message, problem.Message}
			case Passed:
			}
			suite.Cases = append(suite.Cases, entry)
		}
		document.Suites = append(document.Suites, suite)
	}
	_, err := io.WriteString(w, xml.Header)
	if err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(document)
}
