package bench

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/workloads"
)

func loadNamed(t *testing.T, name string) Load {
	loads, err := Named(name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return loads[0]
}

type noUndo struct{ testbed.Undoer }

func (noUndo) Prepare(context.Context, *testbed.Request) (bool, error) { return true, nil }
func (noUndo) Undo(context.Context) error                              { return nil }

// fakeCluster holds objects in memory, and runs no operator. beforeCreate may delay or refuse each creation.
func fakeCluster(beforeCreate func(client.Object) error, objects ...client.Object) *simulated.Cluster {
	account := api.Object(api.Kind("v1", "ServiceAccount"), "work", "default")
	store := fake.NewClientBuilder().WithObjects(account).WithObjects(objects...).Build()
	calls := interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, obj client.Object, options ...client.CreateOption) error {
			if beforeCreate != nil && obj.GetName() != "work" {
				err := beforeCreate(obj)
				if err != nil {
					return err
				}
			}
			return c.Create(ctx, obj, options...)
		},
		// As with a real server, a watch ends with its context.
		Watch: func(ctx context.Context, c client.WithWatch, list client.ObjectList, _ ...client.ListOption) (watch.Interface, error) {
			watcher, err := c.Watch(ctx, list)
			if err == nil {
				context.AfterFunc(ctx, watcher.Stop)
			}
			return watcher, err
		},
		// The fake client cannot select by name. These tests have no two objects that a name would have to tell apart.
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, _ ...client.ListOption) error {
			return c.List(ctx, list)
		},
	}
	info := &testbed.Info{
		Release:      release.Baseline(),
		Client:       interceptor.NewClient(store, calls),
		FieldManager: "test",
		Target:       testbed.Target{Name: "fake", Timeout: time.Minute},
	}
	sessions := &testbed.Sessions{Info: info, Namespace: "work", NewUndoer: func(*testbed.Session) testbed.Undoer { return noUndo{} }}
	return &simulated.Cluster{Info: info, Sessions: sessions}
}

func runnerOn(t *testing.T, cluster *simulated.Cluster, size int) *Runner {
	session, err := cluster.NewSession(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return &Runner{Session: session, cluster: cluster, size: size}
}

// with returns a copy of an object that has a value at a path.
func with(obj *object, value any, path ...string) *object {
	edited := obj.DeepCopy()
	_ = unstructured.SetNestedField(edited.Object, runtime.DeepCopyJSONValue(value), path...)
	return edited
}

func withCondition(obj *object, conditionType, status string) *object {
	return with(obj, []any{fields{"type": conditionType, "status": status}}, "status", "conditions")
}

func TestNamed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Named()).To(HaveLen(len(Loads)))
	g.Expect(Named("drift", "toggle", "drift")).To(HaveExactElements(HaveField("ID()", "load/toggle"), HaveField("ID()", "load/drift")))
	g.Expect(Named("toggle", "nope")).Error().To(MatchError(HavePrefix(`unknown load "nope": choose from install, toggle`)))
}

func TestOnlyLoadsWithASizeAreScaled(t *testing.T) {
	tests := []struct {
		size  int
		scale float64
		want  int
	}{{1, 10, 1}, {50, 0, 50}, {50, 10, 500}, {25, 0.5, 12}, {10, 0.01, 1}}
	for _, test := range tests {
		NewWithT(t).Expect(Load{Size: test.size}.scaledSize(test.scale)).To(Equal(test.want), "%+v", test)
	}
}

func TestALoadAppliesOnlyToATargetWithItsProject(t *testing.T) {
	g := NewWithT(t)
	odhOnly := testbed.Target{Kind: testbed.Process, Implements: []api.Project{api.ProjectODH}}
	g.Expect(loadNamed(t, "toggle").appliesTo(odhOnly)).To(BeTrue())
	g.Expect(loadNamed(t, "preflight").appliesTo(odhOnly)).To(BeFalse())
	g.Expect(loadNamed(t, "preflight").appliesTo(testbed.Target{Kind: testbed.Reference})).To(BeTrue())
}

func TestEachLoadEndsOnlyOnItsEffect(t *testing.T) {
	off := clusterWith("Removed", ray.Key)
	on := clusterWith("Managed", ray.Key)
	stale := with(withCondition(on, "Ready", "True"), int64(1), "status", "observedGeneration")
	stale.SetGeneration(2)
	containers := func(container fields) fields {
		return fields{"template": fields{"spec": fields{"containers": []any{container}}}}
	}
	deployment := func(generation int64, image string) *object {
		obj := with(api.Object(api.Deployment, "apps", "ray"), containers(fields{"name": "main", "image": image}), "spec")
		obj.SetGeneration(generation)
		return obj
	}
	bundle := func(namespace, text string) *object {
		return with(api.Object(api.ConfigMap, namespace, "odh-trusted-ca-bundle"), text, "data", "odh-ca-bundle.crt")
	}
	validation := func(statuses ...string) *object {
		var entries []any
		for _, status := range statuses {
			entries = append(entries, fields{"verificationStatus": status})
		}
		return with(api.Object(api.PreflightValidation, "", "bench"), entries, "status", "modules")
	}
	notebook := workloads.Minimal(api.Notebook, "work", "n", profileName)
	injected := with(notebook, containers(fields{"resources": fields{"requests": fields{"cpu": "1"}}}), "spec")
	tests := []struct {
		load    string
		writes  int
		done    *object
		notDone []*object
	}{
		{"install", 1, withCondition(on, "Ready", "True"), []*object{on, withCondition(on, "Ready", "False"), stale}},
		{"toggle", 1, withCondition(on, "RayReady", "True"), []*object{on, withCondition(off, "RayReady", "True")}},
		{"restart", 1, withCondition(on, "RayReady", "True"), []*object{on}},
		{"drift", 1, deployment(3, "ray"), []*object{deployment(1, "ray"), deployment(2, "example.test/drifted")}},
		{"inject", 2, injected, []*object{notebook}},
		{"preflight", 1, validation("True", "True"), []*object{validation(), validation("True"), validation("True", "False")}},
		{"ca-bundle", 1, bundle("bench-00001", "# round 0."), []*object{
			bundle("bench-00001", "# round 1."), bundle("bench-00002", "# round 0."), bundle("apps", "# round 0."),
		}},
	}
	for _, test := range tests {
		t.Run(test.load, func(t *testing.T) {
			g := NewWithT(t)
			present := []client.Object{on.DeepCopy()}
			if test.load == "drift" {
				present = append(present, deployment(1, "ray"))
			}
			runner := runnerOn(t, fakeCluster(nil, present...), 2)
			work, err := loadNamed(t, test.load).nextChange(t.Context(), runner)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(work.writes).To(HaveLen(test.writes))
			g.Expect(work.restart).To(Equal(test.load == "restart"))
			g.Expect(work.hasEffect(test.done)).To(BeTrue())
			for _, obj := range test.notDone {
				g.Expect(work.hasEffect(obj)).To(BeFalse(), "%v", obj)
			}
		})
	}
}

func TestOnlyALaterRoundDeletesWhatTheLastOneCreated(t *testing.T) {
	g := NewWithT(t)
	obj := api.Object(api.ConfigMap, "work", "left")
	runner := runnerOn(t, fakeCluster(nil, obj.DeepCopy()), 1)
	g.Expect(runner.deleteFromLastRound(t.Context(), obj)).To(Succeed())
	g.Expect(runner.Read(t.Context(), obj).Err).NotTo(HaveOccurred())
	runner.roundsBegun++
	g.Expect(runner.deleteFromLastRound(t.Context(), obj)).To(Succeed())
	g.Expect(runner.Read(t.Context(), obj).Err).To(MatchError(ContainSubstring("not found")))
}

func TestALoadThatCannotBeSetUpFailsTheTargetAndSaysWhy(t *testing.T) {
	refuse := func(client.Object) error { return errors.New("refused") }
	crd := api.Object(api.CRD, "", api.CRDName(api.DSCInitialization))
	for name, want := range map[string]string{
		"toggle":     "setting up: initializing the platform: refused",
		"ca-bundle":  "setting up: creating the namespaces: refused",
		"inject":     "setting up: refused",
		"conversion": "setting up: no webhook converts a DSCInitialization, so there is nothing to measure",
		"admission":  "setting up: no webhook validates a DataScienceCluster, so there is nothing to measure",
	} {
		g := NewWithT(t)
		comparison := &Comparison{LoadResult: reports.LoadResult{Size: 1}}
		failure, err := Options{}.measure(t.Context(), fakeCluster(refuse, crd.DeepCopy()), loadNamed(t, name), comparison)
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(failure).To(MatchError(want), name)
	}
}

func TestAFaultOfTheOtherSideIsNotTheTargets(t *testing.T) {
	g := NewWithT(t)
	options := Options{Against: fakeCluster(func(client.Object) error { return errors.New("refused") })}
	failure, err := options.measure(t.Context(), fakeCluster(nil), loadNamed(t, "inject"), &Comparison{})
	g.Expect(failure).NotTo(HaveOccurred())
	g.Expect(err).To(MatchError("the other side, fake, could not do inject: setting up: refused"))
}

// The tests below run on synctest's clock, so their times are exact and take no real time.

func TestASlowAnswerDoesNotDelayTheNextWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		slow := func(client.Object) error { return await.Pause(t.Context(), 100*time.Millisecond) }
		runner := runnerOn(t, fakeCluster(slow), 3)
		work, err := loadNamed(t, "admission").nextChange(t.Context(), runner)
		g.Expect(err).NotTo(HaveOccurred())
		want := reports.Round{Latencies: []float64{100, 100, 100}, Seconds: 0.14, Changes: 3}
		g.Expect(runner.timeChange(t.Context(), work)).To(Equal(want))
	})
}

func TestARoundWaitsForEveryEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		slow := func(client.Object) error { return await.Pause(t.Context(), 5*time.Millisecond) }
		for _, effects := range []int{2, 3} {
			work := change{watch: await.Query{Kind: api.Notebook.Kind}, hasEffect: func(*object) bool { return true }, effects: effects}
			for _, name := range []string{"a", "b"} {
				notebook := api.Object(api.Notebook.Kind, "work", name)
				work.writes = append(work.writes, testbed.Request{Verb: testbed.Create, Object: notebook})
			}
			round, err := runnerOn(t, fakeCluster(slow), 2).timeChange(t.Context(), work)
			g.Expect(round.Latencies).To(Equal([]float64{5, 5}))
			if effects == 2 {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(MatchError(ContainSubstring("2 of 3 effects have shown")))
			}
		}
	})
}

func TestAllEffectsOfOneWriteCountFromThatWrite(t *testing.T) {
	start := time.Now()
	ends := []time.Time{start.Add(30 * time.Millisecond), start.Add(70 * time.Millisecond)}
	g := NewWithT(t)
	g.Expect(latencies(start, ends, 1)).To(Equal([]float64{30, 70}))
	g.Expect(latencies(start, ends, 2)).To(Equal([]float64{30, 50}))
}
