package invariants

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/testbedtest"
)

// kindNamed gives the widgets' schemas the name of a kind that the checks treat specially.
func kindNamed(name schema.GroupVersionKind) *schemas.Kind {
	crd := widgets.CRD.DeepCopy()
	crd.Spec.Group = name.Group
	crd.Spec.Names.Kind = name.Kind
	if name != api.HardwareProfile {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	kind, err := schemas.New(crd)
	if err != nil {
		panic(err)
	}
	return kind
}

// reconciling is a target that gives each object a Ready condition at once, with more fields in it.
func reconciling(moreFields func(old *object) string) func(*testbedtest.Server) {
	return admitting(func(obj, old *object) error {
		condition := `{type: Ready, status: "True", ` + moreFields(old) + `}`
		obj.Object["status"] = testbedtest.Parse[fields](`{phase: Ready, conditions: [` + condition + `]}`)
		return nil
	})
}

func steady(*object) string { return `lastTransitionTime: "2000-01-01T00:00:00Z"` }

func showsHistory(old *object) string { return fmt.Sprintf("reason: Edited%t", old != nil) }

func TestEndStates(t *testing.T) {
	dsci := kindNamed(api.DSCInitialization)
	edits := specs("{size: 1}", "{size: 2}")
	const difference = `, DSCInitialization condition Ready is "True Editedtrue" against "True Editedfalse" ` +
		`when the same spec is created directly`
	checkExamples(t, SameEnd,
		example{name: "the same", kind: dsci, writes: edits, target: reconciling(steady)},
		example{name: "ignored", kind: dsci, writes: edits, noVerdict: true},
		example{
			name:      "different",
			kind:      dsci,
			writes:    edits,
			target:    reconciling(showsHistory),
			violation: "after these edits" + difference,
		},
	)
	checkExamples(t, Rollback, example{
		name:      "not restored",
		kind:      dsci,
		writes:    specs("{}"),
		target:    reconciling(showsHistory),
		violation: "after going back to the first spec" + difference,
	})
}

func TestAPlatformThatDoesNotInitializeIsAnObstacle(t *testing.T) {
	for _, invariant := range []Invariant{SameEnd, Restarts, APIErrors} {
		_, err := example{kind: kindNamed(api.DataScienceCluster), writes: specs("{}")}.run(t, invariant)
		NewWithT(t).Expect(err).To(MatchError(ErrNoPlatform))
	}
}

func TestTransitionTimes(t *testing.T) {
	stampsEachWrite := func(*object) string { return fmt.Sprintf("lastTransitionTime: %q", time.Now().Format(time.RFC3339)) }
	dsci := kindNamed(api.DSCInitialization)
	checkExamples(t, TransitionTimes,
		example{name: "stays", kind: dsci, writes: specs("{}"), target: reconciling(steady)},
		example{name: "no conditions", kind: dsci, writes: specs("{}"), noVerdict: true},
		example{
			name:      "moves",
			kind:      dsci,
			writes:    specs("{}"),
			target:    reconciling(stampsEachWrite),
			violation: "adding a label moved the time of condition Ready, which is still True",
			field:     "status.conditions[*].lastTransitionTime",
		},
	)
}

// onPlatform runs a test on a trial that has created a DataScienceCluster with this content.
func onPlatform(t *testing.T, content string, test func(*WithT, *trial, *testbedtest.Server)) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		cluster, server := testbedtest.New(t.Context())
		session, err := cluster.NewSession(t.Context())
		g.Expect(err).To(Succeed())
		run := &trial{Session: session, kind: kindNamed(api.DataScienceCluster), outcome: &Outcome{}}
		server.Put(run.object("v2", testbedtest.Parse[fields](content)))
		test(g, run, server)
	})
}

func TestAStatusMustBeThereAndHonest(t *testing.T) {
	for content, causes := range map[string][]string{
		`{}`: {"ignored"},
		`status: {conditions: [{type: RayReady, status: "False"}]}`: nil,
		`status: {conditions: [{type: RayReady, status: "True"}]}`:  {"false ready"},
	} {
		onPlatform(t, content, func(g *WithT, run *trial, _ *testbedtest.Server) {
			g.Expect(run.checkStatus(context.Background())).To(Succeed())
			var got []string
			for _, violation := range run.outcome.Violations {
				got = append(got, violation.Cause)
			}
			g.Expect(got).To(Equal(causes), content)
		})
	}
}

func TestAComponentThatIsOffLeavesNothing(t *testing.T) {
	onPlatform(t, "spec: {components: {dashboard: {managementState: Managed}}}", func(g *WithT, run *trial, server *testbedtest.Server) {
		ctx := context.Background()
		deploy := func(component string) {
			deployment := api.Object(api.Deployment, "apps", component)
			deployment.SetLabels(map[string]string{api.PartOfLabel: component})
			server.Put(deployment)
		}
		off := switchedOff(release.Baseline().Components, run.readStored(ctx).Object)
		deploy("dashboard")
		run.checkRemoved(ctx, off)
		g.Expect(run.outcome.Violations).To(BeEmpty())
		deploy("ray")
		run.checkRemoved(ctx, off)
		g.Expect(run.outcome.Violations).To(ConsistOf(HaveField("Message", HavePrefix("ray is off, but"))))

		deploy("something-else")
		g.Expect(run.currentState(ctx)).To(Equal(state{
			"DataScienceCluster phase": "",
			"operands of dashboard":    "deployed",
			"operands of ray":          "deployed",
		}))
	})
}

func TestValidPod(t *testing.T) {
	// injecting is a target that puts a priority class into each Notebook, on a server that refuses the class "bad".
	injecting := func(class string) func(*testbedtest.Server) {
		return admitting(func(obj, _ *object) error {
			if obj.GroupVersionKind() == api.Notebook.Kind {
				return unstructured.SetNestedField(obj.Object, class, api.Notebook.Path("priorityClassName")...)
			}
			if api.Text(obj, "spec", "priorityClassName") == "bad" {
				return apierrors.NewInvalid(api.Pod.GroupKind(), "", field.ErrorList{field.Forbidden(field.NewPath("class"), "no")})
			}
			return nil
		})
	}
	profile := kindNamed(api.HardwareProfile)
	usable := specs("{identifiers: [{identifier: cpu, defaultCount: 1}], scheduling: {node: {}}}")
	badCount := specs("{identifiers: [{identifier: cpu, defaultCount: many}]}")
	checkExamples(t, ValidPod,
		example{name: "valid", kind: profile, writes: usable, target: injecting("good")},
		example{name: "nothing is injected", kind: profile, writes: usable, noVerdict: true},
		example{name: "an empty profile", kind: profile, writes: specs("{}"), target: injecting("bad"), noVerdict: true},
		example{name: "a count that no pod can have", kind: profile, writes: badCount, target: injecting("bad"), noVerdict: true},
		example{
			name:      "invalid",
			kind:      profile,
			writes:    usable,
			target:    injecting("bad"),
			violation: "the Pod of a Notebook is invalid: class: .*",
		},
	)
}
