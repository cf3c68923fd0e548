package suite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
)

// longestLine is a little under the 64 KiB at which Gherkin's parser panics.
const longestLine = 60 << 10

var errLongLine = fmt.Errorf("a line is longer than the limit of %d KiB", longestLine>>10)

func tooLong(line string) bool { return len(line) > longestLine }

var parserComplaint = regexp.MustCompile(`\((\d+):\d+\): (.*)`)

// Parse reads one feature, and checks that every step and tag in it means something.
func Parse(file string, data []byte) ([]Scenario, error) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	lines := strings.Split(string(data), "\n")
	if i := slices.IndexFunc(lines, tooLong); i >= 0 {
		return nil, fmt.Errorf("%s:%d: %w", file, i+1, errLongLine)
	}
	newID := (&messages.Incrementing{}).NewId
	document, err := gherkin.ParseGherkinDocument(bytes.NewReader(data), newID)
	if err != nil {
		if parts := parserComplaint.FindStringSubmatch(err.Error()); parts != nil {
			return nil, fmt.Errorf("%s:%s: not valid Gherkin: %s", file, parts[1], parts[2])
		}
		return nil, fmt.Errorf("%s: not valid Gherkin: %w", file, err)
	}
	if document.Feature == nil {
		return nil, fmt.Errorf("%s:1: there is no Feature in this file", file)
	}
	index := newIndex(document.Feature)
	if lost := index.lostStep(); lost != "" {
		number := 1 + slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == lost })
		return nil, fmt.Errorf("%s:%d: this step would be taken for a description, and not run: a keyword here or above is misspelt", file, number)
	}
	var scenarios []Scenario
	for _, pickle := range gherkin.Pickles(*document, file, newID) {
		scenario, err := index.scenario(pickle)
		if err != nil {
			return nil, err
		}
		scenario.Feature = cmp.Or(document.Feature.Name, file)
		if slices.ContainsFunc(strings.Split(scenario.Gherkin(), "\n"), tooLong) {
			return nil, fmt.Errorf("%s:%d: with its values filled in, %w", file, scenario.Line, errLongLine)
		}
		scenarios = append(scenarios, scenario)
	}
	for _, source := range index.scenarios {
		if !slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.heading == int(source.Location.Line) }) {
			return nil, fmt.Errorf("%s:%d: this outline has no examples, so it would check nothing", file, source.Location.Line)
		}
	}
	return scenarios, nil
}

// An index finds the source of what a pickle refers to by ID.
type index struct {
	scenarios map[string]*messages.Scenario
	steps     map[string]*messages.Step
	rows      map[string]*messages.TableRow
	// descriptions are the free text below each heading.
	descriptions []string
}

func newIndex(feature *messages.Feature) *index {
	x := &index{map[string]*messages.Scenario{}, map[string]*messages.Step{}, map[string]*messages.TableRow{}, []string{feature.Description}}
	for _, child := range feature.Children {
		x.add(child.Background, child.Scenario)
		if child.Rule != nil {
			x.descriptions = append(x.descriptions, child.Rule.Description)
			for _, inner := range child.Rule.Children {
				x.add(inner.Background, inner.Scenario)
			}
		}
	}
	return x
}

func (x *index) add(background *messages.Background, scenario *messages.Scenario) {
	var own []*messages.Step
	if background != nil {
		own, x.descriptions = background.Steps, append(x.descriptions, background.Description)
	}
	if scenario != nil {
		x.scenarios[scenario.Id], own, x.descriptions = scenario, scenario.Steps, append(x.descriptions, scenario.Description)
		for _, examples := range scenario.Examples {
			for _, row := range examples.TableBody {
				x.rows[row.Id] = row
			}
		}
	}
	for _, step := range own {
		x.steps[step.Id] = step
	}
}

func likeAKeyword(word string) bool {
	return slices.ContainsFunc([]string{"given", "when", "then", "and", "but", "*"}, func(keyword string) bool {
		return levenshtein.ComputeDistance(strings.ToLower(word), keyword) <= len(keyword)/2
	})
}

// lostStep returns a line of a description that looks meant as a step.
func (x *index) lostStep() string {
	for line := range strings.Lines(strings.Join(x.descriptions, "\n")) {
		line = strings.TrimSpace(line)
		word, text, _ := strings.Cut(line, " ")
		if likeAKeyword(word) && slices.ContainsFunc(steps.Patterns(), func(step *regexp.Regexp) bool { return step.MatchString(text) }) {
			return line
		}
	}
	return ""
}

// setsUp reports whether a step is a Given. Gherkin gives no type to a *, or to an And that follows the background, so
// such a step is what the previous one was.
func setsUp(step *messages.PickleStep, previous bool) bool {
	return step.Type == messages.PickleStepType_CONTEXT || step.Type == messages.PickleStepType_UNKNOWN && previous
}

func (x *index) scenario(pickle *messages.Pickle) (Scenario, error) {
	source := x.scenarios[pickle.AstNodeIds[0]]
	s := Scenario{Name: pickle.Name, File: pickle.Uri, Line: int(source.Location.Line), heading: int(source.Location.Line)}
	if row := x.rows[pickle.AstNodeIds[len(pickle.AstNodeIds)-1]]; row != nil {
		if s.Line = int(row.Location.Line); pickle.Name == source.Name {
			var values []string
			for _, cell := range row.Cells {
				values = append(values, cell.Value)
			}
			s.Name += " (" + strings.Join(values, ", ") + ")"
		}
	}
	for _, tag := range pickle.Tags {
		s.Tags = append(s.Tags, tag.Name)
	}
	problem := checkTags(s.Tags)
	if len(pickle.Steps) == 0 {
		problem = errors.New("this scenario has no steps, so it would check nothing")
	}
	if problem != nil {
		return s, &manifest.Error{File: s.File, Line: s.heading, Message: problem.Error()}
	}
	setUp := true
	for _, pickled := range pickle.Steps {
		setUp = setsUp(pickled, setUp)
		written := x.steps[pickled.AstNodeIds[0]]
		call, docString, err := match(pickled)
		if err != nil {
			return s, &manifest.Error{File: s.File, Line: int(written.Location.Line), Message: err.Error()}
		}
		s.Steps = append(s.Steps, Step{
			reports.Step{Keyword: strings.TrimSpace(written.Keyword), Text: pickled.Text, DocString: docString, Line: int(written.Location.Line), Outcome: reports.Skipped},
			call, setUp,
		})
	}
	return s, nil
}

func match(step *messages.PickleStep) (call steps.Call, docString string, err error) {
	switch {
	case step.Argument == nil:
		call, err = steps.Match(step.Text, nil)
	case step.Argument.DocString == nil:
		err = errors.New("no step takes a table: use YAML in a doc string")
	default:
		docString = step.Argument.DocString.Content
		call, err = steps.Match(step.Text, &docString)
	}
	return call, docString, err
}
