package fuzz

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios"
	"github.com/odhsim/odhsim/scenarios/invariants"
	"github.com/odhsim/odhsim/scenarios/steps"
	"github.com/odhsim/odhsim/sim/defects"
	"github.com/odhsim/odhsim/sim/openshift"
)

// Suite is the name that a campaign's cases are grouped under.
const Suite = "Mutation campaign"

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

func (f *finding) file() string {
	name := strings.Trim(notInFileNames.ReplaceAllString(strings.ToLower(f.title()), "-"), "-")
	return "findings/" + name[:min(len(name), 200)] + ".feature"
}

// feature states the invariant, so it fails for as long as the fault is there.
func (f *finding) feature() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Feature: A finding of odhsim fuzz\n\n  %s.\n\n", f.invariant.Claim)
	if f.defect != "" {
		fmt.Fprintf(&text, "  %s%s\n", scenarios.DefectTag, f.defect)
	}
	fmt.Fprintf(&text, "  Scenario: %s\n", f.title())
	kind := f.kind.Stored.GVK.Kind
	if strings.HasSuffix(f.kind.CRD.Spec.Group, invariants.TwinSuffix) {
		crd := f.kind.CRD.DeepCopy()
		openshift.WalkSchemas(crd, func(_ string, schema *apiextensionsv1.JSONSchemaProps) { schema.Description = "" })
		definition, _ := yaml.Marshal(map[string]any{"apiVersion": crd.APIVersion, "kind": crd.Kind, "metadata": map[string]any{"name": crd.Name}, "spec": crd.Spec})
		text.WriteString("    Given I apply:\n")
		scenarios.WriteDocString(&text, steps.Literal(string(definition)))
		kind += "." + crd.Spec.Group
	}
	at := ""
	if f.Field != "" {
		at = fmt.Sprintf(" at %q", f.Field)
	}
	fmt.Fprintf(&text, "    Then the invariant %q holds%s for these writes to the %s:\n", f.invariant.Name, at, kind)
	writes, _ := yaml.Marshal(f.sequence)
	scenarios.WriteDocString(&text, steps.Literal(strings.TrimSuffix(string(writes), "\n")))
	return text.String()
}

// confirm replays each finding's own feature, on a cluster that no mutation has touched.
func (c *campaign) confirm(ctx context.Context) (err error) {
	cluster := c.cluster
	if len(c.findings) > 0 && c.Fresh != nil {
		c.Progress(fmt.Sprintf("confirming %d findings on a clean cluster", len(c.findings)))
		if cluster, err = c.Fresh(ctx); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, cluster.Stop()) }()
	}
	for _, f := range c.findings {
		parsed, err := scenarios.Parse(f.file(), []byte(f.feature()))
		if err != nil {
			return err
		}
		replayed, err := scenarios.Runner{}.Run(ctx, cluster, parsed[0])
		if err != nil {
			return err
		}
		f.doubt = "it did not show again on a clean cluster"
		if last := replayed.Steps[len(replayed.Steps)-1]; last.Outcome == reports.Failed && !strings.Contains(replayed.Message, steps.ErrUndecided.Error()) {
			f.doubt = ""
		}
	}
	return nil
}

func (c *campaign) cases() []reports.Case {
	var cases []reports.Case
	for _, f := range c.findings {
		found := reports.Case{
			Suite: Suite, Name: f.title(), Field: f.path, Message: f.Message, Outcome: reports.Failed,
			Tags: []string{"@" + f.invariant.Name, "@" + f.kind.Stored.GVK.Kind}, File: f.file(), Reproducer: f.feature(),
		}
		switch defect, _ := defects.Find(f.defect); {
		case slices.Contains(c.cluster.Target.Defects, f.defect) || defect.Kind == defects.Modelled:
			found.Outcome, found.Defects = reports.Known, []string{string(f.defect)}
		case f.defect != "":
			found.Hits = []reports.Hit{{Defect: string(f.defect), Detail: f.title()}}
			found.Message += "\nThis is " + string(f.defect) + ", which the target does not list."
		}
		if f.doubt != "" {
			found.Outcome, found.Defects, found.Message = reports.Skipped, nil, f.doubt+"\n"+found.Message
		}
		cases = append(cases, found)
	}
	return cases
}
