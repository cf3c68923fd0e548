package suite

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/steps"
)

const outline = `@a
Feature: F
  Needs a platform
  Background:
    Given a platform
  @b
  Scenario Outline: O
    When I apply:
      """
      text: '<x> \"\"\"'
      """
    Examples:
      | x |
      | 1 |
    @c
    Examples:
      | x |
      | 2 |
`

func names(t *testing.T, all []Scenario, err error) string {
	t.Helper()
	if err != nil {
		return err.Error()
	}
	var found []string
	for _, s := range all {
		found = append(found, s.Name)
	}
	return strings.Join(found, ",")
}

func TestEachExampleIsItsOwnStep(t *testing.T) {
	for _, group := range steps.Vocabulary() {
		for _, step := range group.Steps {
			if call, err := steps.Match(step.Example, nil); err != nil || call.Phrase != step.Phrase {
				t.Errorf("%s: matched %q, %v", step.Example, call.Phrase, err)
			}
		}
	}
}

func TestRowsAreNamedByTheirValuesHoweverTheFileIsSaved(t *testing.T) {
	for _, text := range []string{outline, "\ufeff" + strings.ReplaceAll(outline, "\n", "\r\n")} {
		all, err := Parse("f", []byte(text))
		if got := names(t, all, err); got != "O (1),O (2)" || all[1].Line != 18 || len(all[1].Steps) != 2 {
			t.Errorf("got %s: %+v", got, all)
		}
	}
}

func TestARowHasItsOutlinesIDAndItsNumber(t *testing.T) {
	all, err := Parse("f", []byte(strings.Replace(outline, "@b", "@id:o", 1)))
	if err != nil || all[0].ID != "o.1" || all[1].ID != "o.2" {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestEveryBuiltInScenarioHasAnIDAndATitleOfItsOwn(t *testing.T) {
	all, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	for _, scenario := range all {
		// Load takes away an ID that is taken, and numbers a title that is.
		if scenario.ID == "" || strings.Contains(scenario.Name, " #") {
			t.Errorf("%s:%d lacks an @id tag, or repeats the ID or the title of another scenario", scenario.File, scenario.Line)
		}
	}
}

func TestAStepWithNoTypeOfItsOwnIsStillSetUp(t *testing.T) {
	const feature = "Feature: F\nBackground:\nGiven a platform\nScenario: S\nAnd a platform\nThen it is admitted\n* it is admitted"
	all, err := Parse("f", []byte(feature))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []bool{true, true, false, false} {
		if all[0].Steps[i].setUp != want {
			t.Errorf("step %d: set-up is not %v", i, want)
		}
	}
}

func TestTagsRuleOutFlavoursAndReleases(t *testing.T) {
	for tags, want := range map[string]string{
		"@flavour:odh @since:3.4.0-ea.1 @before:3.4.0": "",
		"@flavour:rhoai":     "it is for flavour rhoai",
		"@since:3.4.0":       "it is for releases since 3.4.0",
		"@before:3.4.0-ea.1": "it is for releases before 3.4.0-ea.1",
	} {
		traits, err := ParseTraits(strings.Fields(tags))
		if got := traits.RuledOut("odh", release.Baseline(), "3.4.0-ea.1"); err != nil || got != want {
			t.Errorf("%s: got %q, %v", tags, got, err)
		}
	}
}

func TestAPathPicksAFolderAFileOrALine(t *testing.T) {
	g := NewWithT(t)
	file := filepath.Join(t.TempDir(), "a.feature")
	g.Expect(os.WriteFile(file, []byte(outline+"  Scenario: P\n    Then it is admitted\n"), 0o600)).To(Succeed())
	picks := map[string]string{
		filepath.Dir(file): "O (1),O (2),P",
		file + ":5":        "O (1),O (2),P",
		file + ":7":        "O (1),O (2)",
		file + ":8":        "O (1),O (2)",
		file + ":11":       "O (1),O (2)",
		file + ":18":       "O (2)",
		file + ":20":       "P",
	}
	for path, want := range picks {
		all, err := Load(path, path)
		g.Expect(names(t, all, err)).To(Equal(want), path)
	}
	g.Expect(Load(file + ":3")).Error().To(MatchError(ContainSubstring("there is no scenario here")))
	g.Expect(Select(nil, "@crds")).To(ConsistOf(HaveField("ComparesCRDs", true)))
}

func TestEveryMistakeIsReportedOnce(t *testing.T) {
	g := NewWithT(t)
	folder := t.TempDir()
	files := map[string]string{
		"a.feature": "Feature: F\nBackground:\nGiven pigs fly\nScenario: S\nThen cows fly\nScenario: T\nWhen I apply the file \"x\"",
		"b.feature": "Feature: F\nScenario Outline: S\nThen <x> fly\nExamples:\n| x |\n| bats |\n| bees |",
	}
	for name, text := range files {
		g.Expect(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)).To(Succeed())
	}
	_, err := Load(folder)
	g.Expect(err).To(HaveOccurred())
	places := regexp.MustCompile(`\w\.feature:\d+`).FindAllString(err.Error(), -1)
	g.Expect(places).To(Equal([]string{"a.feature:3", "a.feature:5", "a.feature:7", "b.feature:3"}))
}

func TestABadFeatureNamesItsLine(t *testing.T) {
	const start = "Feature: F\nScenario: S\n"
	for text, want := range map[string]string{
		start + "Given a plateau\n":                                               `f:3: undefined step "a plateau"`,
		start + "Given a platform\nnonsense\n":                                    "f:4: not valid Gherkin",
		start + "given a platform\nThen it is admitted":                           "f:3: this step would be taken for a description",
		"Feature: F\nScenaro: S\nGiven a platform\nScenario: T\nGiven a platform": "f:3: this step would be taken for a description",
		start + "When I apply " + strings.Repeat("a", 1<<16):                      "f:3: a line is longer than the limit",
		start + "When I apply:\n":                                                 "f:3: a step has a doc string if",
		start + "When I apply {a: [}\n":                                           "f:3: its YAML",
		start + "Given a platform\n| a |\n":                                       "f:3: no step takes a table",
		start:                                                                     "f:2: this scenario has no steps",
		"# nothing\n":                                                             "f:1: there is no Feature",
		"@defect:BUG-0\n" + start + "Given a platform":                            `f:3: unknown defect "BUG-0"`,
		"Feature: F\nScenario Outline: S\nGiven a platform\nExamples:\n| a |\n":   "f:2: this outline has no examples",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilters(t *testing.T) {
	all, _ := Parse("f", []byte(outline))
	for expression, want := range map[string]string{
		"@c":                   "O (2)",
		"b and not (@c or @d)": "O (1)",
		"@c,@d && ~@e":         "O (2)",
		"@c,@a && ~@c":         "O (1)",
		"@defect:BUG-1":        `the filter "@defect:BUG-1" matches no scenario`,
		"@a @b":                `the filter "@a @b" is not an expression`,
	} {
		checks, err := Filter(ChecksOf(all), expression)
		var kept []Scenario
		for _, check := range checks {
			kept = append(kept, check.Scenario)
		}
		if got := names(t, kept, err); got != want && (err == nil || !strings.HasPrefix(got, want)) {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestADefectHasVanishedOnlyIfAllItsScenariosPass(t *testing.T) {
	scenario := func(id string, outcome reports.Outcome) reports.Case {
		return reports.Case{Tags: []string{DefectTag + id}, Outcome: outcome}
	}
	vanished := vanishedDefects([]reports.Case{
		scenario("gone", reports.Passed), scenario("gone", reports.Skipped),
		scenario("partly", reports.Passed), scenario("partly", reports.Known), scenario("unseen", reports.Skipped),
	}, []string{"gone", "partly", "unseen"})
	if len(vanished) != 1 || vanished[0].Name != "gone still shows" || !vanished[0].Wrong() {
		t.Errorf("got %+v", vanished)
	}
}

func FuzzFeature(f *testing.F) {
	f.Add(outline, "@a and not @c")
	f.Add("Feature: F\nScenario: S\nThen field \"a[b]\" of the v1 Pod labelled \"a\" in \"b\" still equals {a: $(b)}", "a,b")
	f.Fuzz(func(t *testing.T, text, filter string) {
		all, err := Parse("f", []byte(text))
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		if kept, _ := Filter(ChecksOf(all), filter); len(kept) > len(all) {
			t.Error("a filter added scenarios")
		}
	})
}

func FuzzStep(f *testing.F) {
	for _, group := range steps.Vocabulary() {
		for _, step := range group.Steps {
			f.Add(step.Example)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := steps.Match(text, nil); err != nil && strings.HasPrefix(err.Error(), "step ") {
			t.Errorf("two steps overlap: %v", err)
		}
	})
}
