package reports_test

import (
	"io"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestEveryFormatNamesWhatWasNotChecked(t *testing.T) {
	const forbidden = "pods is forbidden"
	result := &reports.Result{
		Command: "check",
		Inputs: []reports.Input{{
			Name:       "repo",
			Unchecked:  map[string]int{"ServingRuntime": 2},
			PassedOver: []reports.Omission{{Path: "repo/linked", Reason: "a link"}},
		}},
		Cases: []reports.Case{
			{
				Suite: "repo", Name: "Notebook lab", Outcome: reports.Skipped, Message: forbidden,
				Remarks: []reports.Remark{{Level: reports.Note, Topic: reports.TopicNotChecked, Text: forbidden}},
			},
			{
				Suite: "repo", Name: "InferenceService model", Outcome: reports.Passed,
				Remarks: []reports.Remark{{Level: reports.Note, Topic: reports.TopicNotChecked, Text: "the transformer is not tried"}},
			},
		},
	}
	formats := map[string]func(io.Writer) error{
		"text": result.WriteText, "Markdown": result.WriteMarkdown, "JUnit": result.WriteJUnit,
		"GitHub": result.WriteGitHub, "HTML": result.WriteHTML, "JSON": result.WriteJSON,
	}
	for format, write := range formats {
		var text strings.Builder
		err := write(&text)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"ServingRuntime", "repo/linked", "a link", forbidden, "the transformer is not tried"} {
			if !strings.Contains(text.String(), want) {
				t.Errorf("%s does not say %q", format, want)
			}
		}
	}
}

func TestEveryFormatNamesTheReleaseAndTheWarnings(t *testing.T) {
	const why = "release 3, since it is the nearest"
	result := &reports.Result{
		Command: "check",
		Inputs:  []reports.Input{{Name: "operator"}, {Name: "repo", JudgedBy: why}},
		Cases: []reports.Case{{
			Suite: "repo", Name: "Notebook lab", Outcome: reports.Passed,
			Remarks: []reports.Remark{{Topic: "refused", Level: reports.Warning, Text: "it may differ"}},
		}},
	}
	for format, test := range map[string]struct {
		write func(io.Writer) error
		// firstLine is set for the formats that have one.
		firstLine bool
	}{
		"text": {result.WriteText, true}, "Markdown": {result.WriteMarkdown, true}, "GitHub": {result.WriteGitHub, true},
		"JUnit": {result.WriteJUnit, false}, "HTML": {result.WriteHTML, false}, "JSON": {result.WriteJSON, false},
	} {
		var text strings.Builder
		err := test.write(&text)
		if err != nil {
			t.Fatal(err)
		}
		head := text.String()
		if test.firstLine {
			head = reports.FirstLine(head)
		}
		if !strings.Contains(head, why) || !strings.Contains(text.String(), "it may differ") {
			t.Errorf("%s says:\n%s", format, &text)
		}
	}
}
