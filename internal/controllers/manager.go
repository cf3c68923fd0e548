// Package controllers runs a controller-runtime manager the way that every part of odhsim needs one.
package controllers

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/odhsim/odhsim/internal/api"
)

// Logger returns a logger that writes warnings and errors as plain lines.
func Logger(w io.Writer) logr.Logger {
	return logr.FromSlogHandler(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// NewManager returns a manager that opens no port and can share a process with others. Its client reads
// typed objects from the cache and unstructured ones from the server. Reconcilers see the values of ctx.
func NewManager(ctx context.Context, cfg *rest.Config, log io.Writer, byObject map[client.Object]cache.ByObject) (manager.Manager, error) {
	return manager.New(cfg, manager.Options{
		Scheme:      api.Scheme,
		Logger:      Logger(log),
		Metrics:     metrics.Options{BindAddress: "0"},
		BaseContext: func() context.Context { return context.WithoutCancel(ctx) },
		Controller:  config.Controller{SkipNameValidation: new(true)},
		Cache:       cache.Options{ByObject: byObject, DefaultTransform: dropUnreadFields},
	})
}

// dropUnreadFields keeps large fields that no controller reads out of the cache.
func dropUnreadFields(in any) (any, error) {
	open, isUnstructured := in.(*unstructured.Unstructured)
	if isUnstructured && open.GroupVersionKind() == api.CRD {
		unstructured.RemoveNestedField(open.Object, "spec", "versions")
	}
	if obj, isObject := in.(client.Object); isObject {
		obj.SetManagedFields(nil)
	}
	return in, nil
}

// Start runs mgr in the background until stop is called or ctx ends, and calls fail if it ends by itself.
func Start(ctx context.Context, mgr manager.Manager, fail func(error)) (stop func(), err error) {
	ctx, cancel := context.WithCancelCause(logr.NewContext(ctx, mgr.GetLogger()))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		err := mgr.Start(ctx)
		if err != nil && ctx.Err() == nil {
			cancel(err)
			fail(err)
		}
	}()
	stop = func() {
		cancel(errors.New("stopped"))
		<-stopped
	}
	select {
	case <-mgr.Elected():
		return stop, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
