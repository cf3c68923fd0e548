package controllers

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
)

func TestOnlyARealFailureOfAPassIsReported(t *testing.T) {
	failure := errors.New("failed")
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	for _, row := range []struct {
		name               string
		ctx                context.Context
		err                error
		reported, requeued bool
	}{
		{name: "success", ctx: t.Context()},
		{name: "gone", ctx: t.Context(), err: apierrors.NewNotFound(schema.GroupResource{}, "a")},
		{name: "conflict", ctx: t.Context(), err: apierrors.NewConflict(schema.GroupResource{}, "a", failure), requeued: true},
		{name: "stopping", ctx: stopped, err: failure},
		{name: "failure", ctx: t.Context(), err: failure, reported: true},
	} {
		pass := func(context.Context, client.ObjectKey) error { return row.err }
		result, err := Reconciler(pass)(row.ctx, reconcile.Request{})
		if (err != nil) != row.reported || (result.RequeueAfter > 0) != row.requeued {
			t.Errorf("%s: got %v, %v", row.name, result, err)
		}
	}
}

// managerOf returns a manager whose only work is run.
func managerOf(ctx context.Context, t *testing.T, run manager.RunnableFunc) manager.Manager {
	t.Helper()
	g := NewWithT(t)
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	mgr, err := NewManager(ctx, &rest.Config{Host: server.URL}, io.Discard, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(mgr.Add(run)).To(Succeed())
	return mgr
}

func TestAManagersPassesAreTracked(t *testing.T) {
	g := NewWithT(t)
	var events []string
	tracking := TrackPasses(t.Context(), func() func() {
		events = append(events, "begin")
		return func() { events = append(events, "end") }
	})
	passed := make(chan struct{})
	mgr := managerOf(tracking, t, func(ctx context.Context) error {
		defer close(passed)
		_, err := Reconciler(func(context.Context, client.ObjectKey) error {
			events = append(events, "pass")
			return nil
		})(ctx, reconcile.Request{})
		return err
	})
	stop, err := Start(t.Context(), mgr, func(err error) { t.Error(err) })
	g.Expect(err).NotTo(HaveOccurred())
	<-passed
	stop()
	g.Expect(events).To(Equal([]string{"begin", "pass", "end"}))
}

func TestAManagerThatEndsByItselfIsReported(t *testing.T) {
	broken := errors.New("broken")
	failures := make(chan error, 1)
	mgr := managerOf(t.Context(), t, func(context.Context) error { return broken })
	// Start may return before or after the failure.
	_, _ = Start(t.Context(), mgr, func(err error) { failures <- err })
	NewWithT(t).Expect(<-failures).To(MatchError(broken))
}

func TestTheCacheDropsSchemasAndManagedFields(t *testing.T) {
	g := NewWithT(t)
	crd := api.Object(api.CRD, "", "a")
	crd.Object["spec"] = map[string]any{"group": "g", "versions": []any{}}
	crd.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "m"}})
	g.Expect(dropUnreadFields(crd)).To(BeIdenticalTo(crd))
	g.Expect(crd.Object["spec"]).To(Equal(map[string]any{"group": "g"}))
	g.Expect(crd.GetManagedFields()).To(BeEmpty())
}
