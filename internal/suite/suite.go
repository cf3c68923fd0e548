// Package suite reads Gherkin features and runs them on a cluster.
package suite

import (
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
