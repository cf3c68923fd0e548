package features_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/scenarios"
	"github.com/odhsim/odhsim/sim"
)

var (
	godogOptions = godog.Options{Format: "progress", Strict: true}
	// The conformance package runs the known defects, so this one shows that the corrected reference passes too.
	cluster = sim.Options{Defects: "none"}
)

func init() {
	godog.BindFlags("godog.", flag.CommandLine, &godogOptions)
	flag.StringVar(&cluster.Defects, "defects", cluster.Defects, "known, none, or IDs")
	flag.StringVar(&cluster.Target, "target", "", "target file; by default the reference")
}

func TestFeatures(t *testing.T) {
	options := godogOptions
	options.TestingT, options.Concurrency, options.DefaultContext = t, 1, t.Context()
	if len(options.Paths) == 0 {
		options.Paths = []string{"."}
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

func TestEveryRuleInScopeHasAScenario(t *testing.T) {
	all, err := suite.Load()
	if err != nil {
		t.Fatal(err)
	}
	lastRule := map[string]int{
		"BOOT": 16, "ADM": 21, "DSCI": 9, "CA": 8, "MON": 11, "DSC": 15, "COMP": 13, "KSV": 4, "KUE": 8, "CONV": 14, "HWP": 11, "PFV": 40, "OLM": 18,
	}
	// The managed cloud service, and uninstall.
	outOfScope := []string{"@BOOT-9", "@BOOT-10"}
	for prefix, last := range lastRule {
		for number := 1; number <= last; number++ {
			tag := fmt.Sprintf("@%s-%d", prefix, number)
			if !slices.Contains(outOfScope, tag) && !slices.ContainsFunc(all, func(s suite.Scenario) bool { return slices.Contains(s.Tags, tag) }) {
				t.Errorf("no scenario is tagged %s", tag)
			}
		}
	}
	for _, scenario := range all {
		if strings.Contains(scenario.Name, " #") {
			t.Errorf("%s:%d repeats the name of another scenario", scenario.File, scenario.Line)
		}
	}
}
