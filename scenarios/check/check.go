// Package check says what a cluster would do with a repository's manifests.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios/fieldpath"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/defects"
	"github.com/odhsim/odhsim/sim/manifest"
)

// Options change what a check does.
type Options struct {
	// From is applied first, if it has objects.
	From Input
	// ToVersion asks for each object whose kind has this version in that version. Unknown fields then count as losses.
	ToVersion string
}

// A Report is the outcome for one input.
type Report struct {
	reports.Input
	Cases     []reports.Case
	Converted []*unstructured.Unstructured
}

type checker struct {
	*sim.Session
	Options
	input  Input
	report Report

	kinds      map[schema.GroupKind]*schemas.Kind
	namespaces map[string]bool
	// applied holds the last manifest of each object, as kubectl's annotation would.
	applied  map[objectKey]*unstructured.Unstructured
	entries  []*entry
	byKey    map[objectKey]*entry
	placings []placing
}

// An entry is one object of the input, and what there is to say about it.
type entry struct {
	reports.Case
	source manifest.Object
	input  *Input
	// sent is the manifest as it goes to the server.
	sent *unstructured.Unstructured
}

// Run checks one input in a session, which the caller closes before the next. On an existing cluster it only makes dry runs.
func Run(ctx context.Context, session *sim.Session, input Input, options Options) (Report, error) {
	c := &checker{
		Session: session, Options: options, input: input, report: Report{Input: reports.Input{Name: input.Name, Flavour: session.Target.Flavour.Name, Unchecked: input.unchecked()}},
		kinds: map[schema.GroupKind]*schemas.Kind{}, namespaces: map[string]bool{},
		applied: map[objectKey]*unstructured.Unstructured{}, byKey: map[objectKey]*entry{},
	}
	if !slices.ContainsFunc(input.Objects, judged) {
		return c.report, nil
	}
	if !session.Simulated() && (options.ToVersion != "" || len(options.From.Objects) > 0) {
		return c.report, errors.New("converting, and applying old manifests first, need the simulated cluster")
	}
	ctx, cancel := session.Bind(ctx)
	defer cancel()
	err := cmp.Or(c.run(ctx), context.Cause(ctx))
	for _, e := range c.entries {
		c.report.Cases = append(c.report.Cases, e.Case)
	}
	return c.report, err
}

func (c *checker) run(ctx context.Context) error {
	if err := c.prepare(ctx); err != nil {
		return err
	}
	for _, source := range sim.InOrder(c.input.Objects) {
		if !judged(source) {
			continue
		}
		e, started := c.newEntry(source), time.Now()
		if err := c.judge(ctx, e); err != nil {
			return source.Source.Errorf(nil, "%s: %v", e.Name, cmp.Or(context.Cause(ctx), err))
		}
		c.noteDefects(e)
		c.entries, e.Seconds = append(c.entries, e), time.Since(started).Seconds()
	}
	return c.place(ctx)
}

func (c *checker) newEntry(source manifest.Object) *entry {
	e := &entry{source: source, input: &c.input, sent: sim.Portable(source.Unstructured)}
	name := strings.TrimPrefix(source.GetNamespace()+"/"+cmp.Or(source.GetName(), source.GetGenerateName()), "/")
	e.Case = reports.Case{Suite: c.input.Name, Name: source.GetKind() + " " + name, Outcome: reports.Passed, Verdict: "admitted"}
	e.File, e.Line = c.input.locate(source)
	return e
}

func (c *checker) judge(ctx context.Context, e *entry) error {
	if err := c.supplyNamespace(ctx, e.sent); err != nil {
		return err
	}
	if reason := c.unknowable(ctx, e.sent); reason != "" {
		e.Outcome, e.Verdict, e.Message = reports.Skipped, "not checked: "+reason, reason
		return nil
	}
	if earlier := c.byKey[keyOf(e.sent)]; earlier != nil && e.sent.GetName() != "" {
		e.note("repeated", nil, "it is also defined at %s:%d, so this one is checked as an update of that", earlier.File, earlier.Line)
		e.Name += fmt.Sprintf(" (%s:%d)", e.File, e.Line)
	}
	c.byKey[keyOf(e.sent)] = e
	_, isWorkload := api.WorkloadOf(kindOf(e.source))
	before := c.readStored(ctx, e.sent)
	response := c.apply(ctx, e.sent, isWorkload)
	if refused(response) {
		c.explainRefusal(ctx, e, response.Err)
		return nil
	} else if response.Err != nil {
		return response.Err
	}
	for _, warning := range response.Warnings {
		e.note("warning", nil, "%s", warning)
	}
	if isWorkload {
		return c.followWorkload(ctx, e, response.Object)
	}
	c.compare(ctx, e, response.Object)
	c.compareStored(ctx, e, before)
	if err := c.convert(ctx, e); err != nil || !c.Simulated() {
		return err
	}
	switch kindOf(e.source) {
	case api.HardwareProfile.GroupKind():
		return c.tryProfile(ctx, e)
	case api.DSCInitialization.GroupKind(), api.DataScienceCluster.GroupKind():
		return c.followPlatform(ctx, e)
	}
	return nil
}

func (e *entry) add(finding bool, topic string, path fieldpath.Path, text string) {
	remark := reports.Remark{Topic: topic, Finding: finding, Field: path.String(), Text: text}
	remark.File, remark.Line = e.input.locate(e.source, path...)
	if e.Remarks = append(e.Remarks, remark); finding {
		e.Outcome, e.Field, e.Message = reports.Failed, cmp.Or(e.Field, remark.Field), strings.TrimSpace(e.Message+"\n"+remark.String())
	}
}

func (e *entry) note(topic string, path fieldpath.Path, format string, args ...any) {
	e.add(false, topic, path, fmt.Sprintf(format, args...))
}

func (e *entry) fail(topic string, path fieldpath.Path, format string, args ...any) {
	e.add(true, topic, path, fmt.Sprintf(format, args...))
}

func (c *checker) note(format string, args ...any) {
	c.report.Notes = append(c.report.Notes, fmt.Sprintf(format, args...))
}

// incidental defects come of timing, or of how the check sets the cluster up, and not of the input.
var incidental = []defects.ID{defects.TransitionTimeMoves, defects.ExistingNamespaceTaken, defects.GatewayBlocksAll, defects.WrongKindInMessage, defects.QuotaFrozen}

func (c *checker) noteDefects(e *entry) {
	for _, hit := range c.TakeHits() {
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
	if defect.FixedIn != "" {
		fix = "Fixed in " + defect.FixedIn
	}
	e.Hits = append(e.Hits, reports.Hit{Defect: string(id), Detail: detail})
	e.note("known defect", nil, "%s: %s (%s). %s", id, defect.Effect, detail, fix)
}
