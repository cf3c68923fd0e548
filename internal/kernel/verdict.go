package kernel

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// The topics of remarks.
const (
	topicDriver    = "driver"
	topicMapping   = "kernel mapping"
	topicBuild     = "driver build"
	topicLostGPUs  = "lost GPUs"
	topicStranded  = "stranded"
	topicPlacement = "placement"
)

// A verdict is a case of the report, whose remarks point into one manifest.
type verdict struct {
	reports.Case
	input  *check.Input
	source manifest.Object
}

// newVerdict returns a case that has passed so far, on the line of a field.
func newVerdict(input *check.Input, source manifest.Object, name string, path fieldpath.Path) verdict {
	v := verdict{input: input, source: source}
	v.Case = reports.Case{Suite: input.Name, Name: name, Outcome: reports.Passed}
	v.File, v.Line = input.Locate(source, path...)
	return v
}

// add makes a remark on a field, and returns it so that it can be given a fix.
func (v *verdict) add(level reports.Level, topic string, path fieldpath.Path, format string, args ...any) *reports.Remark {
	remark := reports.Remark{Level: level, Topic: topic, Field: path.String(), Text: fmt.Sprintf(format, args...)}
	remark.File, remark.Line = v.input.Locate(v.source, path...)
	v.Remarks = append(v.Remarks, remark)
	return &v.Remarks[len(v.Remarks)-1]
}

// leaveUnknown makes the case neither a pass nor a failure.
func (v *verdict) leaveUnknown(path fieldpath.Path, format string, args ...any) {
	v.Message = v.add(reports.Note, reports.TopicNotChecked, path, format, args...).Text
	v.Verdict = verdictUnknown
	v.Outcome = reports.Skipped
}

const verdictUnknown = "unknown"

// namespaceOf is where kubectl would put an object.
func namespaceOf(obj manifest.Object) string {
	return cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
}

func qualifiedName(obj manifest.Object) string { return namespaceOf(obj) + "/" + obj.GetName() }

// softenErrors turns the case's errors into warnings, if there is a reason that makes them uncertain.
func (v *verdict) softenErrors(reason string) {
	for i, remark := range v.Remarks {
		if remark.Level == reports.Error && reason != "" {
			v.Remarks[i].Level = reports.Warning
			v.Remarks[i].Text += " (" + reason + ")"
		}
	}
}
