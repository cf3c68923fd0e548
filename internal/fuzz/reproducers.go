package fuzz

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
	"github.com/odhsim/odhsim/internal/suite"
)

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

func (f *finding) file() string {
	name := strings.Trim(notInFileNames.ReplaceAllString(strings.ToLower(f.title()), "-"), "-")
	return "findings/" + name[:min(len(name), 200)] + ".feature"
}

// feature states the invariant, so it fails for as long as the fault is there. It names a CRD and does not copy it,
// so that a fix to the CRD makes it pass.
func (f *finding) feature(crdPath string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n  %s.\n\n", reports.ReproducerHeading, f.invariant.Claim)
	if id := f.defect(); id != "" {
		fmt.Fprintf(&text, "  %s%s\n", suite.DefectTag, id)
	}
	fmt.Fprintf(&text, "  Scenario: %s\n", f.title())
	crd := f.kind().CRD
	kind := crd.Spec.Names.Kind
	if original, isTwin := strings.CutSuffix(crd.Name, invariants.TwinSuffix); isTwin {
		fmt.Fprintf(&text, "    Given a twin of the CRD %s", steps.Quote(original))
		if crdPath != "" {
			fmt.Fprintf(&text, " from %s", steps.Quote(crdPath))
		}
		text.WriteString("\n")
		kind += "." + crd.Spec.Group
	}
	at := ""
	if f.Field != "" {
		at = " at " + steps.Quote(f.Field)
	}
	fmt.Fprintf(&text, "    Then the invariant %q holds%s for these writes to the %s:\n", f.invariant.Name, at, kind)
	writes, _ := yaml.Marshal(f.sequence)
	writeDocString(&text, steps.Literal(strings.TrimSuffix(string(writes), "\n")))
	return text.String()
}

// confirm replays each finding's own feature, on a cluster that no mutation has touched.
func (c *campaign) confirm(ctx context.Context) (err error) {
	cluster := c.cluster
	if len(c.findings) > 0 && c.Fresh != nil {
		c.Progress(fmt.Sprintf("confirming %d findings on a clean cluster", len(c.findings)))
		cluster, err = c.Fresh(ctx)
		if err != nil {
			return fmt.Errorf("starting a cluster to confirm the findings on: %w", err)
		}
		defer func() { err = errors.Join(err, cluster.Stop()) }()
	}
	for _, f := range c.findings {
		parsed, err := suite.Parse(f.file(), []byte(f.feature(c.CRDPath)))
		if err != nil {
			return err
		}
		replayed, err := suite.Runner{}.Run(ctx, cluster, parsed[0])
		if err != nil {
			return err
		}
		f.doubt = "it did not show again on a clean cluster"
		if replayed.Steps[len(replayed.Steps)-1].Outcome == reports.Failed && replayed.Outcome != reports.Errored {
			f.doubt = ""
		}
	}
	return nil
}

// cases returns the findings, and an error for each kind of which the server accepted nothing.
func (c *campaign) cases() []reports.Case {
	var cases []reports.Case
	for _, f := range c.findings {
		cases = append(cases, c.caseOf(f))
	}
	for _, s := range c.subjects {
		refusal, tried := c.ledger.refusals[s.name]
		if tried && c.ledger.accepted[s.name] == 0 {
			cases = append(cases, reports.Case{
				ID:      "accepted/" + s.name,
				Kind:    s.name,
				Suite:   reports.CampaignSuite,
				Name:    s.name + " accepts some mutation",
				Outcome: reports.Errored,
				Message: "no mutation was accepted, so nothing was tested; the last was refused with: " + refusal,
			})
		}
	}
	return cases
}

func (c *campaign) caseOf(f *finding) reports.Case {
	found := reports.Case{
		ID:         "finding/" + strings.TrimSuffix(path.Base(f.file()), ".feature"),
		Invariant:  f.invariant.Name,
		Kind:       f.subject.name,
		Suite:      reports.CampaignSuite,
		Name:       f.title(),
		Field:      f.path,
		Message:    f.Message,
		Outcome:    reports.Failed,
		Tags:       []string{"@" + f.invariant.Name, "@" + f.subject.name},
		File:       f.file(),
		Reproducer: f.feature(c.CRDPath),
	}
	id := f.defect()
	expected := slices.Contains(c.cluster.Target.Defects, id)
	if id != "" && (!expected || f.doubt != "") {
		found.Hits = []reports.Hit{{Defect: string(id), Detail: f.title()}}
	}
	switch {
	case f.doubt != "":
		found.Outcome = reports.Skipped
		found.Message = f.doubt + "\n" + found.Message
	case expected:
		found.Outcome = reports.Known
		found.Defects = []string{string(id)}
	case id != "":
		found.Message += "\nThis is " + string(id) + ", which the target does not list."
	}
	return found
}

// writeDocString writes content as the doc string of a step.
func writeDocString(w io.Writer, content string) {
	const indent = "      "
	fence := `"""`
	escapedFence := `\"\"\"`
	// Gherkin has no way to write its own escape, which is just what JSON makes of three quotes.
	if strings.Contains(content, escapedFence) {
		fence = "```"
		escapedFence = "\\`\\`\\`"
	}
	fmt.Fprintln(w, indent+fence)
	for line := range strings.SplitSeq(content, "\n") {
		fmt.Fprintln(w, indent+strings.ReplaceAll(line, fence, escapedFence))
	}
	fmt.Fprintln(w, indent+fence)
}
