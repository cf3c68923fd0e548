package steps

import (
	"fmt"
	"strings"

	"github.com/odhsim/odhsim/internal/invariants"
)

// notation has a tilde for each backtick, which a raw string cannot hold.
const notation = `# Steps

Any Gherkin keyword goes with any step. In a phrase, ~[...]~ is optional and ~(a|b)~ is a choice.

| Placeholder | Stands for |
|---|---|
| ~{text}~ | Text in double quotes, with ~\"~, ~\\~, ~\n~ and ~\t~ |
| ~{list}~ | Texts joined by commas or ~and~ |
| ~{yaml}~, ~{value}~ | YAML on the same line, or a colon and then a doc string. On one line, ~{yaml}~ starts with a brace or a bracket |
| ~$(name)~ | A variable, inside any text or YAML string; ~$$(name)~ is the text itself |
| ~{object}~ | ~the [v1] Kind[.group] ["name" or labelled "selector"] [in "namespace"]~, or ~the response~. ` +
	`A singleton needs no name. For any other kind, no name means every object |
`

// Reference describes the vocabulary in Markdown that also reads well as plain text.
func Reference() string {
	var text strings.Builder
	text.WriteString(strings.ReplaceAll(notation, "~", "`") + "\n| Variable | Holds |\n|---|---|\n")
	for _, variable := range builtInVariables {
		fmt.Fprintf(&text, "| `$(%s)` | %s |\n", variable.name, variable.holds)
	}
	for _, group := range Vocabulary() {
		fmt.Fprintf(&text, "\n## %s\n", group.Title)
		for _, step := range group.Steps {
			fmt.Fprintf(&text, "\n- `%s`\n\n  %s.", step.shownPhrase(), step.Meaning)
			if step.WorksUnderUp {
				text.WriteString(" Needs the simulator.")
			} else if step.Simulated {
				text.WriteString(" Needs a cluster that the run has started itself.")
			}
			fmt.Fprintf(&text, "\n\n      %s\n", step.Example)
		}
	}
	text.WriteString("\n| Invariant | Claim |\n|---|---|\n")
	for _, invariant := range invariants.All {
		fmt.Fprintf(&text, "| `%s` | %s |\n", invariant.Name, invariant.Claim)
	}
	return text.String()
}
