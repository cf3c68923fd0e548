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
	// FleetNamed is set if the user has said which nodes the cluster has. Pods are placed on no others.
	FleetNamed bool
	// Memory is set if the input is applied more than once.
	Memory *Memory
}

// A Report is the outcome for one input.
type Report struct {
	reports.Input
	Cases []reports.Case
	// Converted has the YAML of each manifest in the version that was asked for.
	Converted []string
}

type checker struct {
	*testbed.Session
	cluster testbed.Cluster
	// dryRunsOnly is set on an existing cluster, where nothing is stored.
	dryRunsOnly bool
	Options
	choice Choice
	input  Input
	tree   tree
	report Report

	// namespaces are known to exist.
	namespaces map[string]bool
	kinds      map[schema.GroupKind]*schemas.Kind
	local      map[schema.GroupKind]*localSchema
	misspelt   map[spelling]schema.GroupVersionKind
	// supplied are the objects that have been applied for others to read.
	supplied map[objectKey]bool
	// platformScripts are nil until they are needed.
	platformScripts []string
	// applied holds the last manifest of each object, as kubectl's annotation would.
	applied  map[objectKey]*unstructured.Unstructured
	entries  []*entry
	byKey    map[objectKey]*entry
	placings []*placing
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
		tree:        treeOf(input),
		local:       map[schema.GroupKind]*localSchema{},
		supplied:    map[objectKey]bool{},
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
	if !slices.ContainsFunc(slices.Concat(input.Objects, input.Old), c.getsVerdict) {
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
		kind := api.Kind(written.apiVersion, written.kind).GroupKind()
		if c.serves(kind) || c.input.CRDs[kind] != nil {
			delete(c.misspelt, written)
		}
	}
}

func (c *checker) getsVerdict(obj manifest.Object) bool {
	_, misspelt := c.misspelt[spellingOf(obj)]
	return misspelt || judged(obj) || c.input.CRDs[kindOf(obj)] != nil || c.placesPlain(obj)
}

func (c *checker) run(ctx context.Context) error {
	var err error
	if !c.recall() {
		err = c.prepare(ctx)
	}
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
		if err == nil {
			err = c.keep(ctx, e)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %s: %w", e.File, e.Line, e.Name, cmp.Or(context.Cause(ctx), err))
		}
		e.noteDefects(c.cluster.TakeDefectHits())
		e.Seconds = time.Since(started).Seconds()
		c.entries = append(c.entries, e)
	}
	c.judgeDeletions()
	err = c.place(ctx)
	if err != nil {
		return fmt.Errorf("placing the pods of %s: %w", c.input.Name, err)
	}
	return nil
}

// note says something about the input as a whole.
func (c *checker) note(format string, args ...any) {
	c.report.Notes = append(c.report.Notes, fmt.Sprintf(format, args...))
}

var (
	specPath       = fieldpath.Path{"spec"}
	kindPath       = fieldpath.Path{"kind"}
	apiVersionPath = fieldpath.Path{"apiVersion"}
)
