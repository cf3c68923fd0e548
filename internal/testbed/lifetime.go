package testbed

import (
	"context"
	"errors"
	"slices"
	"sync"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/odhsim/odhsim/internal/await"
)

var errStopped = errors.New("the cluster was stopped")

// A Lifetime lasts until a cluster is stopped or one of its processes dies, and holds what must be done then.
type Lifetime struct {
	ctx context.Context
	end context.CancelCauseFunc

	mu       sync.Mutex
	cleanups []func() error
}

// NewLifetime returns one that has the values of ctx, but does not end with it.
func NewLifetime(ctx context.Context) *Lifetime {
	l := &Lifetime{}
	l.ctx, l.end = context.WithCancelCause(context.WithoutCancel(ctx))
	return l
}

// Begin runs the start of a cluster, which ctx can interrupt. If the start fails, all that it began is stopped.
func (l *Lifetime) Begin(ctx context.Context, start func(lifetime context.Context) error) error {
	stopWatching := context.AfterFunc(ctx, func() { l.End(context.Cause(ctx)) })
	defer stopWatching()
	err := start(l.ctx)
	if err == nil {
		return nil
	}
	// A process that died says more than the requests that failed with it.
	if cause := l.CauseOfFailure(err); cause != nil {
		err = cause
	}
	return errors.Join(err, l.Stop())
}

// Context ends with the lifetime.
func (l *Lifetime) Context() context.Context { return l.ctx }

// End ends the lifetime for a cause. Stop must still be called.
func (l *Lifetime) End(cause error) { l.end(cause) }

// OnStop adds a clean-up, which runs before those that were added earlier.
func (l *Lifetime) OnStop(cleanup func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleanups = append(l.cleanups, cleanup)
}

// AfterStop adds a clean-up that runs after all the others.
func (l *Lifetime) AfterStop(cleanup func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cleanups = slices.Insert(l.cleanups, 0, cleanup)
}

// Stop ends the lifetime and runs the clean-ups, once.
func (l *Lifetime) Stop() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end(errStopped)
	var err error
	for _, cleanup := range slices.Backward(l.cleanups) {
		err = errors.Join(err, cleanup())
	}
	l.cleanups = nil
	return err
}

// CauseOfFailure returns why the lifetime has ended, or nil if it has not. A lost connection can be seen just before
// the death of the server is, so after such a failure it waits a moment for that.
func (l *Lifetime) CauseOfFailure(failure error) error {
	if utilnet.IsConnectionRefused(failure) || utilnet.IsConnectionReset(failure) || utilnet.IsProbableEOF(failure) {
		_ = await.Pause(l.ctx, timeToNoticeADeath)
	}
	return context.Cause(l.ctx)
}

// Bind returns a context that also ends with the lifetime, and has the same cause.
func (l *Lifetime) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	unbind := context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })
	return ctx, func() {
		unbind()
		cancel(context.Canceled)
	}
}
