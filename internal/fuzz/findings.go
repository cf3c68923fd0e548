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

// shrinkTries is the budget of each tier.
var shrinkTries = map[int]int{2: 60, 3: 24}

// examinations is how often one cause is looked into.
const examinations = 2

// A suspect is a violation that has been seen once. If that was only in process, it has no message.
type suspect struct {
	job
	invariants.Violation
}

// defect is the known one that the violation is a symptom of, or "".
func (s suspect) defect() defects.ID {
	return defects.Identify(s.invariant.Fact(s.kind(), s.Violation))
}

// cause is the same for suspects that show the same fault.
func (s suspect) cause() string {
	return strings.Join([]string{s.invariant.Name, s.subject.name, s.Cause, s.Field, string(s.defect())}, " ")
}

// A finding is a suspect that the server has shown.
type finding struct {
	suspect
	// path is the violation's field, or else the one that shrinking left.
	path string
	// repeated is set if it showed a second time on the campaign's own cluster.
	repeated bool
	// doubt says why it is not confirmed; it is empty once it is.
	doubt string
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
	return s.Field != "" && s.Field == f.Field && s.Cause == f.Cause && (s.Message == "" || f.defect() == "")
}

// examineSuspects turns suspects into findings. They are shrunk only while searching has not ended.
func (c *campaign) examineSuspects(ctx, searching context.Context) {
	// Workers add suspects in any order, so the smallest of each cause is put first.
	suspects := slices.SortedFunc(slices.Values(c.suspects), func(a, b suspect) int {
		x, y := api.JSON(a.sequence), api.JSON(b.sequence)
		return cmp.Or(cmp.Compare(a.cause(), b.cause()), cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
	c.suspects = nil
	for _, s := range suspects {
		covered := slices.ContainsFunc(c.findings, func(f *finding) bool { return f.covers(s) })
		if covered || c.examined[s.cause()] >= examinations {
			continue
		}
		c.examined[s.cause()]++
		c.examine(ctx, searching, s)
	}
}

func (c *campaign) examine(ctx, searching context.Context, s suspect) {
	f := &finding{suspect: s, doubt: "the campaign ended before it could be confirmed"}
	f.repeated = c.showsAgain(ctx, &f.suspect, s.sequence)
	if !f.repeated && s.Message == "" {
		// The server does not bear out what was suspected in process, as when a webhook closes the gap.
		return
	}
	if f.repeated && !slices.ContainsFunc(c.findings, func(other *finding) bool { return other.covers(f.suspect) }) {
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
	outcome, _ := s.invariant.Check(ctx, c.cluster, s.kind(), sequence)
	for _, violation := range outcome.Violations {
		again := suspect{job: s.job, Violation: violation}
		// Shrinking must not turn a new fault into a known one.
		sameDefect := s.Message == "" || again.defect() == s.defect()
		if violation.Cause == s.Cause && violation.Field == s.Field && sameDefect && ctx.Err() == nil {
			s.Violation = violation
			return true
		}
	}
	return false
}

// addFinding keeps one finding for each fault, and prefers one that has been repeated.
func (c *campaign) addFinding(f *finding) {
	for i, other := range c.findings {
		if !other.sameCheck(f.suspect) {
			continue
		}
		if other.defect() == f.defect() && (f.defect() != "" || other.path == f.path) {
			if f.repeated && !other.repeated {
				f.suffix = other.suffix
				c.findings[i] = f
			}
			return
		}
	}
	if slices.ContainsFunc(c.findings, func(other *finding) bool { return other.title() == f.title() }) {
		f.suffix = " (" + cmp.Or(string(f.defect()), "in a new way") + ")"
	}
	c.findings = append(c.findings, f)
	c.Progress(strings.TrimSpace(fmt.Sprintf("found: %s %s", f.title(), f.defect())))
}
