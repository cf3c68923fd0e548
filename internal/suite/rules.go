package suite

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/features"
	"github.com/odhsim/odhsim/internal/defects"
)

// ruleTag matches tags such as @ADM-3, and those that name a modelled defect, such as @BUG-15 and @D2.
var ruleTag = regexp.MustCompile(`^@[A-Z]+-?\d+$`)

// A Rule is what the scenarios that share a tag are about.
type Rule struct {
	Tag string
	// Meaning is empty for a tag that is used and not defined.
	Meaning string
	// Files are the features that carry the tag, as paths below features/.
	Files []string
}

// Rules returns the rules of features/rules.txt in its order, and then the other rule tags of the built-in suite.
func Rules() ([]Rule, error) {
	rules, err := definedRules()
	if err != nil {
		return nil, err
	}
	scenarios, err := Load()
	if err != nil {
		return nil, err
	}
	for _, scenario := range scenarios {
		file := strings.TrimPrefix(scenario.File, BuiltIn)
		for _, tag := range scenario.Tags {
			if !ruleTag.MatchString(tag) {
				continue
			}
			i := slices.IndexFunc(rules, func(rule Rule) bool { return rule.Tag == tag })
			if i < 0 {
				i = len(rules)
				rules = append(rules, Rule{Tag: tag, Meaning: meaningOfDefect(tag)})
			}
			if !slices.Contains(rules[i].Files, file) {
				rules[i].Files = append(rules[i].Files, file)
			}
		}
	}
	return rules, nil
}

func definedRules() ([]Rule, error) {
	text, err := features.Files.ReadFile("rules.txt")
	if err != nil {
		return nil, err
	}
	var rules []Rule
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		tag, meaning, _ := strings.Cut(line, " ")
		rules = append(rules, Rule{Tag: tag, Meaning: meaning})
	}
	return rules, nil
}

// meaningOfDefect is empty unless the tag names a modelled defect.
func meaningOfDefect(tag string) string {
	defect, found := defects.Find(defects.ID(strings.TrimPrefix(tag, "@")))
	if !found || defect.Kind != defects.Modelled {
		return ""
	}
	return "Modelled defect: " + defect.Effect + "."
}

// WriteRules writes the manual's page of rule tags.
func WriteRules(w io.Writer) {
	rules, err := Rules()
	if err != nil {
		// All of the input is embedded, so this is a fault of the build.
		panic(err)
	}
	fmt.Fprint(w, "# Rule tags\n\n",
		"Scenarios about one rule share its tag, so `odhsim run --tags @ADM-3` runs those of that rule. ",
		"Where a rule says \"should\", a\n[known defect](../defects.md) breaks it. The tags at the end name a modelled defect.\n\n",
		"| Tag | Meaning | Features |\n|---|---|---|\n")
	for _, rule := range rules {
		var links []string
		for _, file := range rule.Files {
			links = append(links, fmt.Sprintf("[%s](../../features/%s)", strings.TrimSuffix(file, ".feature"), file))
		}
		fmt.Fprintf(w, "| `%s` | %s | %s |\n", rule.Tag, rule.Meaning, strings.Join(links, ", "))
	}
}
