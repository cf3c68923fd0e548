package upgrade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/kinds"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/upgrade/advisory"
)

type finding = advisory.Finding

// The topics that only a rehearsal has, besides those of package advisory.
const (
	topicAcknowledge = "needs approval"
	topicLost        = "lost"
	topicChanged     = "changes"
	topicReplaced    = "replaced"
	topicNotMigrated = "not migrated"
	topicNextUpdate  = "next update"
	topicPlace       = "loses its place"
	topicDeleted     = "deleted"
	topicRefused     = "refused"
)

// The verdicts on an object.
const (
	unaffected = "unaffected"
	changed    = "changed"
	atRisk     = "needs action"
)

// A caseKey is the same for one object's case in each run.
type caseKey struct {
	name, file string
	line       int
}

func keyOf(c reports.Case) caseKey { return caseKey{name: c.Name, file: c.File, line: c.Line} }

// A remarkKey is the same for a remark that an earlier release has made too.
type remarkKey struct {
	caseKey
	topic, field string
}

// findings builds the report of one input. It holds only what the upgrade does, and not what check says of any release.
type findings struct {
	input check.Input
	// release names the one that the findings are about for now.
	release string
	report  check.Report
	cures   *Cures

	positions map[caseKey]int
	objects   map[caseKey]manifest.Object
	// known are the remarks that check has made on an earlier release.
	known map[remarkKey]bool
}

func newFindings(input check.Input, first check.Report, release string, cures *Cures) *findings {
	f := &findings{input: input, release: release, report: first, cures: cures}
	f.positions = map[caseKey]int{}
	f.objects = map[caseKey]manifest.Object{}
	f.known = map[remarkKey]bool{}
	for _, obj := range input.Objects {
		f.objects[keyOf(check.CaseOf(input, obj))] = obj
	}
	f.report.Cases = nil
	earlier := 0
	for _, judged := range first.Cases {
		f.positions[keyOf(judged)] = len(f.report.Cases)
		f.report.Cases = append(f.report.Cases, f.begin(judged))
		for _, remark := range judged.Remarks {
			f.known[remarkKey{keyOf(judged), remark.Topic, remark.Field}] = true
			if remark.NeedsAction() && judged.Verdict != topicRefused {
				earlier++
			}
		}
	}
	if earlier > 0 {
		note := fmt.Sprintf("findings that odhsim check has on %s already, and that are not repeated here: %d", release, earlier)
		f.report.Notes = append(f.report.Notes, note)
	}
	return f
}

// begin keeps of the first verdict on an object only why it cannot take part in the rehearsal.
func (f *findings) begin(judged reports.Case) reports.Case {
	c := reports.Case{Suite: judged.Suite, Name: judged.Name, File: judged.File, Line: judged.Line, Outcome: reports.Passed}
	if judged.Verdict != topicRefused && judged.Verdict != reports.TopicNotChecked {
		return c
	}
	for _, remark := range judged.Remarks {
		if !remark.NeedsAction() && remark.Topic != reports.TopicNotChecked {
			continue
		}
		remark.Text = "on " + f.release + ", before the upgrade: " + remark.Text
		// Without the platform, nothing else that the rehearsal says holds.
		if remark.Level == reports.Error && !isPlatform(f.objects[keyOf(judged)]) {
			remark.Level = reports.Warning
		}
		c.Remarks = append(c.Remarks, remark)
	}
	skip(&c, f.release+" does not take it as it is written, so its upgrade was not seen")
	return c
}

func isPlatform(obj manifest.Object) bool {
	return isKind(obj, api.DataScienceCluster.GroupKind().String()) || isKind(obj, api.DSCInitialization.GroupKind().String())
}

func isKind(obj manifest.Object, kind string) bool {
	return obj.Unstructured != nil && obj.GroupVersionKind().GroupKind().String() == kind
}

func skip(c *reports.Case, reason string) {
	c.Verdict = reports.TopicNotChecked
	c.Outcome = reports.Skipped
	c.Message = reason
	remark := reports.Remark{Level: reports.Note, Topic: reports.TopicNotChecked, File: c.File, Line: c.Line, Text: reason}
	c.Remarks = append(c.Remarks, remark)
}

// leaveUnchecked keeps each object from passing, after a rehearsal that did not come to its end.
func (f *findings) leaveUnchecked(reason string) {
	for i := range f.report.Cases {
		if f.report.Cases[i].Outcome != reports.Skipped {
			skip(&f.report.Cases[i], reason)
		}
	}
}

// add passes over a finding on an object that gets its verdict on another cluster.
func (f *findings) add(found finding) {
	blank := check.CaseOf(f.input, found.Object)
	_, isOwn := f.objects[keyOf(blank)]
	if !isOwn {
		return
	}
	remark := check.RemarkOn(f.input, found.Object, found.Level, found.Topic, found.Path, found.Text)
	remark.Fix = found.Fix
	f.addRemark(blank, remark, found)
}

func (f *findings) addRemark(blank reports.Case, remark reports.Remark, found finding) {
	position, exists := f.positions[keyOf(blank)]
	if !exists {
		position = len(f.report.Cases)
		f.positions[keyOf(blank)] = position
		f.report.Cases = append(f.report.Cases, blank)
	}
	c := &f.report.Cases[position]
	remark.Text = "on " + f.release + ": " + remark.Text
	remark.Diff = f.cures.note(f.input, found, remark)
	c.Remarks = append(c.Remarks, remark)
}

// addOnPlatform puts a finding on the DataScienceCluster, or on the input as a whole if that has none.
func (f *findings) addOnPlatform(found finding) {
	for _, obj := range slices.Backward(f.input.Objects) {
		if isKind(obj, api.DataScienceCluster.GroupKind().String()) {
			found.Object = obj
			f.add(found)
			return
		}
	}
	if found.Level != reports.Note {
		remark := reports.Remark{Level: found.Level, Topic: found.Topic, Text: "on " + f.release + ": " + found.Text, Fix: found.Fix}
		f.report.Remarks = append(f.report.Remarks, remark)
	}
}

// explains reports whether an object has an error or a warning on a field, on one above it, or on one below it.
func (f *findings) explains(obj manifest.Object, path fieldpath.Path) bool {
	position, exists := f.positions[keyOf(check.CaseOf(f.input, obj))]
	if !exists || len(path) < 2 {
		return false
	}
	field := path.String() + "."
	return slices.ContainsFunc(f.report.Cases[position].Remarks, func(remark reports.Remark) bool {
		// A remark on a whole component is about its being there, unless the component goes.
		isBelow := strings.HasPrefix(field, remark.Field+".") && remark.Level == reports.Error && strings.Contains(remark.Field, ".")
		return remark.NeedsAction() && (isBelow || remark.Field+"." == field && remark.Topic != advisory.TopicRestarts)
	})
}

// addNewRemarks adds what check says of the manifests on the new release, and has not said on an earlier one.
func (f *findings) addNewRemarks(again check.Report, r *release.Release) {
	for _, judged := range again.Cases {
		obj := f.objects[keyOf(judged)]
		for _, remark := range judged.Remarks {
			key := remarkKey{keyOf(judged), remark.Topic, remark.Field}
			isNew := !f.known[key]
			f.known[key] = true
			// comparePlaces says more of where pods run.
			if !isNew || remark.Topic == "placement" || !remark.NeedsAction() && remark.Topic != reports.TopicNotChecked {
				continue
			}
			found := cureFor(obj, remark, r)
			if obj.Unstructured != nil && f.explains(obj, found.Path) {
				f.cures.noteBeside(f.input, found)
				continue
			}
			if found.After != nil && losesNothing(found.Path.In(obj.Object)) {
				remark.Level = reports.Warning
			}
			if remark.Topic == "not ready" && strings.Contains(remark.Text, "field is immutable") {
				remark.Fix = "After the upgrade, delete the object that the message names. The new operator then makes it anew."
			}
			f.addRemark(reports.Case{Suite: judged.Suite, Name: judged.Name, File: judged.File, Line: judged.Line}, remark, found)
		}
	}
}

// cureFor returns the edits for a remark of check's, if it is one that an edit cures.
func cureFor(obj manifest.Object, remark reports.Remark, r *release.Release) finding {
	found := finding{Object: obj}
	found.Path, _ = fieldpath.Parse(remark.Field)
	if obj.Unstructured == nil {
		return found
	}
	kind := obj.GroupVersionKind().GroupKind()
	switch {
	case remark.Topic == "unknown field", remark.Topic == topicLost && isPlatform(obj) && !r.Keeps(kind, found.Path):
		found.After = []manifest.Edit{{Path: found.Path}}
	case remark.Topic == "unknown version" && kinds.Has(kind) && len(kinds.Describe(kind).VersionsIn(r)) > 0:
		served := kind.WithVersion(kinds.Describe(kind).VersionsIn(r)[0])
		found.After = []manifest.Edit{{Path: found.Path, Value: served.GroupVersion().String()}}
	}
	return found
}

// finish gives each case its verdict.
func (f *findings) finish() check.Report {
	for i := range f.report.Cases {
		c := &f.report.Cases[i]
		saysSomething := func(remark reports.Remark) bool { return remark.Topic != reports.TopicNotChecked }
		switch {
		case c.Outcome == reports.Skipped:
		case slices.ContainsFunc(c.Remarks, reports.Remark.NeedsAction):
			c.Verdict = atRisk
		case slices.ContainsFunc(c.Remarks, saysSomething):
			c.Verdict = changed
		default:
			c.Verdict = unaffected
		}
		c.Settle(false)
	}
	return f.report
}
