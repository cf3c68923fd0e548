package check

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/repository"
)

// An Input is the manifests that go to one cluster.
type Input = repository.Cluster

func hasKind(objects []manifest.Object, kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(objects, func(obj manifest.Object) bool { return kindOf(obj) == kind.GroupKind() })
}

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
	return len(input.Problems) > 0 || CRDs(input.CRDs).WorthJudging(slices.Concat(input.Objects, input.Old))
}

// RequireWork returns an error that lists what the inputs hold, if none of it can be judged.
func RequireWork(inputs []Input) error {
	if slices.ContainsFunc(inputs, NeedsCluster) {
		return nil
	}
	var all Input
	for _, in := range inputs {
		all.Objects = append(all.Objects, in.Objects...)
		all.Strays = append(all.Strays, in.Strays...)
		all.PassedOver = append(all.PassedOver, in.PassedOver...)
	}
	message := "nothing to check: the input holds no manifest"
	kinds := reports.Input{Unchecked: countUnchecked(all, judged)}.UncheckedKinds()
	if kinds != "" {
		message = "nothing to check: the input holds only " + kinds
	}
	for _, omission := range all.PassedOver {
		message += fmt.Sprintf("\n  not checked: %s", omission)
	}
	return errors.New(reports.Printable(message))
}

// problemCases gives a verdict on each file or folder that could not be read or built.
func problemCases(input Input) []reports.Case {
	var cases []reports.Case
	for _, problem := range input.Problems {
		remark := reports.Remark{Topic: problem.Topic, Level: reports.Error, File: problem.File, Line: problem.Line, Text: problem.Text}
		cases = append(cases, reports.Case{
			Suite: input.Name, Name: problem.Subject, File: remark.File, Line: remark.Line,
			Outcome: reports.Failed, Verdict: "not built", Message: remark.String(), Remarks: []reports.Remark{remark},
		})
	}
	return cases
}
