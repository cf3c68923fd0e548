package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
)

// shrinkTries is how many smaller sequences are tried for a finding, by the tier of its invariant.
var shrinkTries = map[int]int{invariants.ServerTier: 60, invariants.ReconciledTier: 24}

// examinations is how often suspects with one signature are looked into.
const examinations = 2

// A suspect is a violation that has been seen once. If that was only in process, it has no message.
type suspect struct {
	job
	invariants.Violation
}

// onlyInProcess reports whether the server has yet to show the violation.
func (s suspect) onlyInProcess() bool { return s.Message == "" }

// defect is the known one that the violation is a symptom of, or "".
func (s suspect) defect() defects.ID {
	return defects.Identify(s.invariant.Fact(s.kind(), s.Violation))
}

// signature is the same for suspects that show the same fault.
func (s suspect) signature() string {
	return strings.Join([]string{s.invariant.Name, s.subject.name, s.Cause, s.Field, string(s.defect())}, " ")
}

// A finding is a suspect that the server has shown.
type finding struct {
	suspect
	// path is the violation's field, or else the one that shrinking left.
	path string
	// repeated is set if it showed a second time on the campaign's own cluster.
	repeated bool
	// whyUnconfirmed is empty once the finding is confirmed.
	whyUnconfirmed string
	// suffix tells it from another finding at the same field.
	suffix string
}

func (f *finding) title() string {
	return fmt.Sprintf("%s breaks %s at %s%s", f.subject.name, f.invariant.Name, f.path, f.suffix)
}

// sameCheck reports whether two suspects count against the same invariant of the same kind.
func (s suspect) sameCheck(other suspect) bool {
	return s.invariant.Name == other.invariant.Name && s.subject.name == other.subject.name
}

// covers reports whether a suspect would add nothing to the finding.
func (f *finding) covers(s suspect) bool {
	if !f.repeated || !f.sameCheck(s) {
		return false
	}
	if id := s.defect(); id != "" {
		return id == f.defect()
	}
	samePlace := s.Field != "" && s.Field == f.Field && s.Cause == f.Cause
	// A message that is no symptom of the finding's known defect shows a new fault at the same place.
	return samePlace && (s.onlyInProcess() || f.defect() == "")
}

// examineSuspects turns suspects into findings. They are shrunk only while searching has not ended.
func (c *campaign) examineSuspects(ctx, searching context.Context) {
	// Workers add suspects in any order, so the smallest of each signature is put first.
	suspects := slices.SortedFunc(slices.Values(c.suspects), bySignatureThenSize)
	c.suspects = nil
	for _, s := range suspects {
		if c.isCovered(s) || c.examined[s.signature()] >= examinations {
			continue
		}
		c.examined[s.signature()]++
		c.examine(ctx, searching, s)
	}
}

func bySignatureThenSize(a, b suspect) int {
	writesOfA := api.JSON(a.sequence)
	writesOfB := api.JSON(b.sequence)
	return cmp.Or(
		cmp.Compare(a.signature(), b.signature()),
		cmp.Compare(len(writesOfA), len(writesOfB)),
		cmp.Compare(writesOfA, writesOfB),
	)
}

func (c *campaign) isCovered(s suspect) bool {
	return slices.ContainsFunc(c.findings, func(f *finding) bool { return f.covers(s) })
}

// examine tries a suspect again, shrinks it, and adds it to the findings.
func (c *campaign) examine(ctx, searching context.Context, s suspect) {
	f := &finding{suspect: s, whyUnconfirmed: "the campaign ended before it could be confirmed"}
	f.repeated = c.showsAgain(ctx, &f.suspect, s.sequence)
	if !f.repeated && s.onlyInProcess() {
		// The server does not bear out what was suspected in process, as when a webhook refuses what the schema admits.
		return
	}
	if f.repeated && !c.isCovered(f.suspect) {
		f.sequence = mutation.Shrink(s.sequence, shrinkTries[s.invariant.Tier], func(smaller mutation.Sequence) bool {
			return searching.Err() == nil && c.showsAgain(ctx, &f.suspect, smaller)
		})
	}
	f.path = cmp.Or(f.Field, f.sequence.Culprit(f.kind()))
	c.addFinding(f)
}

// showsAgain tries a sequence, and keeps the new message if it breaks the invariant in the suspect's own way.
func (c *campaign) showsAgain(ctx context.Context, s *suspect, sequence mutation.Sequence) bool {
	if ctx.Err() != nil {
		return false
	}
	// A check that fails before it sees a violation has not shown it again, whatever the error.
	outcome, _ := s.invariant.Check(ctx, c.cluster, s.kind(), sequence)
	for _, violation := range outcome.Violations {
		again := suspect{job: s.job, Violation: violation}
		// Shrinking must not turn a new fault into a known one.
		sameDefect := s.onlyInProcess() || again.defect() == s.defect()
		if violation.Cause == s.Cause && violation.Field == s.Field && sameDefect && ctx.Err() == nil {
			s.Violation = violation
			return true
		}
	}
	return false
}

// sameFault reports whether two findings are the same known defect, or else are new and at the same field.
func (f *finding) sameFault(other *finding) bool {
	if !f.sameCheck(other.suspect) || f.defect() != other.defect() {
		return false
	}
	return f.defect() != "" || f.path == other.path
}

// addFinding keeps one finding for each fault, and prefers one that has been repeated.
func (c *campaign) addFinding(f *finding) {
	for i, other := range c.findings {
		if !f.sameFault(other) {
			continue
		}
		if f.repeated && !other.repeated {
			f.suffix = other.suffix
			c.findings[i] = f
		}
		return
	}
	if slices.ContainsFunc(c.findings, func(other *finding) bool { return other.title() == f.title() }) {
		f.suffix = " (" + cmp.Or(string(f.defect()), "in a new way") + ")"
	}
	c.findings = append(c.findings, f)
	c.Progress(strings.TrimSpace(fmt.Sprintf("found: %s %s", f.title(), f.defect())))
}
