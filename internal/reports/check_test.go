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
				Remarks: []reports.Remark{{Topic: reports.TopicNotChecked, Text: forbidden}},
			},
			{
				Suite: "repo", Name: "InferenceService model", Outcome: reports.Passed,
				Remarks: []reports.Remark{{Topic: reports.TopicNotChecked, Text: "the transformer is not tried"}},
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
