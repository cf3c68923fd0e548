// Package suite reads Gherkin features and runs them on a cluster.
package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/odhsim/odhsim/features"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
)

// BuiltIn starts the path of a feature that is part of odhsim.
const BuiltIn = "builtin:"

// A Scenario is ready to run: an outline's row is one of its own, and its background's steps come first.
type Scenario struct {
	// ID is that of its @id tag, followed for a row of an outline by a dot and the row's number. It is empty without that tag.
	ID            string
	Feature, Name string
	File          string
	// Line is that of the scenario, or of its row.
	Line   int
	Tags   []string
	Traits Traits
	Steps  []Step

	// headingLine is that of the scenario, even for a row.
	headingLine int
}

// A Step is a line of a scenario, matched to the vocabulary.
type Step struct {
	reports.Step
	call steps.Call
	// setUp is true of a Given, whose failure says nothing about the behaviour in question.
	setUp bool
}

// Title is what people call a scenario.
func (s Scenario) Title() string { return s.Feature + ": " + s.Name }

func (s Scenario) newCase() reports.Case {
	return reports.Case{ID: s.ID, Suite: s.Feature, Name: s.Name, File: s.File, Line: s.Line, Tags: s.Tags}
}

var lineSuffix = regexp.MustCompile(`^(.+):(\d+)$`)

// Load reads features from files and folders, each optionally followed by :LINE. With no path it reads the built-in suite.
// Its error lists the mistakes of every file.
func Load(paths ...string) ([]Scenario, error) {
	if len(paths) == 0 {
		paths = []string{BuiltIn}
	}
	var found []Scenario
	var mistakes error
	for _, path := range paths {
		scenarios, err := loadPath(path)
		found = append(found, scenarios...)
		mistakes = errors.Join(mistakes, err)
	}
	if errors.Is(mistakes, steps.ErrUndefined) {
		return nil, fmt.Errorf("%w\nodhsim steps lists every step", mistakes)
	}
	if mistakes != nil {
		return nil, mistakes
	}
	return distinct(found), nil
}

// distinct leaves out the scenarios that were named twice, and gives the others titles and IDs of their own.
func distinct(found []Scenario) []Scenario {
	var all []Scenario
	seenPlaces := map[string]bool{}
	namesakes := map[string]int{}
	takenIDs := map[string]bool{}
	for _, scenario := range found {
		place := fmt.Sprint(scenario.File, ":", scenario.Line)
		if seenPlaces[place] {
			continue
		}
		seenPlaces[place] = true
		namesakes[scenario.Title()]++
		count := namesakes[scenario.Title()]
		if count > 1 {
			scenario.Name += fmt.Sprintf(" #%d", count)
		}
		// A copy of a scenario, with its tags, goes by its title.
		if takenIDs[scenario.ID] {
			scenario.ID = ""
		}
		takenIDs[scenario.ID] = true
		all = append(all, scenario)
	}
	return all
}

func loadPath(given string) ([]Scenario, error) {
	path := given
	line := 0
	parts := lineSuffix.FindStringSubmatch(given)
	if parts != nil {
		path = parts[1]
		line, _ = strconv.Atoi(parts[2])
	}
	files, read, err := listFeatures(path)
	if err != nil {
		return nil, err
	}
	var found []Scenario
	var mistakes []error
	for _, file := range files {
		data, err := read(file)
		if err != nil {
			return nil, err
		}
		scenarios, err := Parse(file, data)
		if err != nil {
			mistakes = append(mistakes, err)
		}
		for _, scenario := range scenarios {
			if line == 0 || scenario.hasLine(line) {
				found = append(found, scenario)
			}
		}
	}
	if len(found) == 0 && len(mistakes) == 0 {
		return nil, fmt.Errorf("%s: there is no scenario here", given)
	}
	return found, errors.Join(mistakes...)
}

// hasLine reports whether a line is the scenario's heading, its row, or part of one of its steps.
func (s Scenario) hasLine(line int) bool {
	isOnLine := func(step Step) bool {
		last := step.Line
		if step.DocString != "" {
			const delimiters = 2
			last += strings.Count(step.DocString, "\n") + 1 + delimiters
		}
		return step.Line <= line && line <= last
	}
	return line == s.Line || line == s.headingLine || slices.ContainsFunc(s.Steps, isOnLine)
}

func listFeatures(path string) (files []string, read func(string) ([]byte, error), err error) {
	if !strings.HasPrefix(path, BuiltIn) {
		files, err = manifest.Files(path, ".feature")
		return files, manifest.ReadFile, err
	}
	all, err := fs.Glob(features.Files, "*/*.feature")
	folder := strings.TrimSuffix(path, "/") + "/"
	for _, name := range all {
		file := BuiltIn + name
		if path == BuiltIn || file == path || strings.HasPrefix(file, folder) {
			files = append(files, file)
		}
	}
	return files, readBuiltIn, err
}

func readBuiltIn(file string) ([]byte, error) {
	return features.Files.ReadFile(strings.TrimPrefix(file, BuiltIn))
}
