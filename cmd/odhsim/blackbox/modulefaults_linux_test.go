//go:build thorough

package blackbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

// breaches give a fault of the tests' operator, the scenario and the step that must notice it, and what they must say.
var breaches = []struct{ fault, scenario, step, says string }{
	{"names-no-generation", "module-ready", "the module is Ready", "status.observedGeneration is 0"},
	{"keeps-its-generation", "module-generation", "the module has observed", "status.observedGeneration is"},
	{"names-its-own-version", "module-release", "the module reports", `has version "0.1.0"`},
	{"keeps-its-version", "module-upgrade", "the module reports", "the platform waits for"},
	{"stays-ready", "module-unwell", "the module is not Ready", "it is Ready, and not Degraded"},
	{"litters", "module-removal", "nothing of the module", "left behind, 1 of 2: ConfigMap opendatahub/operand"},
	{"never-lets-go", "module-removal", "the module is switched off", "example.test/clean-up"},
	{"drops-its-crd", "module-keeps-crds", "no CRD has gone", "gadgets.example.test"},
	{"repairs-nothing", "module-deleted-deployment", "the module brings", "not brought back, 1 of 1: Deployment"},
	{"repairs-nothing", "module-changed-image", "the module restores", "not given its image back"},
	{"repairs-nothing", "module-deleted-objects", "the module brings", "not brought back, 1 of 1: ConfigMap"},
	{"starts-afresh", "module-restart", "the module has left", "replaced or changed, 1 of 2: ConfigMap"},
	{"chatters", "module-at-rest", "the module writes nothing", "patch workbenches/status"},
}

// withFault returns a scenario's text, with the fault switched on first, and little patience from the last step that starts so.
func withFault(scenario suite.Scenario, fault, failingStep string) string {
	var steps []string
	last := 0
	for i, step := range scenario.Steps {
		steps = append(steps, step.Text)
		if strings.HasPrefix(step.Text, failingStep) {
			last = i
		}
	}
	steps = slices.Insert(steps, last, "I allow 5 seconds for each expectation")
	steps = slices.Insert(steps, 0, fmt.Sprintf(`I create the ConfigMap "fault" with {data: {fault: %s}}`, fault))
	return fmt.Sprintf("  Scenario: %s in %s\n    * %s\n", fault, scenario.ID, strings.Join(steps, "\n    * "))
}

func TestATargetThatBreaksTheModuleContractFailsEachCheck(t *testing.T) {
	t.Parallel()
	u := newModuleAuthor(t)
	u.initTarget(".", "--binary", "bin/module")
	scenarios, err := suite.Load(suite.BuiltIn + "module")
	u.Expect(err).NotTo(HaveOccurred())
	feature := "Feature: Breaches\n"
	untried := slices.Clone(scenarios)
	for _, breach := range breaches {
		isIt := func(scenario suite.Scenario) bool { return scenario.ID == breach.scenario }
		feature += withFault(scenarios[slices.IndexFunc(scenarios, isIt)], breach.fault, breach.step)
		untried = slices.DeleteFunc(untried, isIt)
	}
	u.Expect(untried).To(BeEmpty())

	u.run(1, "run", "--target", "target.yaml", u.write("breaches.feature", feature))
	cases := u.result("odhsim-report").Cases
	u.Expect(cases).To(HaveLen(len(breaches)))
	for i, breach := range breaches {
		u.Expect(cases[i].Message).To(ContainSubstring(breach.says), cases[i].Name)
		failedThere := And(HaveField("Outcome", reports.Failed), HaveField("Text", HavePrefix(breach.step)))
		u.Expect(cases[i].Steps).To(ContainElement(failedThere), cases[i].Name)
	}
}

func TestATargetThatHasItsOwnKindIsFuzzedAndMeasured(t *testing.T) {
	t.Parallel()
	u := newModuleAuthor(t)
	u.initBundleTarget()
	u.run(0, "fuzz", "--target", "target.yaml", "--rounds", "2", "--out", "fuzzed")
	campaign := u.result("fuzzed").Campaign
	u.Expect(campaign.RunsOf("reconciles", "Widget").Runs).To(BeNumerically(">", 0))
	u.Expect(campaign.RunsOf("same-end-state", "Widget").Runs).To(BeNumerically(">", 0))

	u.run(0, "bench", "--target", "target.yaml", "load.yaml", "--rounds", "2", "--out", "measured")
	u.Expect(u.result("measured").Bench.Loads).To(ConsistOf(HaveField("Target.Rounds", HaveLen(2))))
}

func TestATargetThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	u := newModuleAuthor(t)
	u.write("target.yaml", `{version: 1, name: a, replaces: [workbenches], install: [config/default], timeout: 20s,
  images: [{name: example.test/module, binary: bin/module, at: /manager}]}`)
	operator := "config/default/operator.yaml"
	u.write(operator, u.read(operator)+"        readinessProbe: {tcpSocket: {port: 1}}\n")
	output := u.run(2, "run", "--target", "target.yaml")
	u.Expect(output).To(ContainSubstring("Deployment example-system/example-controller-manager"))
	u.Expect(output).To(ContainSubstring("it last ended with status 1"))
	u.Expect(output).To(ContainSubstring("/opt/manifests/operand: no such file"))
}
