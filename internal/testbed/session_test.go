package testbed

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/manifest"
)

const (
	settle  = time.Second
	timeout = time.Minute
)

var (
	configMap = api.Kind("v1", "ConfigMap")
	account   = api.Kind("v1", "ServiceAccount")
)

// A backEnd is a cluster in memory, whose target does what a test tells it to.
type backEnd struct {
	*Info
	*Lifetime
	*Sessions
	session  *Session
	restarts int
	undoErr  error

	mu          sync.Mutex
	lastRequest time.Time
	// computesUntil is zero for a target that has no program of its own.
	computesUntil time.Time
	// outOfWorkAt is zero for a target that shows no metrics.
	outOfWorkAt time.Time
	removed     []string
}

// newBackEnd returns one that holds these objects, and in which the namespaces "work" and "team" can have pods.
func newBackEnd(t *testing.T, objects ...client.Object) *backEnd {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{
		configMap.GroupVersion(), api.Deployment.GroupVersion(), api.DataScienceCluster.GroupVersion(),
	})
	for _, kind := range []schema.GroupVersionKind{configMap, account, api.Deployment} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	mapper.Add(api.Namespace, meta.RESTScopeRoot)
	mapper.Add(api.DataScienceCluster, meta.RESTScopeRoot)
	objects = append(objects, api.Object(account, "work", "default"), api.Object(account, "team", "default"))
	store := fake.NewClientBuilder().WithScheme(runtime.NewScheme()).WithRESTMapper(mapper).WithObjects(objects...)
	for _, kind := range []schema.GroupVersionKind{configMap, account, api.DataScienceCluster} {
		store.WithIndex(api.Object(kind, "", ""), "metadata.name", func(obj client.Object) []string { return []string{obj.GetName()} })
	}
	store.WithTypeConverters(managedfields.NewDeducedTypeConverter())
	store.WithInterceptorFuncs(interceptor.Funcs{Watch: watchUntilDone})

	b := &backEnd{Lifetime: NewLifetime(t.Context()), lastRequest: time.Now()}
	b.Info = &Info{Client: store.Build(), FieldManager: "test", Target: Target{Settle: settle, Timeout: timeout}}
	b.Sessions = &Sessions{Info: b.Info, Activity: b, Namespace: "work", NewUndoer: func(*Session) Undoer { return b }}
	var err error
	b.session, err = b.NewSession(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return b
}

// watchUntilDone ends a watch with its context, as a real client does and the fake one does not.
func watchUntilDone(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
	watcher, err := c.Watch(ctx, list, opts...)
	if err == nil {
		context.AfterFunc(ctx, watcher.Stop)
	}
	return watcher, err
}

func (b *backEnd) Prepare(ctx context.Context, request *Request) (bool, error) {
	live, err := b.ReadStored(ctx, request.Object)
	return live != nil, err
}

func (b *backEnd) RestartTarget(context.Context) error {
	b.restarts++
	return nil
}

func (b *backEnd) TakeDefectHits() []defects.Hit { return nil }

func (b *backEnd) Undo(ctx context.Context) error {
	return errors.Join(b.undoErr, b.session.RemoveCreated(ctx, b.remove))
}

func (b *backEnd) remove(ctx context.Context, obj *unstructured.Unstructured) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.removed = append(b.removed, obj.GetKind()+" "+obj.GetName())
	_, err := b.DeleteExactly(ctx, obj)
	return err
}

func (b *backEnd) SilentFor() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Since(b.lastRequest)
}

func (b *backEnd) NoteWork() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastRequest = time.Now()
}

func (b *backEnd) CPUSeconds(context.Context) (float64, bool) {
	return min(time.Since(b.computesUntil), 0).Seconds(), !b.computesUntil.IsZero()
}

func (b *backEnd) IsOutOfWork(context.Context, time.Duration) bool {
	return !b.outOfWorkAt.IsZero() && !time.Now().Before(b.outOfWorkAt)
}

func TestASessionRemovesOnlyWhatItCreatedAndInAnOrderThatWorks(t *testing.T) {
	g := NewWithT(t)
	b := newBackEnd(t, api.Object(configMap, "work", "theirs"))
	for _, request := range []Request{
		{Verb: Create, Object: api.Object(api.Namespace, "", "team")},
		{Verb: Create, Object: api.Object(configMap, "work", "ours")},
		{Verb: Create, Object: api.Object(api.DataScienceCluster, "", "platform")},
		{Verb: Create, Object: api.Object(configMap, "work", "dry"), DryRun: true},
		{Verb: Patch, Object: api.Object(configMap, "work", "theirs")},
		{Verb: Delete, Object: api.Object(configMap, "work", "ours")},
	} {
		g.Expect(b.session.Do(t.Context(), request).Err).To(Succeed())
	}
	g.Expect(b.session.Close(t.Context())).To(Succeed())
	g.Expect(b.removed).To(Equal([]string{"DataScienceCluster platform", "ConfigMap ours", "Namespace team"}))
	g.Expect(b.session.Read(t.Context(), api.Object(configMap, "work", "theirs")).Object).NotTo(BeNil())
	g.Expect(b.session.Read(t.Context(), api.Object(configMap, "work", "dry")).Refused()).To(BeTrue())
}

func TestAReadOnlyClusterTakesOnlyDryRunsThatDeleteNothing(t *testing.T) {
	g := NewWithT(t)
	b := newBackEnd(t, api.Object(configMap, "work", "theirs"))
	b.ReadOnly = "hands off"
	obj := api.Object(configMap, "work", "theirs")

	g.Expect(b.session.Do(t.Context(), Request{Verb: Patch, Object: obj, DryRun: true}).Err).To(Succeed())
	for _, request := range []Request{{Verb: Patch, Object: obj}, {Verb: Delete, Object: obj, DryRun: true}} {
		response := b.session.Do(t.Context(), request)
		g.Expect(response.Err).To(Equal(Unavailable("hands off")))
		g.Expect(response.Refused()).To(BeFalse())
	}
}

func TestNoSessionFollowsOneThatCouldNotBeUndone(t *testing.T) {
	g := NewWithT(t)
	b := newBackEnd(t)
	b.undoErr = errDied
	g.Expect(b.session.Close(t.Context())).To(MatchError(errDied))
	g.Expect(b.NewSession(t.Context())).Error().To(MatchError(errDied))
}

func TestAnObjectHasGoneOnceAnotherHasItsName(t *testing.T) {
	successor := api.Object(configMap, "work", "a")
	successor.SetUID("new")
	deleted := successor.DeepCopy()
	deleted.SetUID(types.UID("old"))
	NewWithT(t).Expect(newBackEnd(t, successor).AwaitGone(t.Context(), deleted)).To(Succeed())
}

func TestADumpAppliesInOrderWithoutWhatItsServerAdded(t *testing.T) {
	g := NewWithT(t)
	objects, err := manifest.Objects("dump.yaml", []byte(`
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: team, resourceVersion: "7", finalizers: [a/b]}, status: {a: b}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: team}}
---
{apiVersion: example.test/v1, kind: Unknown, metadata: {name: a}}
`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(InOrder(objects)).To(HaveExactElements(HaveField("GetKind()", "ConfigMap"), Equal(objects[0]), Equal(objects[2])))
	g.Expect(Portable(objects[0].Unstructured)).To(Equal(api.Object(api.Deployment, "team", "a")))

	b := newBackEnd(t)
	g.Expect(ApplyAll(t.Context(), b, objects)).To(MatchError(HavePrefix(`dump.yaml:6: Unknown "a"`)))
	g.Expect(b.ReadStored(t.Context(), api.Object(api.Namespace, "", "team"))).NotTo(BeNil())
	g.Expect(b.ReadStored(t.Context(), objects[0].Unstructured)).To(HaveField("GetFinalizers()", BeEmpty()))
}
