// Package scenarios reads Gherkin features and runs them on a cluster.
package scenarios

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/odhsim/odhsim/features"
	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios/steps"
	"github.com/odhsim/odhsim/sim/manifest"
)

// BuiltIn starts the path of a feature that is part of odhsim.
const BuiltIn = "builtin:"

// A Scenario is ready to run: an outline's row is one of its own, and its background's steps come first.
type Scenario struct {
	Feature, Name string
	File          string
	// Line is that of the scenario, or of its row; heading is that of the scenario in either case.
	Line, heading int
	Tags          []string
	Steps         []Step
}

// A Step is a line of a scenario, matched to the vocabulary.
type Step struct {
	reports.Step
	call steps.Call
	// setUp is true of a Given, whose failure says nothing about the behaviour in question.
	setUp bool
}

// ID identifies a scenario from run to run.
func (s Scenario) ID() string { return s.Feature + ": " + s.Name }

var lineSuffix = regexp.MustCompile(`^(.+):(\d+)$`)

// Load reads features from files and folders, each optionally followed by :LINE. With no path it reads the built-in suite.
func Load(paths ...string) ([]Scenario, error) {
	if len(paths) == 0 {
		paths = []string{BuiltIn}
	}
	var all []Scenario
	places, ids := map[string]bool{}, map[string]int{}
	for _, path := range paths {
		found, err := loadPath(path)
		if err != nil {
			return nil, err
		}
		for _, scenario := range found {
			if place := fmt.Sprint(scenario.File, ":", scenario.Line); !places[place] {
				if places[place], ids[scenario.ID()] = true, ids[scenario.ID()]+1; ids[scenario.ID()] > 1 {
					scenario.Name += fmt.Sprintf(" #%d", ids[scenario.ID()])
				}
				all = append(all, scenario)
			}
		}
	}
	return all, nil
}

func loadPath(given string) ([]Scenario, error) {
	path, line := given, 0
	if parts := lineSuffix.FindStringSubmatch(given); parts != nil {
		path = parts[1]
		line, _ = strconv.Atoi(parts[2])
	}
	files, read, err := listFeatures(path)
	if err != nil {
		return nil, err
	}
	var found []Scenario
	for _, file := range files {
		data, err := read(file)
		if err != nil {
			return nil, err
		}
		scenarios, err := Parse(file, data)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(scenarios, func(s Scenario) bool { return line != 0 && s.Line != line && s.heading != line })...)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: there is no scenario here", given)
	}
	return found, nil
}

func listFeatures(path string) (files []string, read func(string) ([]byte, error), err error) {
	if !strings.HasPrefix(path, BuiltIn) {
		files, err = manifest.Files(path, ".feature")
		return files, manifest.ReadFile, err
	}
	all, err := fs.Glob(features.Files, "*/*.feature")
	for _, file := range all {
		if file = BuiltIn + file; path == BuiltIn || file == path || strings.HasPrefix(file, strings.TrimSuffix(path, "/")+"/") {
			files = append(files, file)
		}
	}
	return files, func(file string) ([]byte, error) { return features.Files.ReadFile(strings.TrimPrefix(file, BuiltIn)) }, err
}

var parserComplaint = regexp.MustCompile(`\((\d+):\d+\): (.*)`)

// Parse reads one feature, and checks that every step and tag in it means something.
func Parse(file string, data []byte) ([]Scenario, error) {
	newID := (&messages.Incrementing{}).NewId
	document, err := gherkin.ParseGherkinDocument(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)), newID)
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
	var scenarios []Scenario
	for _, pickle := range gherkin.Pickles(*document, file, newID) {
		scenario, err := index.scenario(pickle)
		if err != nil {
			return nil, err
		}
		scenario.Feature = cmp.Or(document.Feature.Name, file)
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
}

func newIndex(feature *messages.Feature) index {
	x := index{map[string]*messages.Scenario{}, map[string]*messages.Step{}, map[string]*messages.TableRow{}}
	for _, child := range feature.Children {
		x.add(child.Background, child.Scenario)
		if child.Rule != nil {
			for _, inner := range child.Rule.Children {
				x.add(inner.Background, inner.Scenario)
			}
		}
	}
	return x
}

func (x index) add(background *messages.Background, scenario *messages.Scenario) {
	var own []*messages.Step
	if background != nil {
		own = background.Steps
	}
	if scenario != nil {
		x.scenarios[scenario.Id], own = scenario, scenario.Steps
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

func (x index) scenario(pickle *messages.Pickle) (Scenario, error) {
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
	for _, pickled := range pickle.Steps {
		written := x.steps[pickled.AstNodeIds[0]]
		call, docString, err := match(pickled)
		if err != nil {
			return s, &manifest.Error{File: s.File, Line: int(written.Location.Line), Message: err.Error()}
		}
		s.Steps = append(s.Steps, Step{
			reports.Step{Keyword: strings.TrimSpace(written.Keyword), Text: pickled.Text, DocString: docString, Line: int(written.Location.Line), Outcome: reports.Skipped},
			call, pickled.Type == messages.PickleStepType_CONTEXT,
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
