package reports

import (
	"fmt"
	"io"
	"strings"
)

// The escapes of a workflow command.
var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteGitHub writes each error and warning once, as a workflow command that annotates a pull request.
func (r *Result) WriteGitHub(w io.Writer) error {
	var text strings.Builder
	if r.JudgedBy() != "" {
		fmt.Fprintln(&text, "judged by", githubMessage.Replace(r.JudgedBy()))
	}
	// GitHub shows only the first few annotations of each level, so what was passed over goes first, and in one.
	for _, input := range r.Inputs {
		annotateUnchecked(&text, input)
	}
	for _, a := range annotationsOf(r.Findings()) {
		if a.NeedsAction() {
			annotate(&text, string(a.Level), a.Finding)
		}
	}
	for _, finding := range r.Findings() {
		// A check's other notes would bury its findings.
		if finding.Level == Note && (r.Inputs == nil || finding.Topic == TopicNotChecked) {
			annotate(&text, "notice", finding)
		}
	}
	for _, input := range r.Inputs {
		for _, note := range input.Notes {
			fmt.Fprintln(&text, "note:", githubMessage.Replace(input.Name+": "+note))
		}
	}
	fmt.Fprintf(&text, "%s (%s): %s\n", r.Subject, r.Subject.Flavour, r.Summary())
	_, err := io.WriteString(w, Printable(text.String()))
	return err
}

func annotate(text *strings.Builder, command string, f Finding) {
	file := githubProperty.Replace(f.path())
	title := githubProperty.Replace(f.Subject() + ": " + f.Topic)
	message := f.Text
	if f.Fix != "" {
		message += "\nFix: " + f.Fix
	}
	fmt.Fprintf(text, "::%s file=%s,line=%d,title=%s::%s\n", command, file, max(f.Line, 1), title, githubMessage.Replace(message))
}

func annotateUnchecked(text *strings.Builder, input Input) {
	var lines []string
	if len(input.Unchecked) > 0 {
		lines = append(lines, input.UncheckedKinds())
	}
	for _, omission := range input.PassedOver {
		lines = append(lines, omission.String())
	}
	if len(lines) > 0 {
		title := githubProperty.Replace(input.Name + ": " + TopicNotChecked)
		fmt.Fprintf(text, "::notice title=%s::%s\n", title, githubMessage.Replace(strings.Join(lines, "\n")))
	}
}
