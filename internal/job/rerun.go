package job

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

// rerun runs what failed in the output folder's result, and what an early end left unfinished.
func (j *Job) rerun(ctx context.Context, options RunOptions) error {
	earlier, err := reports.Load(j.Out)
	if err != nil {
		return fmt.Errorf("--rerun-failed needs an earlier result: %w", err)
	}
	if earlier.Command != j.Command {
		return fmt.Errorf("%s holds the result of odhsim %s, and --rerun-failed needs that of odhsim run", j.Out, earlier.Command)
	}
	failed, err := failedIn(earlier, options.Paths)
	if err != nil {
		return err
	}
	if len(failed) == 0 {
		if earlier.Failing() || earlier.Incomplete != "" {
			return fmt.Errorf("the result in %s is no pass, but no scenario failed in it: run it all again", j.Out)
		}
		j.tell("Nothing failed in " + j.Out + ", so there is nothing to rerun.")
		return nil
	}
	chosen, err := suite.Filter(failed, options.Tags)
	if err != nil {
		return err
	}
	changed, err := j.Settings.restore(earlier)
	if err != nil {
		return err
	}
	if settings := j.Settings.asWords(); settings != "" {
		j.tell("Rerunning with " + settings)
	}
	j.Shard.part = earlier.Shard
	earlier.Cases = withRerun(earlier.Cases, nil, changed)
	j.earlier = earlier
	return j.runChecks(ctx, chosen, options)
}

// addEarlierCases makes the result of a rerun whole again.
func (j *Job) addEarlierCases() {
	if j.earlier == nil {
		return
	}
	// A target file can change while its path stays the same.
	otherTarget := len(j.earlier.Subject.DifferencesFrom(j.result.Subject)) > 0
	j.result.Cases = withRerun(j.earlier.Cases, j.result.Cases, otherTarget)
}

// failedIn does not go by lines, since they move while a failure is being fixed.
func failedIn(earlier *reports.Result, paths []string) ([]suite.Check, error) {
	var failed []suite.Check
	loaded := map[string][]suite.Scenario{}
	comparesCRDs := false
	for _, c := range earlier.Cases {
		if !c.Wrong() && !c.Unfinished || c.Suite == suite.ExpectedDefectsSuite {
			continue
		}
		if c.Suite == crdcheck.Suite {
			comparesCRDs = true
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
		failed = append(failed, suite.Check{Scenario: scenario})
	}
	if comparesCRDs {
		failed = slices.Insert(failed, 0, suite.CRDCheck)
	}
	return failed, nil
}

// namesakeNumber is what a scenario's name gets when another file has used that name before.
var namesakeNumber = regexp.MustCompile(` #\d+$`)

func scenarioOf(c reports.Case, candidates []suite.Scenario) (suite.Scenario, bool) {
	unnumbered := c
	unnumbered.Name = namesakeNumber.ReplaceAllString(c.Name, "")
	for _, wanted := range []reports.Case{c, unnumbered} {
		for _, scenario := range candidates {
			if wanted.Is(reports.Case{ID: scenario.ID, Suite: scenario.Feature, Name: scenario.Name}) {
				scenario.ID = c.ID
				scenario.Name = c.Name
				return scenario, true
			}
		}
	}
	return suite.Scenario{}, false
}

// withRerun returns the earlier cases, with the new verdict on each that was run again. What held for another target is not kept.
func withRerun(earlier, rerun []reports.Case, otherTarget bool) []reports.Case {
	rerun = slices.DeleteFunc(slices.Clone(rerun), func(c reports.Case) bool { return c.Unfinished })
	comparedCRDs := slices.ContainsFunc(rerun, func(c reports.Case) bool { return c.Suite == crdcheck.Suite })
	var cases []reports.Case
	for _, c := range earlier {
		i := slices.IndexFunc(rerun, c.Is)
		switch {
		case i >= 0:
			c = rerun[i]
			rerun = slices.Delete(rerun, i, i+1)
		case c.Suite == suite.ExpectedDefectsSuite, c.Suite == crdcheck.Suite && comparedCRDs:
			// The first are worked out again from all the others, and the second stood for a comparison that has now been made.
			continue
		case otherTarget && (c.Outcome == reports.Passed || c.Outcome == reports.Known):
			c = reports.Case{ID: c.ID, Suite: c.Suite, Name: c.Name, File: c.File, Line: c.Line, Tags: c.Tags}
			c.Outcome = reports.Skipped
			c.Unfinished = true
			c.Message = "it was run only with other settings"
		default:
			c.Kept = true
		}
		cases = append(cases, c)
	}
	return append(cases, rerun...)
}
