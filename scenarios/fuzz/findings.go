package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/scenarios/invariants"
	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/defects"
)

// shrinkTries is the budget of each tier, and examinations how often a cause that names no field is looked into.
var shrinkTries = map[int]int{2: 60, 3: 24}

const examinations = 2

// A suspect is a violation that has been seen once.
type suspect struct {
	invariant invariants.Invariant
	kind      *schemas.Kind
	sequence  mutation.Sequence
	invariants.Violation
}

func (s suspect) cause() string {
	return s.invariant.Name + " " + s.kind.CRD.Name + " " + s.Cause + " " + s.Field
}

// A finding is a suspect that has been seen again, and shrunk.
type finding struct {
	suspect
	// path is the violation's field, or else the one that shrinking left.
	path   string
	defect defects.ID
	// doubt says why it is not confirmed; it is empty once it is.
	doubt string
}

func (c *campaign) examineSuspects(ctx context.Context) error {
	// Workers add suspects in any order, so the smallest of each cause is put first.
	suspects := slices.SortedFunc(slices.Values(c.suspects), func(a, b suspect) int {
		x, y := api.JSON(a.sequence), api.JSON(b.sequence)
		return cmp.Or(cmp.Compare(a.cause(), b.cause()), cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
	c.suspects = nil
	for _, s := range suspects {
		id := identify(s, s.Field)
		settled := slices.ContainsFunc(c.findings, func(f *finding) bool { return id != "" && f.defect == id || s.Field != "" && f.cause() == s.cause() })
		if !settled && c.examined[s.cause()] < examinations && ctx.Err() == nil {
			c.examined[s.cause()]++
			c.examine(ctx, s)
		}
	}
	return context.Cause(ctx)
}

func (c *campaign) examine(ctx context.Context, s suspect) {
	shows := func(sequence mutation.Sequence) bool {
		if ctx.Err() != nil {
			return false
		}
		outcome, _ := s.invariant.Check(ctx, c.cluster, s.kind, sequence)
		i := slices.IndexFunc(outcome.Violations, func(v invariants.Violation) bool { return v.Cause == s.Cause && v.Field == s.Field })
		if i >= 0 && ctx.Err() == nil {
			s.Violation = outcome.Violations[i]
		}
		return i >= 0 && ctx.Err() == nil
	}
	// If time runs out first, what the server has shown once is still worth the attempt to confirm it.
	if !shows(s.sequence) && (ctx.Err() == nil || s.Message == "") {
		return
	}
	s.sequence = mutation.Shrink(s.sequence, shrinkTries[s.invariant.Tier], shows)
	f := &finding{suspect: s, path: cmp.Or(s.Field, s.sequence.Culprit(s.kind)), doubt: "the campaign ended before it could be confirmed"}
	f.defect = identify(s, f.path)
	if !slices.ContainsFunc(c.findings, func(other *finding) bool {
		return other.title() == f.title() || f.defect != "" && other.defect == f.defect
	}) {
		c.findings = append(c.findings, f)
		c.Progress(strings.TrimSpace(fmt.Sprintf("found: %s %s", f.title(), f.defect)))
	}
}

func (f *finding) title() string {
	return fmt.Sprintf("%s breaks %s at %s", f.kind.Stored.GVK.Kind, f.invariant.Name, f.path)
}
