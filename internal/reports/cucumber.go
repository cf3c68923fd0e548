package reports

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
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
	for _, cases := range r.suites() {
		first := cases[0]
		feature := cucumberNode{ID: cucumberID(first.Suite), URI: first.File, Keyword: "Feature", Name: first.Suite, Line: 1}
		for _, c := range cases {
			if len(c.Steps) > 0 {
				feature.Elements = append(feature.Elements, cucumberScenario(c))
			}
		}
		if len(feature.Elements) > 0 {
			features = append(features, feature)
		}
	}
	return json.NewEncoder(w).Encode(features)
}

// cucumberID joins the words of a name with hyphens, in lower case.
func cucumberID(name string) string {
	words := strings.Fields(strings.ToLower(name))
	return strings.Join(words, "-")
}

func cucumberScenario(c Case) cucumberNode {
	scenario := cucumberNode{
		ID:      cucumberID(c.Suite) + ";" + cucumberID(c.Name),
		Type:    "scenario",
		Keyword: "Scenario",
		Name:    c.Name,
		Line:    c.Line,
		Steps:   cucumberSteps(c),
	}
	for _, tag := range c.Tags {
		scenario.Tags = append(scenario.Tags, cucumberTag{Name: tag})
	}
	return scenario
}

// cucumberStatuses are Cucumber's words for the outcomes other than a pass.
var cucumberStatuses = map[Outcome]Outcome{Failed: Failed, Errored: Failed, Known: "pending", Skipped: Skipped}

// cucumberSteps takes a case that has steps.
func cucumberSteps(c Case) []cucumberStep {
	var steps []cucumberStep
	for _, step := range c.Steps {
		result := cucumberResult{Status: cmp.Or(step.Outcome, Skipped), Nanoseconds: int64(step.Seconds * 1e9)}
		entry := cucumberStep{Keyword: step.Keyword + " ", Name: step.Text, Line: step.Line, Result: result}
		if step.DocString != "" {
			entry.DocString = &cucumberDocString{Value: step.DocString, Line: step.Line + 1}
		}
		steps = append(steps, entry)
	}
	if c.Outcome == Passed {
		return steps
	}
	// The format has outcomes only on steps. The first step that did not pass, or else the last, carries the scenario's.
	i := slices.IndexFunc(steps, func(step cucumberStep) bool { return step.Result.Status != Passed })
	if i < 0 {
		i = len(steps) - 1
	}
	steps[i].Result.Status = cucumberStatuses[c.Outcome]
	steps[i].Result.Message = c.Message
	return steps
}
