package blackbox

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestBadInputExitsTwoAndSaysWhere(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	undefined := u.write("undefined.feature", "Feature: F\nScenario: S\nGiven pigs fly\n")
	negative := u.write("fleet.yaml", "version: 1\npools: [{name: a, count: -1}]\n")
	for want, args := range map[string][]string{
		`undefined.feature:3: undefined step "pigs fly"`: {"run", undefined},
		"malformed.feature:1: not valid Gherkin":         {"run", u.write("malformed.feature", "Scenario: S\n")},
		`the filter "@nothing" matches no scenario`:      {"run", "--tags", "@nothing"},
		`unknown defect "BUG-0"`:                         {"run", "--defects", "BUG-0"},
		"give --detach, or --kubeconfig-out":             {"up"},
		`no fleet "none"`:                                {"up", "--detach", "--fleet", "none"},
		"a running cluster has its own":                  {"run", "--cluster", "odh", "--fleet", "amd"},
		"no cluster is running":                          {"status"},
		`there is no fault "explode"`:                    {"fault", "explode"},
		`"fail" is no fate for image`:                    {"fault", "image", "example.test/a", "fail"},
		"fleet.yaml:2: a count of -1":                    {"up", "--kubeconfig-out", "k", "--fleet", negative},
		"needs both a kubeconfig and a context":          {"run", "--context", "any"},
		"unknown flag":                                   {"run", "--nope"},
	} {
		u.Expect(u.run(2, args...)).To(ContainSubstring(want))
	}
}

// Each of these is wrong, and so shows that its step can fail.
const wrongExpectations = `Feature: Wrong
  Scenario: The state
    Given a ready platform with "ray" Managed
    Then the DataScienceCluster already has status {phase: Broken}
  Scenario: A stale condition
    Given I create the Route "r"
    And I patch the Route "r" with status {conditions: [{type: Ready, status: "True", observedGeneration: 7}]}
    Then the Route "r" already has condition "Ready" True
  Scenario: A change during still
    Given I create the DSCInitialization with spec {}
    Then the GatewayConfig is still absent
  Scenario: An unjudged refusal
    When I try to create the Namespace "default"
  Scenario Outline: A step
    When I create the ConfigMap "c" with {data: {a: one}}
    Then <step>
    Examples:
      | step |
      | it is refused |
      | it warns "anything" |
      | the ConfigMap "c" is already absent |
      | the ConfigMap "d" already exists |
      | field "data.a" of the response equals two |
      | field "data.a" of the response differs from one |
      | field "data.b" of the response differs from one |
      | field "data.a" of the response includes two |
      | field "data.a" of the response matches ^n |
      | exactly 2 of the ConfigMap already exist |
      | the response has {data: {a: null}} |
      | the response has {data: {a: $(unset)}} |
  @defect:BUG-1
  Scenario: A failed set-up is not excused by a defect
    Given I create the Namespace "default"
    Then it is admitted
  @defect:BUG-2
  Scenario: A defect that does not show
    Then the Namespace "default" exists
`

func TestFailuresAreExplainedAndCanBeRerun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	output := u.run(1, "run", u.write("my wrong.feature", wrongExpectations), "--flavour", "odh")
	for _, want := range []string{
		"my wrong.feature:4: Then the DataScienceCluster already has", "-  phase: Broken", "+  phase: Ready", "  Ready=True",
		"odhsim run 'my wrong.feature:2' --flavour=odh", "BUG-2 is expected, but its scenarios pass",
	} {
		u.Expect(output).To(ContainSubstring(want))
	}
	u.Expect(output).NotTo(ContainSubstring("RayReady"), "a condition that does not bear on the failure is shown")
	for _, c := range u.result("odhsim-report").Cases {
		u.Expect(c.Outcome == reports.Failed).To(Equal(c.Name != "A defect that does not show"), c.Name)
	}
	u.Expect(u.read("odhsim-report/junit.xml")).To(ContainSubstring(`tests="19" failures="18" errors="0"`))
}
