// Package check says what a cluster would do with a repository's manifests.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
)

// Options change what a check does.
type Options struct {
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
	*testbed.Session
	cluster testbed.Cluster
	// dryRunsOnly is set on an existing cluster, where nothing is stored.
	dryRunsOnly bool
	Options
	choice Choice
	input  Input
	report Report

	// namespaces are known to exist.
	namespaces map[string]bool
	kinds      map[schema.GroupKind]*schemas.Kind
	misspelt   map[spelling]schema.GroupVersionKind
	// applied holds the last manifest of each object, as kubectl's annotation would.
	applied  map[objectKey]*unstructured.Unstructured
	entries  []*entry
	byKey    map[objectKey]*entry
	placings []placing
}

// Unjudged returns the report of an input that needs no cluster.
func Unjudged(input Input, flavour string) Report {
	summary := reports.Input{Name: input.Name, Flavour: flavour, Unchecked: countUnchecked(input, judged), PassedOver: input.PassedOver}
	return Report{Input: summary}
}

// Run checks one input in a session, which the caller closes before the next. On an existing cluster it only makes dry runs.
func Run(
	ctx context.Context, cluster testbed.Cluster, session *testbed.Session, input Input, choice Choice, options Options,
) (Report, error) {
	choice.Release = choice.Release.In(session.Target.Flavour.Name)
	c := &checker{
		Session:     session,
		cluster:     cluster,
		dryRunsOnly: session.Target.Kind == testbed.Existing,
		Options:     options,
		choice:      choice,
		input:       input,
		namespaces:  map[string]bool{},
		kinds:       map[schema.GroupKind]*schemas.Kind{},
		applied:     map[objectKey]*unstructured.Unstructured{},
		byKey:       map[objectKey]*entry{},
	}
	c.findMisspelt()
	c.report.Input = reports.Input{
		Name:       input.Name,
		Flavour:    session.Target.Flavour.Name,
		Release:    choice.Release.Name,
		JudgedBy:   choice.String(),
		Unchecked:  countUnchecked(input, c.getsVerdict),
		PassedOver: input.PassedOver,
	}
	c.report.Cases = problemCases(input)
	if !slices.ContainsFunc(input.Objects, c.getsVerdict) {
		return c.report, nil
	}
	if c.dryRunsOnly && (options.ToVersion != "" || len(input.Old) > 0) {
		return c.report, errors.New("converting, and applying old manifests first, need the simulated cluster")
	}
	ctx, cancel := cluster.Bind(ctx)
	defer cancel()
	err := c.run(ctx)
	if err == nil {
		err = context.Cause(ctx)
	}
	for _, e := range c.entries {
		c.report.Cases = append(c.report.Cases, e.Case)
	}
	return c.report, err
}

// findMisspelt leaves out the kinds that this cluster does serve.
func (c *checker) findMisspelt() {
	c.misspelt = misspeltKinds(c.input.Objects)
	for written := range c.misspelt {
		kind := api.Kind(written.apiVersion, written.kind)
		mapping, err := c.Client.RESTMapper().RESTMapping(kind.GroupKind())
		if err == nil && mapping.GroupVersionKind.GroupKind() == kind.GroupKind() {
			delete(c.misspelt, written)
		}
	}
}

func (c *checker) getsVerdict(obj manifest.Object) bool {
	_, misspelt := c.misspelt[spellingOf(obj)]
	return misspelt || judged(obj)
}

func (c *checker) run(ctx context.Context) error {
	err := c.prepare(ctx)
	if err != nil {
		return fmt.Errorf("preparing the cluster for %s: %w", c.input.Name, err)
	}
	for _, source := range testbed.InOrder(c.input.Objects) {
		if !c.getsVerdict(source) {
			continue
		}
		e := newEntry(&c.input, source)
		started := time.Now()
		err = c.judge(ctx, e)
		if err != nil {
			return fmt.Errorf("%s:%d: %s: %w", e.File, e.Line, e.Name, cmp.Or(context.Cause(ctx), err))
		}
		e.noteDefects(c.cluster.TakeDefectHits())
		e.Seconds = time.Since(started).Seconds()
		c.entries = append(c.entries, e)
	}
	err = c.place(ctx)
	if err != nil {
		return fmt.Errorf("placing the pods of %s: %w", c.input.Name, err)
	}
	return nil
}

func (c *checker) judge(ctx context.Context, e *entry) error {
	meant, misspelt := c.misspelt[spellingOf(e.source)]
	if misspelt {
		e.failMisspelt(meant)
		return nil
	}
	err := c.supplyNamespace(ctx, e.sent)
	if err != nil {
		return err
	}
	if c.awaitsProfile(ctx, e.sent) {
		e.skip("its profile is not on the cluster yet, and a dry run stores nothing")
		return nil
	}
	if c.needsOperatorsProfile(e) {
		e.skip("its profile would come from a controller, and those of release %s are not modelled", c.Release.Name)
		return nil
	}
	c.noteRepeat(e)
	if !c.lacksConnections(e) {
		c.noteConnections(e)
	}
	if !c.dryRunsOnly {
		selectImage(e.sent)
	}
	before := c.readStored(ctx, e.sent)
	response := c.apply(ctx, e.sent, isWorkload(e.source))
	if c.dropDoubtfulFields(ctx, e, response.Err) {
		response = c.apply(ctx, e.sent, isWorkload(e.source))
	}
	switch classify(response.Err) {
	case admitted:
		e.Verdict = "admitted"
	case refused:
		c.explainRefusal(ctx, e, response.Err)
		return nil
	case undecided:
		e.skip("%v", response.Err)
		return nil
	case unanswered:
		return response.Err
	}
	for _, warning := range response.Warnings {
		e.note("warning", nil, "%s", warning)
	}
	if isWorkload(e.source) {
		return c.followWorkload(ctx, e, response.Object)
	}
	c.compare(ctx, e, response.Object)
	c.compareStored(ctx, e, before)
	err = c.convert(ctx, e)
	if err != nil || c.dryRunsOnly {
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

// noteRepeat tells an object apart from an earlier one of the same name.
func (c *checker) noteRepeat(e *entry) {
	earlier := c.byKey[keyOf(e.sent)]
	c.byKey[keyOf(e.sent)] = e
	if earlier == nil || e.sent.GetName() == "" {
		return
	}
	e.note("repeated", nil, "it is also defined at %s:%d, so this one is checked as an update of that", earlier.File, earlier.Line)
	e.Name += fmt.Sprintf(" (%s:%d)", e.File, e.Line)
}

// note says something about the input as a whole.
func (c *checker) note(format string, args ...any) {
	c.report.Notes = append(c.report.Notes, fmt.Sprintf(format, args...))
}

var (
	specPath       = fieldpath.Path{"spec"}
	apiVersionPath = fieldpath.Path{"apiVersion"}
)
