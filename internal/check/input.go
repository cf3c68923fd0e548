package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/repository"
)

// An Input is the manifests that go to one cluster.
type Input = repository.Cluster

// countUnchecked counts by kind the objects that get no verdict, and the documents that are no objects.
func countUnchecked(input Input, getsVerdict func(manifest.Object) bool) map[string]int {
	counts := map[string]int{}
	for _, obj := range input.Objects {
		if !getsVerdict(obj) {
			counts[kindOf(obj).String()]++
		}
	}
	for _, stray := range input.Strays {
		counts["other document in "+stray.File]++
	}
	return counts
}

// NeedsCluster reports whether anything in the input gets a verdict.
func NeedsCluster(input Input) bool {
	return CRDs(input.CRDs).WorthJudging(slices.Concat(input.Objects, input.Old))
}

// RequireWork returns an error that lists what the inputs hold, if none of it can be judged.
func RequireWork(inputs []Input) error {
	if slices.ContainsFunc(inputs, NeedsCluster) {
		return nil
	}
	var all Input
	for _, in := range inputs {
		all.Objects = append(all.Objects, in.Objects...)
		all.Problems = append(all.Problems, in.Problems...)
		all.Strays = append(all.Strays, in.Strays...)
		all.PassedOver = append(all.PassedOver, in.PassedOver...)
	}
	message := "nothing to check: the input holds no manifest"
	kinds := reports.Input{Unchecked: countUnchecked(all, judged)}.UncheckedKinds()
	if kinds != "" {
		message = "nothing to check: the input holds only " + kinds
	}
	for _, problem := range all.Problems {
		message += fmt.Sprintf("\n  %s", problem)
	}
	for _, omission := range all.PassedOver {
		message += fmt.Sprintf("\n  not checked: %s", omission)
	}
	return errors.New(reports.Printable(message))
}

// Complete adds to a report what the repository knows of its input. An error in an object that may not reach a cluster
// as it was read becomes a warning.
func (r *Report) Complete(input Input) {
	r.Paths = input.Paths
	r.Remarks = append(r.Remarks, input.Problems...)
	type place struct {
		file string
		line int
		kind string
	}
	objects := map[place]manifest.Object{}
	for _, obj := range input.Objects {
		file, line := input.Locate(obj)
		objects[place{file: file, line: line, kind: obj.GetKind()}] = obj
	}
	for _, c := range r.Cases {
		kind, _, _ := strings.Cut(c.Name, " ")
		obj := objects[place{file: c.File, line: c.Line, kind: kind}]
		for i, remark := range c.Remarks {
			if remark.Level != reports.Error {
				continue
			}
			doubt := input.Doubt(obj, remark.Text)
			if doubt != "" {
				c.Remarks[i].Level = reports.Warning
				c.Remarks[i].Text += " (not certain, since " + doubt + ")"
			}
		}
	}
}
