// Package testbed is the cluster that a target is judged on, as the rest of odhsim sees it: one interface, sessions that
// can be undone, and ways to wait for the target. Its two back ends are in simulated and existing.
package testbed

import (
	"context"

	"github.com/odhsim/odhsim/internal/defects"
)

// A Cluster is running until Stop is called.
type Cluster interface {
	// About returns how to reach the cluster, and what is known of it.
	About() *Info
	// NewSession starts a piece of work that can be undone. A cluster has one session at a time.
	NewSession(ctx context.Context) (*Session, error)
	// RestartTarget kills the operators that odhsim runs, wherever they are in their work, and starts them again.
	RestartTarget(ctx context.Context) error
	// TakeDefectHits returns the known defects that the reference has shown since the last call.
	TakeDefectHits() []defects.Hit

	// Bind returns a context that also ends when the cluster does, with the same cause.
	Bind(ctx context.Context) (context.Context, context.CancelFunc)
	// CauseOfFailure returns why the cluster has ended, if a request has failed because of that, and else nil.
	CauseOfFailure(failure error) error
	// Stop ends every process and removes every file, or puts an existing cluster back as it was. It may be called more than once.
	Stop() error
}
