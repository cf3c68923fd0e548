package fuzz

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
	"github.com/odhsim/odhsim/internal/suite"
)

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

// longestFileName leaves room for an extension within what file systems allow.
const longestFileName = 200

func (f *finding) file() string {
	name := strings.Trim(notInFileNames.ReplaceAllString(strings.ToLower(f.title()), "-"), "-")
	return "findings/" + name[:min(len(name), longestFileName)] + ".feature"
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
	writeDocString(&text, steps.Literal(writesAsText(f.sequence)))
	return text.String()
}

// A doc string has one of two fences. Gherkin turns the escaped form of that fence into the fence itself, and has no way to
// write the escaped form as plain text.
const (
	quoteFence           = `"""`
	escapedQuoteFence    = `\"\"\"`
	backtickFence        = "```"
	escapedBacktickFence = "\\`\\`\\`"
)

// writesAsText returns YAML that one of the fences can hold. A sequence has only the types of JSON, so writing it cannot fail.
func writesAsText(sequence mutation.Sequence) string {
	asYAML, _ := yaml.Marshal(sequence)
	text := strings.TrimSuffix(string(asYAML), "\n")
	if !strings.Contains(text, escapedQuoteFence) || !strings.Contains(text, escapedBacktickFence) {
		return text
	}
	// JSON is YAML too, and can do without backticks.
	asJSON, _ := json.MarshalIndent(sequence, "", "  ")
	return strings.ReplaceAll(string(asJSON), "`", `\u0060`)
}

// writeDocString writes content as the doc string of a step.
func writeDocString(w io.Writer, content string) {
	const indent = "      "
	fence := quoteFence
	escapedFence := escapedQuoteFence
	if strings.Contains(content, escapedQuoteFence) {
		fence = backtickFence
		escapedFence = escapedBacktickFence
	}
	fmt.Fprintln(w, indent+fence)
	for line := range strings.SplitSeq(content, "\n") {
		fmt.Fprintln(w, indent+strings.ReplaceAll(line, fence, escapedFence))
	}
	fmt.Fprintln(w, indent+fence)
}
