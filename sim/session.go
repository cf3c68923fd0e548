package sim

import (
	"context"

	"github.com/odhsim/odhsim/internal/testbed"
)

// A Session is a piece of work on a cluster that Close undoes. A cluster has one session at a time.
type Session struct {
	// Namespace is empty of objects, ready for pods, and the session's to use.
	Namespace string

	inner *testbed.Session
}

// A Request is one write: a Verb and an Object, and optionally Status, DryRun, or Lenient to let unknown fields through.
type Request = testbed.Request

// A Response is the server's answer: the Object and any Warnings, or Err.
type Response = testbed.Response

// The verbs of a Request. Patch is a JSON merge patch, and Apply is forced server-side apply.
const (
	Create = testbed.Create
	Update = testbed.Update
	Patch  = testbed.Patch
	Apply  = testbed.Apply
	Delete = testbed.Delete
)

// NewSession starts a session.
func (c *Cluster) NewSession(ctx context.Context) (*Session, error) {
	inner, err := testbed.Unwrap(c).NewSession(ctx)
	if err != nil {
		return nil, err
	}
	return &Session{Namespace: inner.Namespace, inner: inner}, nil
}

// Do sends a request and remembers how to undo it.
func (s *Session) Do(ctx context.Context, request Request) Response { return s.inner.Do(ctx, request) }

// Initialize creates a DSCInitialization with a spec, and waits until components can be set up.
func (s *Session) Initialize(ctx context.Context, spec map[string]any) error {
	return s.inner.Initialize(ctx, spec)
}

// Close undoes what was written through the session, and on a simulated cluster what the operators made of it.
func (s *Session) Close(ctx context.Context) error { return s.inner.Close(ctx) }
