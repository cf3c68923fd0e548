// Package steps is the vocabulary that scenarios are written in. It sees a target through the Kubernetes API alone.
package steps

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Step is one phrase of the vocabulary.
type Step struct {
	// Phrase has {name:type} placeholders, (name:choices|of words) and [optional parts]. The step's function asks for its
	// arguments by these names. A placeholder with no name is named after its type, and a choice with none is no argument.
	Phrase  string
	Meaning string
	Example string
	// Simulated marks a step that an existing cluster cannot take.
	Simulated bool
	// WorksUnderUp makes an exception for a cluster that odhsim up is running.
	WorksUnderUp bool

	run func(context.Context, *World, args) error
}

// A Group is the steps of one subject.
type Group struct {
	Title string
	Steps []Step
}

// Vocabulary lists every step.
func Vocabulary() []Group {
	return []Group{
		{"Setting up a platform", platformSteps},
		{"Making requests", requestSteps},
		{"Judging a response", responseSteps},
		{"Expecting a state", expectationSteps},
		{"Time and the target", timeSteps},
		{"Nodes and pods", fleetSteps},
		{"Profiles and workloads", workloadSteps},
		{"Queues", queueSteps},
		{"Kernel modules", preflightSteps},
		{"Modules of the platform", moduleSteps},
		{"Upgrades", upgradeSteps},
		{"Replaying a finding", invariantSteps},
	}
}

const quoted = `"(?:[^"\\]|\\.)*"`

// placeholderTypes holds the expression for each type of placeholder.
var placeholderTypes = map[string]string{
	"text":    quoted,
	"list":    quoted + `(?:(?:, | and |, and )` + quoted + `)*`,
	"number":  `\d{1,6}`,
	"version": `v\d\w*`,
	"object":  `the (?:response|(?:v\d\w* )?[A-Z][\w.-]*(?: (?:labelled )?` + quoted + `)?(?: in ` + quoted + `)?)`,
	// YAML follows on the same line after a space, or in a doc string after a colon. So these two take in the space before them.
	"yaml":  `:| [{\[].*`,
	"value": `:| .+`,
}

var (
	yamlPlaceholder = regexp.MustCompile(` \{(?:\w+:)?(?:yaml|value)\}`)
	// phrasePart matches a placeholder, the start of a named choice, or any one character.
	phrasePart   = regexp.MustCompile(yamlPlaceholder.String() + `|\{[\w:]+\}|\(\w+:|.`)
	argumentName = regexp.MustCompile(`([{(])\w+:`)
)

// punctuation holds what the brackets and bars of a phrase become in its expression.
var punctuation = map[string]string{"[": "(?:", "]": ")?", "(": "(?:", ")": ")", "|": "|"}

// splitPlaceholder takes {name:type} or {type} apart.
func splitPlaceholder(placeholder string) (name, typeName string) {
	name, typeName, named := strings.Cut(strings.Trim(placeholder, " {}"), ":")
	if !named {
		return name, name
	}
	return name, typeName
}

// expressionFor translates one part of a phrase.
func expressionFor(part string) string {
	switch {
	case strings.HasSuffix(part, "}"):
		name, typeName := splitPlaceholder(part)
		return "(?P<" + name + ">" + placeholderTypes[typeName] + ")"
	case strings.HasPrefix(part, "(") && strings.HasSuffix(part, ":"):
		return "(?P<" + strings.Trim(part, "(:") + ">"
	case punctuation[part] != "":
		return punctuation[part]
	}
	return regexp.QuoteMeta(part)
}

// shownPhrase is the phrase as users see it. They never write the names of the arguments, so it has none.
func (s Step) shownPhrase() string { return argumentName.ReplaceAllString(s.Phrase, "$1") }

type compiledStep struct {
	Step
	// pattern is what the step's text must match. It has a named group for each argument.
	pattern *regexp.Regexp
	// graph is the phrase in the form that suggestions need.
	graph func() *place
}

var compiledSteps = sync.OnceValue(func() []compiledStep {
	var all []compiledStep
	for _, group := range Vocabulary() {
		for _, step := range group.Steps {
			expression := "^" + phrasePart.ReplaceAllStringFunc(step.Phrase, expressionFor) + "$"
			graph := sync.OnceValue(func() *place { return graphOf(step.Phrase, &place{}) })
			all = append(all, compiledStep{Step: step, pattern: regexp.MustCompile(expression), graph: graph})
		}
	}
	return all
})

// Patterns returns the expression of each step.
func Patterns() []*regexp.Regexp {
	var all []*regexp.Regexp
	for _, step := range compiledSteps() {
		all = append(all, step.pattern)
	}
	return all
}

// A Call is a step of a scenario, matched to the vocabulary.
type Call struct {
	Step
	// names and written hold the name of each argument and its text as written, in the order of the phrase.
	names, written []string
	docString      *string
	// folder is the feature's, where the paths of files start.
	folder string
}

// Match finds the one step that text is, and checks its arguments as far as that needs no cluster.
func Match(text string, docString *string) (Call, error) {
	var calls []Call
	for _, step := range compiledSteps() {
		groups := step.pattern.FindStringSubmatch(text)
		if groups != nil {
			calls = append(calls, Call{Step: step.Step, names: step.pattern.SubexpNames()[1:], written: groups[1:], docString: docString})
		}
	}
	if len(calls) == 0 {
		return Call{}, undefinedStep(text)
	}
	if len(calls) > 1 {
		return Call{}, fmt.Errorf("step %q could be %q or %q", text, calls[0].shownPhrase(), calls[1].shownPhrase())
	}
	return calls[0], calls[0].checkArguments()
}

func (c Call) checkArguments() error {
	endsInColon := slices.Contains(c.written, ":")
	if endsInColon != (c.docString != nil) {
		return errors.New("a step has a doc string if, and only if, it ends in a colon")
	}
	if err := c.checkWrittenNames(); err != nil {
		return err
	}
	placeholder := yamlPlaceholder.FindString(c.Phrase)
	if placeholder == "" {
		return nil
	}
	name, _ := splitPlaceholder(placeholder)
	_, err := args{Call: c}.documents(name)
	return err
}
