//go:build thorough

package faults

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/reference"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// idleAddress is set when this test binary is to be an operator that says that it is ready, and does nothing.
const idleAddress = "IDLE_ADDRESS"

func TestMain(m *testing.M) {
	if address := os.Getenv(idleAddress); address != "" {
		log.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	}
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

const idleTarget = `version: 1
name: idle
release: 3.4.0-ea.1
implements: [odh, kmm, olm]
defects: [BUG-3]
timeout: 15s
settle: 60ms
programs:
- {name: idle, command: %q, env: {` + idleAddress + `: "127.0.0.1:18081"}, ready: "http://127.0.0.1:18081/", crds: [crds.json]}
`

// startIdle starts a target that serves the CRDs, after change has been over each.
func startIdle(t *testing.T, change func(*apiextensionsv1.CustomResourceDefinition)) *simulated.Cluster {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	g := NewWithT(t)
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, project := range api.Projects {
		installation, err := reference.Installation(project, release.Baseline(), api.ODH)
		g.Expect(err).NotTo(HaveOccurred())
		crds = append(crds, installation.CRDs...)
	}
	for _, crd := range crds {
		change(crd)
	}
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": crds})
	g.Expect(err).NotTo(HaveOccurred())
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "crds.json"), list, 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "target.yaml"), fmt.Appendf(nil, idleTarget, self), 0o600)).To(Succeed())
	cluster, err := launch.Simulated(t.Context(), launch.Options{Target: filepath.Join(dir, "target.yaml")})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = cluster.Stop() })
	return cluster
}

func scenariosOf(t *testing.T, requirement certify.Requirement, filter string) []suite.Scenario {
	all, err := suite.Load(suite.BuiltIn + requirement.File + ".feature")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	checks, _ := suite.Filter(suite.ChecksOf(all), filter)
	var chosen []suite.Scenario
	for _, check := range checks {
		baseline := release.Baseline()
		if check.Scenario.Traits.RuledOut(api.ODH.Name, baseline, baseline.Version.String()) == "" {
			chosen = append(chosen, check.Scenario)
		}
	}
	return chosen
}

func outcomeOf(t *testing.T, cluster *simulated.Cluster, scenario suite.Scenario) reports.Outcome {
	c, err := suite.Runner{}.Run(t.Context(), cluster, scenario)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c.Outcome
}

// impatient returns a scenario that does not wait long for what will never happen.
func impatient(t *testing.T, scenario suite.Scenario) suite.Scenario {
	allow, err := suite.Parse("f", []byte("Feature: F\nScenario: S\nGiven I allow 1 seconds for each expectation"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	scenario.Steps = slices.Concat(allow[0].Steps, scenario.Steps)
	return scenario
}

// awaitsTheOperator matches the steps that end only once an operator has written a status.
var awaitsTheOperator = regexp.MustCompile(`^(a (ready )?platform|a DSCInitialization|preflight (verifies|does not verify))`)

func TestATargetThatDoesNothingPassesOnlyWhatItsCRDsDecide(t *testing.T) {
	cluster := startIdle(t, func(*apiextensionsv1.CustomResourceDefinition) {})
	for _, requirement := range certify.Requirements {
		// A module's checks are seen to fail in cmd/odhsim/blackbox.
		if requirement.File == "" || requirement.Profile == "module" {
			continue
		}
		for _, scenario := range scenariosOf(t, requirement, "@schema and not @defect:BUG-3") {
			if outcome := outcomeOf(t, cluster, scenario); outcome != reports.Passed {
				t.Errorf("%s: %s, although it is tagged as decided by the CRDs", scenario.Title(), outcome)
			}
		}
		seenToFail := false
		for _, scenario := range scenariosOf(t, requirement, "not @schema and not @simulator") {
			// One of these is enough, since the others would wait for the same thing.
			if seenToFail && slices.ContainsFunc(scenario.Steps, func(s suite.Step) bool { return awaitsTheOperator.MatchString(s.Text) }) {
				continue
			}
			// An invariant that cannot set up its platform has no verdict, which is no pass either.
			if outcome := outcomeOf(t, cluster, impatient(t, scenario)); outcome != reports.Failed && outcome != reports.Errored {
				t.Errorf("%s: %s, although the target does nothing", scenario.Title(), outcome)
			}
			seenToFail = true
		}
	}
	loads, _ := bench.Named("conversion", "admission", "preflight")
	_, cases, err := bench.Run(t.Context(), cluster, bench.Options{Loads: loads, Rounds: 1, Gate: bench.Generous})
	NewWithT(t).Expect(cases, err).To(And(HaveLen(len(loads)), HaveEach(HaveField("Outcome", reports.Failed))))
}

// loosen takes away all that a CRD decides. It also adds one limit, which is a breaking change even to a kind that has no rule.
func loosen(crd *apiextensionsv1.CustomResourceDefinition) {
	release.WalkSchemas(crd, func(_ string, schema *apiextensionsv1.JSONSchemaProps) {
		schema.XValidations = nil
		schema.Default = nil
		schema.Enum = nil
		schema.Pattern = ""
		if schema.Type == "object" && schema.AdditionalProperties == nil && len(schema.Properties) > 0 {
			schema.XPreserveUnknownFields = new(true)
		}
	})
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		version.Deprecated = false
		version.DeprecationWarning = nil
		version.Schema.OpenAPIV3Schema.Properties["kind"] = apiextensionsv1.JSONSchemaProps{Type: "string", MaxLength: new(int64(63))}
	}
}

func TestWhatTheCRDsDecideFailsWithOtherCRDs(t *testing.T) {
	g := NewWithT(t)
	cluster := startIdle(t, loosen)
	g.Expect(crdcheck.Cases(t.Context(), cluster.Info)).To(HaveEach(HaveField("Outcome", reports.Failed)))
	for _, requirement := range certify.Requirements {
		if requirement.File == "" {
			continue
		}
		decided := scenariosOf(t, requirement, "@schema")
		fails := func(scenario suite.Scenario) bool { return outcomeOf(t, cluster, scenario) == reports.Failed }
		if len(decided) > 0 && !slices.ContainsFunc(decided, fails) {
			t.Errorf("no scenario of %s notices", requirement.ID)
		}
	}
}
