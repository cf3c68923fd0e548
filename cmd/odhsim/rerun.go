package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

// rerun runs what failed in the output folder's result, and what an early end left unfinished.
func (f *runFlags) rerun(j *job, paths []string) error {
	earlier, err := reports.Load(j.dir)
	if err != nil {
		return fmt.Errorf("--rerun-failed needs an earlier result: %w", err)
	}
	if earlier.Command != j.cmd.Name() {
		return fmt.Errorf("%s holds the result of odhsim %s, and --rerun-failed needs that of odhsim run", j.dir, earlier.Command)
	}
	failed, err := failedIn(earlier, paths)
	if err != nil {
		return err
	}
	if len(failed) == 0 {
		if earlier.Failing() || earlier.Incomplete != "" {
			return fmt.Errorf("the result in %s is no pass, but no scenario failed in it: run it all again", j.dir)
		}
		j.tell("Nothing failed in " + j.dir + ", so there is nothing to rerun.")
		return nil
	}
	chosen, err := suite.Filter(failed, f.tags)
	if err != nil {
		return err
	}
	changed, err := j.flags.restore(earlier)
	if err != nil {
		return err
	}
	if settings := j.flags.repeat(); settings != "" {
		j.tell("Rerunning with " + settings)
	}
	j.shard.Shard = earlier.Shard
	earlier.Cases = withRerun(earlier.Cases, nil, changed)
	j.earlier = earlier
	return f.run(j, chosen, func() {
		// A target file can change while its path stays the same.
		otherTarget := len(earlier.Subject.DifferencesFrom(j.result.Subject)) > 0
		j.result.Cases = withRerun(earlier.Cases, j.result.Cases, otherTarget)
	})
}

// given returns the value of each flag that was set.
func (f *clusterFlags) given() map[string]string {
	values := map[string]string{}
	f.set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		values[flag.Name] = flag.Value.String()
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values[flag.Name] = strings.Join(list.GetSlice(), ",")
		}
	})
	return values
}

// restore sets the flags of an earlier run, apart from those that were given anew. It reports whether these change the target.
func (f *clusterFlags) restore(earlier *reports.Result) (changed bool, err error) {
	given := f.given()
	if earlier.Settings == nil && len(given) == 0 {
		for _, c := range earlier.Cases {
			if _, flags, found := strings.Cut(c.Rerun, " --"); found {
				return false, fmt.Errorf("the earlier result does not record its settings, so give them again: --%s", flags)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(earlier.Settings)) {
		if _, replaced := given[name]; replaced {
			continue
		}
		if err := f.set.Set(name, earlier.Settings[name]); err != nil {
			return false, fmt.Errorf("restoring the earlier run's --%s: %w", name, err)
		}
	}
	for name, value := range given {
		changed = changed || earlier.Settings != nil && name != "timeout" && value != earlier.Settings[name]
	}
	return changed, nil
}

// failedIn goes by name, since lines move while a failure is being fixed.
func failedIn(earlier *reports.Result, paths []string) ([]suite.Scenario, error) {
	var failed []suite.Scenario
	loaded := map[string][]suite.Scenario{}
	for _, c := range earlier.Cases {
		if !c.Wrong() && !c.Unfinished || c.Suite == suite.ExpectedDefectsSuite {
			continue
		}
		if c.Suite == crdcheck.Suite {
			if !slices.ContainsFunc(failed, isComparison) {
				failed = append(failed, crdComparison)
			}
			continue
		}
		if loaded[c.File] == nil {
			all, err := suite.Load(append(slices.Clip(paths), c.File)...)
			if err != nil {
				return nil, err
			}
			loaded[c.File] = all
		}
		scenario, found := scenarioOf(c, loaded[c.File])
		if !found {
			return nil, fmt.Errorf("%s no longer has the scenario %q", c.File, c.Name)
		}
		failed = append(failed, scenario)
	}
	return failed, nil
}

// namesakeNumber is what a scenario's name gets when another file has used that name before.
var namesakeNumber = regexp.MustCompile(` #\d+$`)

func scenarioOf(c reports.Case, candidates []suite.Scenario) (suite.Scenario, bool) {
	for _, id := range []string{c.ID(), namesakeNumber.ReplaceAllString(c.ID(), "")} {
		for _, scenario := range candidates {
			if scenario.ID() == id {
				scenario.Name = c.Name
				return scenario, true
			}
		}
	}
	return suite.Scenario{}, false
}

// withRerun returns the earlier cases, with the new verdict on each that was run again. What held for another target is not kept.
func withRerun(earlier, rerun []reports.Case, otherTarget bool) []reports.Case {
	var cases []reports.Case
	for _, c := range earlier {
		i := slices.IndexFunc(rerun, func(again reports.Case) bool { return again.ID() == c.ID() })
		switch {
		case c.Suite == suite.ExpectedDefectsSuite:
			// These are worked out again from all the others.
			continue
		case i >= 0 && !rerun[i].Unfinished:
			c = rerun[i]
		case otherTarget && (c.Outcome == reports.Passed || c.Outcome == reports.Known):
			c = reports.Case{Suite: c.Suite, Name: c.Name, File: c.File, Line: c.Line, Tags: c.Tags, Outcome: reports.Skipped, Unfinished: true}
			c.Message = "it was run only with other settings"
		default:
			c.Kept = true
		}
		cases = append(cases, c)
	}
	return cases
}
