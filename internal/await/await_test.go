package await

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/odhsim/odhsim/internal/api"
)

var (
	widgetKind = api.Kind("example.test/v1", "Widget")
	widgets    = Query{Kind: widgetKind, Namespace: "ns"}
)

func widget(name string) *unstructured.Unstructured { return api.Object(widgetKind, "ns", name) }

// clientWith returns a fake client. Each watch of it calls script, which may write to the client, delivers the events
// that script returns, and then ends.
func clientWith(script func(client.Client) []watch.Event, objects ...client.Object) client.WithWatch {
	startWatch := func(_ context.Context, c client.WithWatch, _ client.ObjectList, _ ...client.ListOption) (watch.Interface, error) {
		events := script(c)
		watcher := watch.NewFakeWithChanSize(len(events), false)
		for _, event := range events {
			watcher.Action(event.Type, event.Object)
		}
		watcher.Stop()
		return watcher, nil
	}
	builder := fake.NewClientBuilder().WithScheme(runtime.NewScheme()).WithObjects(objects...)
	return builder.WithInterceptorFuncs(interceptor.Funcs{Watch: startWatch}).Build()
}

func noEvents(client.Client) []watch.Event { return nil }

func TestUntilSeesEachStateInOrder(t *testing.T) {
	g := NewWithT(t)
	c := clientWith(func(client.Client) []watch.Event {
		return []watch.Event{
			{Type: watch.Added, Object: widget("a")},
			{Type: watch.Modified, Object: widget("b")},
			{Type: watch.Deleted, Object: widget("b")},
			{Type: watch.Deleted, Object: widget("a")},
		}
	}, widget("b"))
	var states []string
	err := Until(t.Context(), c, widgets, func(objects []unstructured.Unstructured) error {
		names := ""
		for _, obj := range objects {
			names += obj.GetName()
		}
		states = append(states, names)
		return Gone(objects)
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(states).To(Equal([]string{"b", "ab", "ab", "a", ""}))
}

func TestUntilListsAgainWhenAWatchFails(t *testing.T) {
	g := NewWithT(t)
	c := clientWith(func(c client.Client) []watch.Event {
		g.Expect(c.Create(t.Context(), widget("a"))).To(Succeed())
		return []watch.Event{{Type: watch.Error, Object: widget("expired")}}
	})
	var found string
	g.Expect(Until(t.Context(), c, widgets, One(func(obj *unstructured.Unstructured) error {
		found = obj.GetName()
		return nil
	}))).To(Succeed())
	g.Expect(found).To(Equal("a"))
}

func TestUntilGivesTheLastComplaintWhenTimeRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := Until(ctx, clientWith(noEvents), widgets, Exists)
		NewWithT(t).Expect(err).To(And(MatchError(ErrAbsent), MatchError("Widget in ns: it does not exist")))
	})
}

func TestThroughoutCatchesAStateThatPasses(t *testing.T) {
	c := clientWith(func(client.Client) []watch.Event {
		return []watch.Event{{Type: watch.Added, Object: widget("a")}, {Type: watch.Deleted, Object: widget("a")}}
	})
	err := Throughout(t.Context(), c, widgets, Gone, nil)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`Widget "a" still exists`)))
}

func TestThroughoutChecksTheLastStateItself(t *testing.T) {
	g := NewWithT(t)
	done := make(chan struct{})
	close(done)
	g.Expect(Throughout(t.Context(), clientWith(noEvents), widgets, Gone, done)).To(Succeed())

	unreported := clientWith(func(c client.Client) []watch.Event {
		_ = c.Create(t.Context(), widget("a"))
		return nil
	})
	g.Expect(Throughout(t.Context(), unreported, widgets, Gone, done)).To(MatchError(ContainSubstring("still exists")))
}

func TestOnlyAnUnservedKindCountsAsEmpty(t *testing.T) {
	g := NewWithT(t)
	failingWith := func(err error) client.WithWatch {
		list := func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return err }
		return interceptor.NewClient(clientWith(noEvents), interceptor.Funcs{List: list})
	}
	g.Expect(Now(t.Context(), failingWith(&meta.NoKindMatchError{}), widgets, Gone)).To(Succeed())
	refused := errors.New("refused")
	query := For(widget("a"))
	query.Labels = labels.Set{"k": "v"}.AsSelector()
	g.Expect(Until(t.Context(), failingWith(refused), query, Gone)).To(MatchError(`Widget "a" labelled "k=v" in ns: refused`))
	g.Expect(Now(t.Context(), failingWith(refused), query, Gone)).To(MatchError(refused))
}

func TestNextSecondEndsOnAWholeSecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		start := time.Now()
		g.Expect(Pause(t.Context(), 300*time.Millisecond)).To(Succeed())
		g.Expect(NextSecond(t.Context())).To(Succeed())
		g.Expect(time.Since(start)).To(Equal(time.Second))
	})
}
