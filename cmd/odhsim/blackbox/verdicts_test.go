package blackbox

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

const taggedFailures = `Feature: Tags
  @defect:BUG-1
  Scenario: its own symptom
    Given I create the DataScienceCluster with spec {components: {trainer: {managementState: Managed}}}
    When a v1 client labels the DataScienceCluster
    Then "trainer" is Managed
  @defect:BUG-1
  Scenario: its symptom and another
    Given I create the DataScienceCluster with spec {components: {trainer: {managementState: Managed}}}
    When a v1 client labels the DataScienceCluster
    Then "trainer" and "ray" are already Managed
  @defect:BUG-3
  Scenario: something else
    Then the Namespace "default" is already absent
  Scenario: a name that cannot exist
    Then the Pod "$(unique)_" is absent
  Scenario: an unknown fate
    When I create the Pod "a" with {metadata: {annotations: {odhsim.io/fate: crashes}}, spec: {containers: [{name: a, image: a}]}}
`

func TestATagExcusesOnlyItsSymptomAndAMistakeHasNoVerdict(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Expect(u.run(2, "run", u.write("a.feature", taggedFailures))).To(ContainSubstring("This is no symptom of BUG-3"))
	u.Expect(verdicts(u.result("odhsim-report"))).To(Equal([]string{
		"Tags: its own symptom known", "Tags: its symptom and another failed", "Tags: something else failed",
		"Tags: a name that cannot exist error", "Tags: an unknown fate error",
	}))
}

const needsBug2 = `Feature: Settings
  Scenario: sound
    Then the Namespace "default" exists
  Scenario: Kueue Managed is admitted
    When I dry-run create the DataScienceCluster with spec {components: {kueue: {managementState: Managed}}}
    Then it is admitted
`

func TestARerunKeepsTheSettingsAndThePasses(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(1, "run", u.write("a.feature", needsBug2), "--defects", "none")
	u.Expect(u.run(1, "run", "--rerun-failed")).To(ContainSubstring("1 passed, 1 failed"))
	u.run(0, "report", "odhsim-report", "--out", "before")

	u.run(0, "run", "--rerun-failed", "--defects", "known")
	want := []string{"Settings: sound skipped", "Settings: Kueue Managed is admitted passed"}
	u.Expect(verdicts(u.result("odhsim-report"))).To(Equal(want))
	comparison := u.run(0, "report", "before", "odhsim-report", "-o", "markdown")
	u.Expect(comparison).To(And(HavePrefix("## "), ContainSubstring("different targets")))
}

func TestARunThatTestsNothingIsNoPass(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	skipped := u.write("a.feature", "@flavour:rhoai\nFeature: F\nScenario: S\nThen the Namespace \"default\" exists\n")
	u.Expect(u.run(2, "run", skipped)).To(ContainSubstring("nothing was tested"))
	u.Expect(u.read("odhsim-report/summary.md")).To(HavePrefix("## Incomplete"))
}

func TestOutputThatCannotBeWrittenIsAnErrorAndCostsNoReport(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	reader, writer, err := os.Pipe()
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(reader.Close()).To(Succeed())
	defer writer.Close()
	for _, args := range [][]string{{"steps"}, {"run", u.write("a.feature", passes)}} {
		cmd := u.command(args...)
		cmd.Stdout = writer
		cmd.Stderr = writer
		_ = cmd.Run()
		u.Expect(cmd.ProcessState.ExitCode()).To(Equal(2), "%v", args)
	}
	u.Expect(u.read("odhsim-report/summary.md")).To(HavePrefix("## Passed"))

	u.run(2, "run", "no-such.feature")
	u.Expect(u.read("odhsim-report/summary.md")).To(HavePrefix("## Incomplete"))
	u.write("docs/summary.md", "mine")
	u.Expect(u.run(2, "run", "--out", "docs")).To(ContainSubstring("did not write docs/summary.md"))
	u.Expect(u.read("docs/summary.md")).To(Equal("mine"))
}

func TestTheVersionFlag(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Expect(u.run(0, "--version")).To(MatchRegexp(`^odhsim \S+\n$`))
}

func crdWith(plural, kind, rootRule, homeRule string) string {
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + plural + `.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: ` + kind + `, plural: ` + plural + `}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations: [{rule: "` + rootRule + `"}]
        properties:
          spec: {type: object, properties: {home: {type: string, maxLength: 63, x-kubernetes-validations: [{rule: "` + homeRule + `"}]}}}
`
}

func TestAProjectsOwnCRDsAreFuzzedAndAFixTurnsTheFindingGreen(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const fixedName = "self.metadata.name == 'default-bench'"
	u.write("crd/kustomization.yaml", "resources: [bases/bench.yaml, bases/widget.yaml]\n")
	u.write("crd/patches/webhook.yaml",
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: benches.example.test}}")
	u.write("crd/bases/bench.yaml", crdWith("benches", "Bench", fixedName, "self == oldSelf"))
	u.write("crd/bases/widget.yaml", crdWith("widgets", "Widget", "true", "self != 'x'"))
	u.write("crd/bases/closed.yaml", crdWith("closeds", "Closed", "false", "true"))
	u.Expect(u.run(2, "fuzz", "--crds", "crd", "--rounds", "1")).To(ContainSubstring("crd/patches/webhook.yaml"))
	u.Expect(verdicts(u.result("odhsim-report"))).To(ContainElements(
		"Mutation campaign: Bench breaks immutable-fields at spec.home failed",
		"Mutation campaign: Widget keeps tiers-agree passed",
		"Mutation campaign: Closed accepts some mutation error"))

	const reproducer = "odhsim-report/findings/bench-breaks-immutable-fields-at-spec-home.feature"
	const cannotBeRemoved = " && (!has(oldSelf.spec) || !has(oldSelf.spec.home) || has(self.spec) && has(self.spec.home))"
	u.write("fixed/bench.yaml", crdWith("benches", "Bench", fixedName+cannotBeRemoved, "self == oldSelf"))
	fix := strings.NewReplacer(`from "crd"`, `from "fixed"`, "Feature: A", "Feature: Fixed: a")
	u.write("fixed.feature", fix.Replace(u.read(reproducer)))
	u.run(1, "run", reproducer, "fixed.feature")
	cases := u.result("odhsim-report").Cases
	u.Expect(cases).To(HaveExactElements(HaveField("Outcome", reports.Failed), HaveField("Outcome", reports.Passed)))
}
