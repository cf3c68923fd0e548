package controllers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// conflictPause gives the cache time to catch up.
const conflictPause = 20 * time.Millisecond

type trackerKey struct{}

// TrackPasses returns a context for NewManager. That manager calls begin before each pass of a reconciler, and end after it.
func TrackPasses(ctx context.Context, begin func() (end func())) context.Context {
	return context.WithValue(ctx, trackerKey{}, begin)
}

// BeginPass tells the manager's tracker of a pass, if it has one.
func BeginPass(ctx context.Context) (end func()) {
	if begin, tracked := ctx.Value(trackerKey{}).(func() func()); tracked {
		return begin()
	}
	return func() {}
}

// Reconciler turns pass into a reconciler. It logs no error when the object has gone, the cache is behind, or the
// manager is stopping.
func Reconciler(pass func(context.Context, client.ObjectKey) error) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		end := BeginPass(ctx)
		defer end()
		err := pass(ctx, request.NamespacedName)
		if apierrors.IsConflict(err) {
			return reconcile.Result{RequeueAfter: conflictPause}, nil
		}
		if ctx.Err() != nil {
			return reconcile.Result{}, nil // Stopping is no error.
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
}
