package features_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/scenarios"
	"github.com/odhsim/odhsim/sim"
)

var (
	godogOptions = godog.Options{Format: "progress", Strict: true}
	// The conformance package runs the suite with the known defects. This one shows that their scenarios pass once they are fixed.
	cluster    = sim.Options{Defects: "none"}
	wholeSuite = flag.Bool("all", false, "run every scenario, and not only those of the known defects")
)

func init() {
	godog.BindFlags("godog.", flag.CommandLine, &godogOptions)
	flag.StringVar(&cluster.Defects, "defects", cluster.Defects, "known, none, or IDs")
	flag.StringVar(&cluster.Target, "target", "", "target file; by default the reference")
}

// switchedDefects returns a godog filter for the scenarios of the defects that the reference can do without.
func switchedDefects() string {
	var tags []string
	for _, id := range defects.OfKind(defects.Switched) {
		tags = append(tags, suite.DefectTag+string(id))
	}
	return strings.Join(tags, ",")
}

func TestFeatures(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	options := godogOptions
	options.TestingT = t
	options.Concurrency = 1
	options.DefaultContext = t.Context()
	if len(options.Paths) == 0 {
		options.Paths = []string{"."}
		if options.Tags == "" && !*wholeSuite && cluster.Target == "" {
			options.Tags = switchedDefects()
		}
	}
	running, err := sim.Start(t.Context(), cluster)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = running.Stop() }()
	ran := 0
	run := godog.TestSuite{Options: &options, ScenarioInitializer: func(sc *godog.ScenarioContext) {
		ran++
		scenarios.Bind(sc, running)
	}}
	if status := run.Run(); status != 0 {
		t.Errorf("godog ended with status %d", status)
	} else if ran == 0 {
		t.Errorf("the filter %q matches no scenario", options.Tags)
	}
}

func TestEveryRuleIsDefinedAndHasAScenario(t *testing.T) {
	rules, err := suite.Rules()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range rules {
		if rule.Meaning == "" {
			t.Errorf("%s, in %v, is neither defined in rules.txt nor a modelled defect", rule.Tag, rule.Files)
		}
		if len(rule.Files) == 0 {
			t.Errorf("rules.txt defines %s twice, or no scenario has that tag", rule.Tag)
		}
	}
}

func TestNoTwoScenariosShareAName(t *testing.T) {
	all, err := suite.Load()
	if err != nil {
		t.Fatal(err)
	}
	for _, scenario := range all {
		if strings.Contains(scenario.Name, " #") {
			t.Errorf("%s:%d repeats the name of another scenario", scenario.File, scenario.Line)
		}
	}
}
