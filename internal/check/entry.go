package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

// An entry is one object of the input, and what there is to say about it.
type entry struct {
	reports.Case
	source manifest.Object
	input  *Input
	// sent is the manifest as it goes to the server.
	sent *unstructured.Unstructured
}

func newEntry(input *Input, source manifest.Object) *entry {
	name := cmp.Or(source.GetName(), source.GetGenerateName())
	if source.GetNamespace() != "" {
		name = source.GetNamespace() + "/" + name
	}
	e := &entry{source: source, input: input, sent: testbed.Portable(source.Unstructured)}
	e.Case = reports.Case{Suite: input.Name, Name: source.GetKind() + " " + name, Outcome: reports.Passed}
	e.File, e.Line = input.Locate(source)
	return e
}

func (e *entry) remark(topic string, path fieldpath.Path, text string) reports.Remark {
	remark := reports.Remark{Level: reports.Note, Topic: topic, Field: path.String(), Text: text}
	remark.File, remark.Line = e.input.Locate(e.source, path...)
	return remark
}

func (e *entry) note(topic string, path fieldpath.Path, format string, args ...any) {
	e.Remarks = append(e.Remarks, e.remark(topic, path, fmt.Sprintf(format, args...)))
}

func (e *entry) fail(topic string, path fieldpath.Path, format string, args ...any) {
	finding := e.remark(topic, path, fmt.Sprintf(format, args...))
	finding.Level = reports.Error
	e.Remarks = append(e.Remarks, finding)
	e.Outcome = reports.Failed
	e.Field = cmp.Or(e.Field, finding.Field)
	e.Message = strings.TrimSpace(e.Message + "\n" + finding.String())
}

// failUnless gives only a warning for a finding that is in doubt, since another release stands in for the input's own.
func (e *entry) failUnless(inDoubt bool, topic string, path fieldpath.Path, format string, args ...any) {
	if !inDoubt {
		e.fail(topic, path, format, args...)
		return
	}
	warning := e.remark(topic, path, fmt.Sprintf(format, args...)+" (the input's own release may differ)")
	warning.Level = reports.Warning
	e.Remarks = append(e.Remarks, warning)
}

// skip says why the entry could not be checked to the end. What has already failed stays failed.
func (e *entry) skip(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	e.note(reports.TopicNotChecked, nil, "%s", reason)
	if e.Outcome == reports.Failed {
		return
	}
	e.Outcome = reports.Skipped
	e.Verdict = reports.TopicNotChecked
	e.Message = reason
}

func (e *entry) failMisspelt(meant schema.GroupVersionKind) {
	written := spellingOf(e.source)
	path := fieldpath.Path{"kind"}
	if written.kind == meant.Kind {
		path = apiVersionPath
	}
	apiVersion := meant.GroupVersion().String()
	// Another version of the right group may well be what the manifest is written for.
	if kindOf(e.source).Group == meant.Group {
		apiVersion = written.apiVersion
	}
	e.Verdict = "refused"
	e.fail("unknown kind", path, "there is no %s in %s: did you mean %s in %s?", written.kind, written.apiVersion, meant.Kind, apiVersion)
}

// incidental defects come of timing, or of how the check sets the cluster up, and not of the input.
var incidental = []defects.ID{
	defects.TransitionTimeMoves, defects.ExistingNamespaceTaken, defects.GatewayBlocksAll, defects.WrongKindInMessage, defects.QuotaFrozen,
}

func (e *entry) noteDefects(hits []defects.Hit) {
	for _, hit := range hits {
		if !slices.Contains(incidental, hit.ID) {
			e.noteDefect(hit.ID, hit.Detail)
		}
	}
}

func (e *entry) noteDefect(id defects.ID, detail string) {
	if slices.ContainsFunc(e.Hits, func(hit reports.Hit) bool { return hit.Defect == string(id) }) {
		return
	}
	defect, _ := defects.Find(id)
	fix := "No release is known to fix it"
	if fixedIn := release.FixOf(id); fixedIn != "" {
		fix = "Fixed in " + fixedIn
	}
	e.Hits = append(e.Hits, reports.Hit{Defect: string(id), Detail: detail})
	e.note("known defect", nil, "%s: %s (%s). %s", id, defect.Effect, detail, fix)
}
