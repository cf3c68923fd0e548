package reports

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
)

type cucumberNode struct {
	ID          string         `json:"id,omitempty"`
	URI         string         `json:"uri,omitempty"`
	Type        string         `json:"type,omitempty"`
	Keyword     string         `json:"keyword"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Line        int            `json:"line"`
	Tags        []cucumberTag  `json:"tags,omitempty"`
	Elements    []cucumberNode `json:"elements,omitempty"`
	Steps       []cucumberStep `json:"steps,omitempty"`
}

type cucumberTag struct {
	Name string `json:"name"`
}

type cucumberStep struct {
	Keyword   string             `json:"keyword"`
	Name      string             `json:"name"`
	Line      int                `json:"line"`
	DocString *cucumberDocString `json:"doc_string,omitempty"`
	Result    cucumberResult     `json:"result"`
}

type cucumberDocString struct {
	Value string `json:"value"`
	Line  int    `json:"line"`
}

type cucumberResult struct {
	Status      Outcome `json:"status"`
	Nanoseconds int64   `json:"duration"`
	Message     string  `json:"error_message,omitempty"`
}

// WriteCucumber writes the scenarios in Cucumber's JSON format. A known failure is pending: neither a pass nor a failure.
func (r *Result) WriteCucumber(w io.Writer) error {
	features := []cucumberNode{}
	slug := func(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "-") }
	for _, cases := range r.suites() {
		feature := cucumberNode{ID: slug(cases[0].Suite), URI: cases[0].File, Keyword: "Feature", Name: cases[0].Suite, Line: 1}
		for _, c := range cases {
			scenario := cucumberNode{ID: feature.ID + ";" + slug(c.Name), Type: "scenario", Keyword: "Scenario", Name: c.Name, Line: c.Line, Steps: cucumberSteps(c)}
			for _, tag := range c.Tags {
				scenario.Tags = append(scenario.Tags, cucumberTag{tag})
			}
			if len(c.Steps) > 0 {
				feature.Elements = append(feature.Elements, scenario)
			}
		}
		if len(feature.Elements) > 0 {
			features = append(features, feature)
		}
	}
	return json.NewEncoder(w).Encode(features)
}

func cucumberSteps(c Case) (steps []cucumberStep) {
	told := c.Outcome == Passed
	for i, step := range c.Steps {
		entry := cucumberStep{Keyword: step.Keyword + " ", Name: step.Text, Line: step.Line, Result: cucumberResult{Status: cmp.Or(step.Outcome, Skipped), Nanoseconds: int64(step.Seconds * 1e9)}}
		if step.DocString != "" {
			entry.DocString = &cucumberDocString{step.DocString, step.Line + 1}
		}
		// The format has outcomes only on steps, so one of them must carry the scenario's.
		if !told && (entry.Result.Status != Passed || i == len(c.Steps)-1) {
			told, entry.Result.Message = true, c.Message
			entry.Result.Status = map[Outcome]Outcome{Failed: Failed, Errored: Failed, Known: "pending", Skipped: Skipped}[c.Outcome]
		}
		steps = append(steps, entry)
	}
	return steps
}
