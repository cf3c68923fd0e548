package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
	"github.com/odhsim/odhsim/internal/workloads"
)

// callLog is a fleet and a registry that only note what they are asked.
type callLog struct{ calls []string }

func (c *callLog) note(format string, args ...any) error {
	c.calls = append(c.calls, fmt.Sprintf(format, args...))
	return nil
}

func (c *callLog) Use(context.Context, fleet.Plan) error { return c.note("use") }
func (c *callLog) Add(context.Context, fleet.Plan) error { return c.note("add") }
func (c *callLog) FailDevice(_ context.Context, node string) error {
	return c.note("fail device %s", node)
}
func (c *callLog) LosePlugin(_ context.Context, node string) error {
	return c.note("lose plugin %s", node)
}
func (c *callLog) RestartPlugin(_ context.Context, node string) error {
	return c.note("restart plugin %s", node)
}
func (c *callLog) Drain(_ context.Context, node string) error  { return c.note("drain %s", node) }
func (c *callLog) Remove(_ context.Context, node string) error { return c.note("remove %s", node) }
func (c *callLog) Push(context.Context, *registry.Image) error { return c.note("push") }

func (c *callLog) SetKernel(_ context.Context, node, kernel string) error {
	return c.note("node %s kernel %s", node, kernel)
}

func (c *callLog) SetImageFate(_ context.Context, image string, fate fleet.Fate) error {
	return c.note("image %s %s", image, fate)
}

func (c *callLog) SetPodFate(_ context.Context, pod client.Object, fate fleet.Fate) error {
	return c.note("pod %s %s", pod.GetName(), fate)
}

func (c *callLog) Build(_ string, recipe registry.Recipe) (*registry.Image, error) {
	return &registry.Image{}, c.note("build %v", recipe.Layers)
}

func TestStepsAskTheSimulatorForWhatTheySay(t *testing.T) {
	inScenario(t, func(s scenario) {
		log := &callLog{}
		s.simulator = &simulator{cause: faults.Cluster{Nodes: log, Client: s.Client}.Apply, registry: log}
		s.put(api.Pod, "test", "p", "{}")
		operand := `{metadata: {labels: {%s: ray}}, spec: {template: {spec: {containers: [{image: main}, {image: side}]}}}}`
		s.put(api.Deployment, "test", "d", fmt.Sprintf(operand, api.PartOfLabel))
		for _, test := range []struct{ step, calls string }{
			{`the "nvidia" fleet`, "use"},
			{`a fleet of [{name: a}]`, "use"},
			{`I add the pools [{name: a}]`, "add"},
			{`"n" loses a device`, "fail device n"},
			{`"n" loses its device plugin`, "lose plugin n"},
			{`"n" restarts its device plugin`, "restart plugin n"},
			{`"n" is drained`, "drain n"},
			{`"n" goes away`, "remove n"},
			{`"n" boots kernel "k"`, "node n kernel k"},
			{`the image "i" fails to pull`, "image i fail-to-pull"},
			{`the pods of "ray" crash`, "image main crash"},
			{`the Pod "p" crashes`, "pod p crash"},
			{`a driver image "a" for kernel "k"`, "build [[opt/lib/modules/k/amdgpu.ko]], push"},
			{`an unpushed driver image "b" with {layers: [[x]]}`, "build [[x]]"},
			{`the driver image "b" is pushed`, "push"},
		} {
			log.calls = nil
			s.passes(test.step)
			s.Expect(strings.Join(log.calls, ", ")).To(Equal(test.calls), test.step)
		}
		s.fails(`the driver image "c" is pushed`, "no step has built")
		s.fails(`the pods of "nothing" crash`, "there is no component")
		s.fails(`a fleet of [{colour: a}]`, "colour")
		s.fails(`the "Nothing" API is served`, "no stand-in")
		s.fails(`the "nothing" operator is installed`, "nothing")

		crd := openshift.MustAPI("InferenceService").CRDName()
		s.put(api.CRD, "", crd, "{}")
		s.passes(`the "InferenceService" API is not served`)
		s.Expect(await.Now(s.ctx, s.Client, await.Query{Kind: api.CRD}, await.Gone)).To(Succeed())
	})
}

func TestThePodOfAWorkloadIsTheOneThatStays(t *testing.T) {
	inScenario(t, func(s scenario) {
		s.simulator = &simulator{}
		labels := fmt.Sprintf(`labels: {%s: lab, %s: Notebook}`, workloads.NameLabel, workloads.KindLabel)
		s.put(api.Pod, "test", "old", `metadata: {deletionTimestamp: "2000-01-01T00:00:00Z", `+labels+`}`)
		s.put(api.Pod, "test", "new", strings.Replace(runningPod, "labels: {app: a}", labels, 1))
		s.passes(`the pod of the Notebook "lab" runs on "gpu"`, `the pod of the Notebook "lab" still runs on "gpu-10"`)
		s.fails(`the pod of the Notebook "lab" runs on "gpu-1"`, "its node is not")
		s.fails(`the pod of the Notebook "lab" is Pending`, "condition PodScheduled is not")
	})
}

func TestTheInvariantStepPassesOnlyOnAVerdict(t *testing.T) {
	broken := invariants.Outcome{Verdicts: 2, Violations: []invariants.Violation{
		{Field: "spec.size", Message: "lost"},
		{Field: "spec.size", Message: "lost"},
	}}
	for _, test := range []struct {
		at      string
		outcome invariants.Outcome
		err     error
		want    types.GomegaMatcher
	}{
		{outcome: invariants.Outcome{Verdicts: 1}, want: Succeed()},
		{outcome: invariants.Outcome{DryRuns: invariants.Count{Sent: 1}}, want: Succeed()},
		{outcome: invariants.Outcome{}, want: MatchError(ErrUndecided)},
		{outcome: invariants.Outcome{Verdicts: 1}, err: errors.New("no answer"), want: MatchError(ErrUndecided)},
		{outcome: broken, want: MatchError("lost")},
		{at: ` at "spec.size"`, outcome: broken, want: MatchError("lost")},
		{at: ` at "spec.note"`, outcome: broken, want: Succeed()},
		{at: ` at "spec.none"`, outcome: broken, want: BeAssignableToTypeOf(Mistake(""))},
	} {
		inScenario(t, func(s scenario) {
			// Any schemas will do, under the name of a kind that the cluster knows.
			s.put(api.CRD, "", api.CRDName(api.HardwareProfile), api.JSON(testbedtest.Widgets().CRD))
			s.simulator = &simulator{
				checkInvariant: func(context.Context, invariants.Invariant, *schemas.Kind, mutation.Sequence) (invariants.Outcome, error) {
					return test.outcome, test.err
				},
			}
			step := `the invariant "round-trip" holds` + test.at + ` for these writes to the HardwareProfile [{verb: create}]`
			s.Expect(s.run(step)).To(test.want, "%+v", test)
		})
	}
}
