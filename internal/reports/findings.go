package reports

import (
	"slices"
	"strings"
)

// A Finding is a remark together with what it is about.
type Finding struct {
	// Remark points into the result, so a waiver can be set through it.
	*Remark
	// Input is the name of the cluster.
	Input string
	// Object is the name of the case, such as "Notebook team-a/lab". It is empty for a remark on the input as a whole.
	Object string
}

// Findings lists every remark of a result: those on the inputs, and then those on the cases.
func (r *Result) Findings() []Finding {
	var findings []Finding
	for _, input := range r.Inputs {
		for i := range input.Remarks {
			findings = append(findings, Finding{Remark: &input.Remarks[i], Input: input.Name})
		}
	}
	for _, c := range r.Cases {
		for i := range c.Remarks {
			findings = append(findings, Finding{Remark: &c.Remarks[i], Input: c.Suite, Object: c.Name})
		}
	}
	return findings
}

// Settle gives each checked manifest the outcome that follows from its remarks. It comes after the waivers are set.
func (r *Result) Settle() {
	for i := range r.Cases {
		r.Cases[i].Settle(r.Strict)
	}
}

// Settle fails a checked manifest if one of its remarks does. Otherwise one that was not checked to the end is skipped.
func (c *Case) Settle(strict bool) {
	failing := slices.DeleteFunc(slices.Clone(c.Remarks), func(remark Remark) bool { return !remark.Fails(strict) })
	if len(failing) > 0 {
		var lines []string
		for _, remark := range failing {
			lines = append(lines, remark.String())
		}
		c.Outcome = Failed
		c.Field = failing[0].Field
		c.Message = strings.Join(lines, "\n")
		return
	}
	if c.Outcome != Failed {
		return
	}
	c.Outcome = Passed
	c.Field = ""
	c.Message = ""
	for _, remark := range c.Remarks {
		if c.Verdict == TopicNotChecked && remark.Topic == TopicNotChecked {
			c.Outcome = Skipped
			c.Message = remark.Text
		}
	}
}

// inputsFail reports whether a remark that belongs to no object fails the check.
func (r *Result) inputsFail() bool {
	return slices.ContainsFunc(r.Findings(), func(finding Finding) bool { return finding.Object == "" && finding.Fails(r.Strict) })
}
