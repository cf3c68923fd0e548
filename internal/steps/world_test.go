package steps

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
)

// A scenario runs steps on a cluster in memory. It has no simulator unless a test gives it one.
type scenario struct {
	*World
	*WithT
	ctx    context.Context
	server *testbedtest.Server
}

// existingCluster hides the cluster's type, so that the world does not take it for a simulated one.
type existingCluster struct{ testbed.Cluster }

// inScenario runs a test with a clock on which waiting takes no time.
func inScenario(t *testing.T, test func(s scenario)) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		cluster, server := testbedtest.New(t.Context())
		world, err := NewWorld(t.Context(), existingCluster{cluster})
		g.Expect(err).To(Succeed())
		defer func() { g.Expect(world.Close(t.Context())).To(Succeed()) }()
		test(scenario{World: world, WithT: g, ctx: t.Context(), server: server})
	})
}

func (s scenario) run(step string) error {
	call, err := Match(step, nil)
	s.Expect(err).To(Succeed())
	return s.Run(s.ctx, call)
}

func (s scenario) passes(steps ...string) {
	for _, step := range steps {
		s.Expect(s.run(step)).To(Succeed(), step)
	}
}

func (s scenario) fails(step, message string) {
	s.Expect(s.run(step)).To(MatchError(ContainSubstring(message)), step)
}

// put stores an object behind the scenario's back.
func (s scenario) put(kind schema.GroupVersionKind, namespace, name, content string) {
	obj := &unstructured.Unstructured{Object: testbedtest.Parse[fields](content)}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	s.server.Put(obj)
}

func TestTheDocumentedVariablesAreThoseThatAreSet(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.Expect(s.variables).To(HaveLen(len(builtInVariables)))
		for _, variable := range builtInVariables {
			s.Expect(s.variables).To(HaveKey(variable.name))
		}
		s.fails(`the Pod "$(unset)" is absent`, "the variable $(unset) is not set")
	})
}

func TestWhatAnExistingClusterCannotDoIsASkip(t *testing.T) {
	inScenario(t, func(s scenario) {
		skip := BeAssignableToTypeOf(testbed.Unavailable(""))
		s.Expect(s.run(`the target restarts`)).To(MatchError(errNeedsSimulator))
		s.Expect(s.run(`the Ray exists`)).To(skip)
		s.Target.Implements = []api.Project{api.ProjectOf(api.ComponentGroup.Group)}
		s.Expect(s.run(`the Ray exists`)).To(And(HaveOccurred(), Not(skip)))
		s.HasPlatform = true
		s.Expect(s.run(`a DSCInitialization`)).To(skip)

		s.passes(`the "jobset" operator is not installed`)
		jobset, err := openshift.PrerequisiteNamed("jobset")
		s.Expect(err).To(Succeed())
		s.put(api.OperatorCondition, "operators", jobset.Name+".v1", "{}")
		s.Expect(s.run(`the "kueue" and "jobset" operators are not installed`)).To(skip)
	})
}

func TestEvidenceHasTheDiffConditionsAndRecentWarnings(t *testing.T) {
	inScenario(t, func(s scenario) {
		now := time.Now().Format(time.RFC3339)
		event := `{type: %s, reason: %s, message: "a\n b", lastTimestamp: %q, involvedObject: {kind: Pod, name: p}}`
		s.put(api.Kind("v1", "Event"), "test", "new", fmt.Sprintf(event, "Warning", "New", now))
		s.put(api.Kind("v1", "Event"), "test", "old", fmt.Sprintf(event, "Warning", "Old", "1999-01-01T00:00:00Z"))
		s.put(api.Kind("v1", "Event"), "test", "fine", fmt.Sprintf(event, "Normal", "Fine", now))
		s.put(api.Kind("v1", "Event"), "other", "far", fmt.Sprintf(event, "Warning", "Far", now))
		s.put(api.Pod, "test", "p", `{spec: {items: [{a: 1, b: 2}]}, status: {conditions: [{type: Ready, status: "False", reason: Slow}]}}`)

		evidence := s.Evidence(s.ctx, s.run(`the Pod "p" has spec {items: [{a: 3}]}`))
		s.Expect(evidence.Diff).To(HaveSuffix("-  - a: 3\n+  - a: 1\n"))
		s.Expect(evidence.Conditions).To(Equal([]string{"Ready=False Slow"}))
		s.Expect(evidence.Events).To(Equal([]string{"Pod p: New: a b"}))
		s.Expect(evidence.Timeline).To(HaveLen(1), "the same condition was seen many times")

		s.put(api.Kind("v1", "Secret"), "test", "s", `{data: {key: hidden}}`)
		evidence = s.Evidence(s.ctx, s.run(`the Secret "s" has {data: {key: other}}`))
		s.Expect(strings.TrimSpace(evidence.Diff)).To(Equal("(not shown for a Secret)"))
	})
}
