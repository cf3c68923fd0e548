package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/blang/semver/v4"

	"github.com/odhsim/odhsim/internal/reports"
)

const formatVersion = 1

// A record is what is kept of a run on a real program. It has no message, log or path, which would tell of the machine.
type record struct {
	Version int `json:"version"`
	// Project is odh, kmm or olm. A module counts as odh.
	Project string `json:"project"`
	Release string `json:"release"`
	Program string `json:"program"`
	Scope   string `json:"scope"`
	// Runs are those that were joined, oldest first.
	Runs []part `json:"runs"`
	// Defects are the known defects that showed.
	Defects []string `json:"defects,omitempty"`
	// Cases holds the latest outcome of each case, by its ID, or by its title if it has none.
	Cases map[string]reports.Outcome `json:"cases"`
	// WithStandIns names the cases that came to a verdict while a stand-in answered.
	WithStandIns []string `json:"withStandIns,omitempty"`
	// Outdated holds the scenarios that have since been changed, and no longer apply to this program. They are not in Cases.
	Outdated map[string]reports.Outcome `json:"outdated,omitempty"`

	file string
}

// A part is one of the runs in a record.
type part struct {
	Command    string `json:"command"`
	Date       string `json:"date"`
	Seconds    int    `json:"seconds"`
	Odhsim     string `json:"odhsim"`
	Kubernetes string `json:"kubernetes"`
}

// A description is what a result does not say about itself.
type description struct {
	program  string
	scope    string
	release  string
	outdated []string
}

// newRecord joins results of one target. Where several have a case, the one that was started last counts.
func newRecord(about description, results []*reports.Result) (*record, error) {
	results = slices.Clone(results)
	slices.SortStableFunc(results, func(a, b *reports.Result) int { return a.Started.Compare(b.Started) })
	target := results[0].Subject
	made := &record{
		Version: formatVersion,
		Project: "odh",
		Release: cmp.Or(about.release, target.Release),
		Program: about.program,
		Scope:   about.scope,
	}
	if len(target.Implements) > 0 {
		made.Project = target.Implements[0]
	}
	latest := map[string]reports.Case{}
	for _, result := range results {
		err := checkIsEvidence(result, target)
		if err != nil {
			return nil, err
		}
		made.Runs = append(made.Runs, part{
			Command:    result.Command,
			Date:       result.Started.UTC().Format(time.DateOnly),
			Seconds:    int(result.Seconds),
			Odhsim:     result.Odhsim,
			Kubernetes: result.Subject.Kubernetes,
		})
		for _, c := range result.Cases {
			latest[cmp.Or(c.ID, c.Title())] = c
		}
	}
	made.Outdated = map[string]reports.Outcome{}
	for _, id := range about.outdated {
		c, found := latest[id]
		if !found {
			return nil, fmt.Errorf("no result has the case %q", id)
		}
		made.Outdated[id] = c.Outcome
		delete(latest, id)
	}
	made.setCases(latest)
	return made, made.validate()
}

func checkIsEvidence(result *reports.Result, target reports.Subject) error {
	switch {
	case result.Subject.Kind == "reference":
		return fmt.Errorf("%s is no real program", result.Subject)
	case result.Incomplete != "":
		return fmt.Errorf("a run on %s is incomplete: %s", result.Subject, result.Incomplete)
	case result.Subject.String() != target.String() || result.Subject.Flavour != target.Flavour:
		return fmt.Errorf("the results are of two targets: %s (%s) and %s (%s)",
			target, target.Flavour, result.Subject, result.Subject.Flavour)
	}
	return nil
}

func (r *record) setCases(cases map[string]reports.Case) {
	r.Cases = map[string]reports.Outcome{}
	for _, id := range slices.Sorted(maps.Keys(cases)) {
		c := cases[id]
		r.Cases[id] = c.Outcome
		if c.Outcome == reports.Known {
			r.Defects = append(r.Defects, c.Defects...)
		}
		if c.Outcome != reports.Skipped && len(c.StandIns) > 0 {
			r.WithStandIns = append(r.WithStandIns, id)
		}
	}
	slices.SortFunc(r.Defects, compareDefects)
	r.Defects = slices.Compact(r.Defects)
}

// compareDefects puts BUG-2 before BUG-10, and all that start with one letter together.
func compareDefects(a, b string) int {
	return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func (r *record) validate() error {
	if r.Version != formatVersion {
		return fmt.Errorf("the format's version is %d, and only %d can be read", r.Version, formatVersion)
	}
	if !slices.Contains(projects, r.Project) {
		return fmt.Errorf("the project %q is none of %v", r.Project, projects)
	}
	_, err := semver.ParseTolerant(r.Release)
	if err != nil {
		return fmt.Errorf("the release %q is no version: %w", r.Release, err)
	}
	for id, outcome := range r.Cases {
		if !slices.Contains(reports.Outcomes, outcome) {
			return fmt.Errorf("%s has the unknown outcome %q", id, outcome)
		}
	}
	return nil
}

func (r *record) count(outcome reports.Outcome) int {
	count := 0
	for _, found := range r.Cases {
		if found == outcome {
			count++
		}
	}
	return count
}

// loadRecords reads every file of a folder, in the order of their names.
func loadRecords(dir string) ([]*record, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var records []*record
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		loaded := &record{file: entry.Name()}
		err = json.Unmarshal(data, loaded)
		if err == nil {
			err = loaded.validate()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		records = append(records, loaded)
	}
	return records, nil
}
