package suite

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/odhsim/odhsim/internal/steps"
)

// An index finds the source of what a pickle refers to by ID.
type index struct {
	scenarios map[string]*messages.Scenario
	steps     map[string]*messages.Step
	rows      map[string]row
	// descriptions are the free text below each heading.
	descriptions []string
	// mistakes holds the first of each line.
	mistakes map[int]error
}

// complain notes a mistake on a line, unless it is nil.
func (x *index) complain(line int, mistake error) {
	if mistake != nil && x.mistakes[line] == nil {
		x.mistakes[line] = mistake
	}
}

// listMistakes returns them as one error, in the order of the file.
func (x *index) listMistakes(file string) error {
	var all []error
	for _, line := range slices.Sorted(maps.Keys(x.mistakes)) {
		all = append(all, fmt.Errorf("%s:%d: %w", file, line, x.mistakes[line]))
	}
	return errors.Join(all...)
}

// A row is one of an outline's examples. Their numbers start at 1, and go on from one table to the next.
type row struct {
	*messages.TableRow
	number int
}

func newIndex(feature *messages.Feature) *index {
	x := &index{
		scenarios:    map[string]*messages.Scenario{},
		steps:        map[string]*messages.Step{},
		rows:         map[string]row{},
		descriptions: []string{feature.Description},
		mistakes:     map[int]error{},
	}
	for _, child := range feature.Children {
		x.addBackground(child.Background)
		x.addScenario(child.Scenario)
		if child.Rule == nil {
			continue
		}
		x.descriptions = append(x.descriptions, child.Rule.Description)
		for _, inner := range child.Rule.Children {
			x.addBackground(inner.Background)
			x.addScenario(inner.Scenario)
		}
	}
	return x
}

func (x *index) addBackground(background *messages.Background) {
	if background != nil {
		x.addSteps(background.Description, background.Steps)
	}
}

func (x *index) addScenario(scenario *messages.Scenario) {
	if scenario == nil {
		return
	}
	x.scenarios[scenario.Id] = scenario
	x.addSteps(scenario.Description, scenario.Steps)
	number := 0
	for _, examples := range scenario.Examples {
		for _, example := range examples.TableBody {
			number++
			x.rows[example.Id] = row{example, number}
		}
	}
}

func (x *index) addSteps(description string, steps []*messages.Step) {
	x.descriptions = append(x.descriptions, description)
	for _, step := range steps {
		x.steps[step.Id] = step
	}
}

// lostStep returns a line of a description that looks meant as a step.
func (x *index) lostStep() string {
	for line := range strings.Lines(strings.Join(x.descriptions, "\n")) {
		line = strings.TrimSpace(line)
		word, text, _ := strings.Cut(line, " ")
		if resemblesKeyword(word) && isStep(text) {
			return line
		}
	}
	return ""
}

func resemblesKeyword(word string) bool {
	return slices.ContainsFunc([]string{"given", "when", "then", "and", "but", "*"}, func(keyword string) bool {
		return levenshtein.ComputeDistance(strings.ToLower(word), keyword) <= len(keyword)/2
	})
}

func isStep(text string) bool {
	return slices.ContainsFunc(steps.Patterns(), func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}
