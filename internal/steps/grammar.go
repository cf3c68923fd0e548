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
	// Phrase has {placeholders}, (choices|of words) and [optional parts]. Each placeholder and choice is an argument.
	Phrase  string
	Meaning string
	Example string
	// Simulated marks a step that an existing cluster cannot take.
	Simulated bool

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
		{"Setting up a platform", platformSteps}, {"Making requests", requestSteps}, {"Judging a response", responseSteps},
		{"Expecting a state", expectationSteps}, {"Time and the target", timeSteps}, {"Nodes and pods", fleetSteps},
		{"Profiles and workloads", workloadSteps}, {"Kernel modules", preflightSteps}, {"Replaying a finding", invariantSteps},
	}
}

const quoted = `"(?:[^"\\]|\\.)*"`

var placeholders = map[string]string{
	"{text}":    quoted,
	"{list}":    quoted + `(?:(?:, | and |, and )` + quoted + `)*`,
	"{number}":  `\d{1,6}`,
	"{version}": `v\d\w*`,
	"{object}":  `the (?:response|(?:v\d\w* )?[A-Z][\w.-]*(?: (?:labelled )?` + quoted + `)?(?: in ` + quoted + `)?)`,
	// YAML follows on the same line, or in a doc string after a colon.
	" {yaml}":  `:| [{\[].*`,
	" {value}": `:| .+`,
}

var phrasePart = regexp.MustCompile(` \{(?:yaml|value)\}|\{\w+\}|\[|\]|[()|]|.`)

// Pattern returns the expression that a step's text must match.
func (s Step) Pattern() string {
	return "^" + phrasePart.ReplaceAllStringFunc(s.Phrase, func(part string) string {
		switch {
		case placeholders[part] != "":
			return "(" + placeholders[part] + ")"
		case part == "[":
			return "(?:"
		case part == "]":
			return ")?"
		case strings.Contains("()|", part):
			return part
		}
		return regexp.QuoteMeta(part)
	}) + "$"
}

type compiledStep struct {
	Step
	pattern *regexp.Regexp
}

var compiled = sync.OnceValue(func() (all []compiledStep) {
	for _, group := range Vocabulary() {
		for _, step := range group.Steps {
			all = append(all, compiledStep{step, regexp.MustCompile(step.Pattern())})
		}
	}
	return all
})

// Patterns returns the expression of each step.
func Patterns() (all []*regexp.Regexp) {
	for _, step := range compiled() {
		all = append(all, step.pattern)
	}
	return all
}

// A Call is a step of a scenario, matched to the vocabulary.
type Call struct {
	Step
	groups    []string
	docString *string
}

// Match finds the one step that text is, and checks its arguments as far as that needs no cluster.
func Match(text string, docString *string) (Call, error) {
	var calls []Call
	for _, step := range compiled() {
		if groups := step.pattern.FindStringSubmatch(text); groups != nil {
			calls = append(calls, Call{step.Step, groups[1:], docString})
		}
	}
	if len(calls) == 0 {
		return Call{}, fmt.Errorf("undefined step %q; the nearest is %q, and odhsim steps lists them all", text, nearest(text))
	} else if len(calls) > 1 {
		return Call{}, fmt.Errorf("step %q could be %q or %q", text, calls[0].Phrase, calls[1].Phrase)
	}
	call := calls[0]
	if announced := slices.Contains(call.groups, ":"); announced != (docString != nil) {
		return call, errors.New("a step has a doc string if, and only if, it ends in a colon")
	}
	if err := call.checkWrittenNames(); err != nil {
		return call, err
	}
	if last := len(call.groups) - 1; strings.Contains(call.Phrase, "{yaml}") || strings.Contains(call.Phrase, "{value}") {
		if _, err := (args{Call: call}).documents(last); err != nil {
			return call, err
		}
	}
	return call, nil
}

// nearest returns the phrase that has the most words in common with text.
func nearest(text string) string {
	words := func(s string) []string {
		return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(` []()|`, r) })
	}
	best, bestScore := "", -1.0
	for _, step := range compiled() {
		own, shared := words(step.Phrase), 0
		for _, word := range words(text) {
			if slices.Contains(own, word) {
				shared += len(word)
			}
		}
		if score := float64(shared) - float64(len(own))/10; score > bestScore {
			best, bestScore = step.Phrase, score
		}
	}
	return best
}
