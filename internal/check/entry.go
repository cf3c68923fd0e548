package check

import (
	"cmp"
	"fmt"
	"slices"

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
	// local is nil if the cluster judges it.
	local *localSchema
	// mayBeQueued is set for a workload that a real cluster may put in a queue, though it names none here.
	mayBeQueued bool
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

// add makes a remark on the field at a path, or on the whole object if that is nil.
func (e *entry) add(level reports.Level, topic string, path fieldpath.Path, format string, args ...any) {
	remark := reports.Remark{Level: level, Topic: topic, Field: path.String(), Text: fmt.Sprintf(format, args...)}
	remark.File, remark.Line = e.input.Locate(e.source, e.asWritten(path)...)
	if level != reports.Note {
		remark.Fix = usualFixes[topic]
	}
	e.Remarks = append(e.Remarks, remark)
	e.Settle(false)
}

// asWritten gives a component the key that the manifest has for it, which in v1 may be another.
func (e *entry) asWritten(path fieldpath.Path) fieldpath.Path {
	depth := len(componentsPath)
	if len(path) <= depth || path[:depth+1].In(e.source.Object) != nil {
		return path
	}
	renamed := slices.Clone(path)
	renamed[depth] = cmp.Or(otherName(release.Newest(), path[depth]), path[depth])
	return renamed
}

func (e *entry) note(topic string, path fieldpath.Path, format string, args ...any) {
	e.add(reports.Note, topic, path, format, args...)
}

func (e *entry) warn(topic string, path fieldpath.Path, format string, args ...any) {
	e.add(reports.Warning, topic, path, format, args...)
}

func (e *entry) fail(topic string, path fieldpath.Path, format string, args ...any) {
	e.add(reports.Error, topic, path, format, args...)
}

// failUnless gives only a warning for a finding that is in doubt, since the schema at hand stands in for the cluster's own.
func (e *entry) failUnless(inDoubt bool, topic string, path fieldpath.Path, format string, args ...any) {
	switch {
	case !inDoubt:
		e.fail(topic, path, format, args...)
	case e.local.mayDiffer():
		e.warn(topic, path, format+" (the cluster's version of this kind may differ)", args...)
	default:
		e.warn(topic, path, format+" (the input's own release may differ)", args...)
	}
}

func (e *entry) lastRemark() *reports.Remark { return &e.Remarks[len(e.Remarks)-1] }

// suggest sets the fix of the last remark.
func (e *entry) suggest(format string, args ...any) {
	e.lastRemark().Fix = fmt.Sprintf(format, args...)
}

// skip says why the entry could not be checked to the end. What has already failed stays failed.
func (e *entry) skip(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	e.note(reports.TopicNotChecked, nil, "%s", reason)
	if e.Verdict != topicRefused {
		e.Verdict = reports.TopicNotChecked
	}
	if e.Outcome != reports.Failed {
		e.Outcome = reports.Skipped
		e.Message = reason
	}
}

func (e *entry) failMisspelt(meant schema.GroupVersionKind) {
	written := spellingOf(e.source)
	path := kindPath
	if written.kind == meant.Kind {
		path = apiVersionPath
	}
	apiVersion := meant.GroupVersion().String()
	// Another version of the right group may well be what the manifest is written for.
	if kindOf(e.source).Group == meant.Group {
		apiVersion = written.apiVersion
	}
	e.Verdict = topicRefused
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
	fixedIn := release.FixOf(id)
	if fixedIn != "" {
		fix = "Fixed in " + fixedIn
	}
	e.Hits = append(e.Hits, reports.Hit{Defect: string(id), Detail: detail})
	e.note("known defect", nil, "%s: %s (%s). %s", id, defect.Effect, detail, fix)
}
