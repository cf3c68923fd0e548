package engine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

// passOver runs one pass over the Auth object, which stands for any kind here.
func passOver(t *testing.T, cluster enginetest.Cluster, run func(context.Context, *engine.Pass) error) error {
	t.Helper()
	controller := &engine.Controller{
		Kind:       api.Auth,
		Dependents: []string{"A", "B"},
		Owns:       []schema.GroupVersionKind{api.Deployment},
		Run:        run,
	}
	return controller.Reconcile(t.Context(), cluster.Env)
}

func TestReadyFollowsTheLastFalseDependent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	cluster := enginetest.New(t, enginetest.Singleton(api.Auth, "{}"))
	for range 30 {
		wantStatus := "True"
		wantMessage := ""
		err := passOver(t, cluster, func(_ context.Context, p *engine.Pass) error {
			for _, i := range random.Perm(4) {
				name := []string{"A", "B", "Other", "Another"}[i]
				switch random.IntN(3) {
				case 0:
					p.SetTrue(name)
				case 1:
					p.SetFalseAsInfo(name, "Why", "only a note")
				default:
					p.SetFalse(name, "Why", name+" failed")
					if name == "A" || name == "B" {
						wantStatus = "False"
						wantMessage = name + " failed"
					}
				}
			}
			return nil
		})
		enginetest.Must(t, err)
		cluster.ExpectCondition(api.Auth, "Ready", wantStatus, wantMessage)
		cluster.Expect(api.Auth, "", "auth",
			"status: {conditions: [{type: Ready}, {type: ProvisioningSucceeded}, {type: A}, {type: B}, {type: Another}, {type: Other}]}")
	}
}

func TestFailureIsReportedUnlessItIsAConflict(t *testing.T) {
	cluster := enginetest.New(t, enginetest.Singleton(api.Auth, "{}"))
	conflict := apierrors.NewConflict(schema.GroupResource{}, "auth", errors.New("stale"))
	for _, failure := range []error{engine.JoinFailures([]string{"one", "two"}), conflict} {
		err := passOver(t, cluster, func(context.Context, *engine.Pass) error { return failure })
		if !errors.Is(err, failure) {
			t.Errorf("got %v, want %v", err, failure)
		}
		cluster.ExpectCondition(api.Auth, "Ready", "False", "2 errors occurred:\n\t* one\n\t* two\n\n")
		cluster.Expect(api.Auth, "", "auth", "status: {phase: Not Ready}")
	}
}

func TestTransitionTimeMovesOnlyWithTheDefect(t *testing.T) {
	const status = "status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z'}]}"
	for _, on := range [][]defects.ID{nil, {defects.TransitionTimeMoves}} {
		cluster := enginetest.New(t, enginetest.Singleton(api.Auth, status))
		cluster.TurnOn(on...)
		enginetest.Must(t, passOver(t, cluster, func(context.Context, *engine.Pass) error { return nil }))
		ready := api.StatusOf(cluster.Find(api.Auth, "", "auth")).Condition("Ready")
		moved := ready.LastTransitionTime.Year() != 2020
		if moved != (on != nil) {
			t.Errorf("with defects %v the time is %v", on, ready.LastTransitionTime)
		}
	}
}

func TestApplyKeepsWhatUsersMayChange(t *testing.T) {
	const sized = "spec: {replicas: 3, template: {spec: {containers: [{name: manager, resources: {requests: {cpu: '1'}}}]}}}"
	const takenBack = "spec: {replicas: 1, template: {spec: {containers: [{resources: {requests: {cpu: 10m}}}]}}}"
	cases := []struct {
		managed, want string
		owned         bool
	}{
		{"", sized, true},
		{"true", takenBack, true},
		{"false", sized, false},
	}
	for _, test := range cases {
		t.Run("managed="+test.managed, func(t *testing.T) {
			auth := enginetest.Singleton(api.Auth, "{}")
			live := enginetest.Object(api.Deployment, "opendatahub", "web", sized)
			wanted := engine.StandInDeployment("opendatahub", "web", nil, nil)
			selector, _, _ := unstructured.NestedMap(wanted.Object, "spec", "selector")
			enginetest.Must(t, unstructured.SetNestedMap(live.Object, selector, "spec", "selector"))
			live.SetAnnotations(map[string]string{engine.ManagedAnnotation: test.managed})
			live.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(auth, api.Auth)})
			cluster := enginetest.New(t, auth, live)
			enginetest.Must(t, passOver(t, cluster, func(ctx context.Context, p *engine.Pass) error {
				return p.Apply(ctx, wanted)
			}))
			cluster.Expect(api.Deployment, "opendatahub", "web", test.want)
			owners := cluster.Find(api.Deployment, "opendatahub", "web").GetOwnerReferences()
			if (len(owners) == 1) != test.owned {
				t.Errorf("the owners are %v", owners)
			}
		})
	}
}

func TestOnlyOwnedLeftoversAreDeleted(t *testing.T) {
	auth := enginetest.Singleton(api.Auth, "{}")
	deployment := func(name string, owned bool, managed string) *unstructured.Unstructured {
		obj := enginetest.Object(api.Deployment, "opendatahub", name, "status: {replicas: 1, readyReplicas: 1}")
		obj.SetLabels(map[string]string{api.PartOfLabel: "auth"})
		obj.SetAnnotations(map[string]string{engine.ManagedAnnotation: managed})
		if owned {
			obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(auth, api.Auth)})
		}
		return obj
	}
	kept := deployment("kept", true, "")
	cluster := enginetest.New(t, auth, kept,
		deployment("leftover", true, ""), deployment("foreign", false, ""), deployment("unmanaged", true, "false"))
	enginetest.Must(t, passOver(t, cluster, func(ctx context.Context, p *engine.Pass) error {
		p.Keep(api.Object(api.Deployment, "opendatahub", "kept"))
		enginetest.Must(t, p.Apply(ctx, engine.StandInDeployment("opendatahub", "new", nil, nil)))
		return p.CountDeployments(ctx, "opendatahub")
	}))
	cluster.ExpectCondition(api.Auth, engine.DeploymentsAvailable, "False", "4/5 deployments ready")
	cluster.ExpectAbsent(api.Deployment, "opendatahub", "leftover")
	for _, name := range []string{"kept", "foreign", "unmanaged", "new"} {
		cluster.Expect(api.Deployment, "opendatahub", name, "{}")
	}
}

func TestCreateMissingChangesNothingThatExists(t *testing.T) {
	existing := engine.Binding("ns", "old", "role", []string{"theirs"})
	cluster := enginetest.New(t, enginetest.Singleton(api.Auth, "{}"), existing)
	enginetest.Must(t, passOver(t, cluster, func(ctx context.Context, p *engine.Pass) error {
		groups := []string{"ours"}
		return p.CreateMissing(ctx, engine.Binding("ns", "old", "role", groups), engine.Binding("", "new", "role", groups))
	}))
	cluster.Expect(engine.RoleBinding, "ns", "old", "{roleRef: {kind: Role}, subjects: [{name: theirs}]}")
	cluster.Expect(engine.ClusterRoleBinding, "", "new", "{roleRef: {kind: ClusterRole}, subjects: [{name: ours}]}")
}
