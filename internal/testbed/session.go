package testbed

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// Unavailable says why something cannot be done on this cluster. It is no fault of the target.
type Unavailable string

func (u Unavailable) Error() string { return string(u) }

// An Undoer is how a session writes to one kind of cluster, so that it can take the writes back.
type Undoer interface {
	// Prepare refuses a request that could not be undone, or notes what it is about to change. It may change the verb.
	// existed is set if the object is known to be there already.
	Prepare(ctx context.Context, request *Request) (existed bool, err error)
	// RestartTarget restarts the operators now, and again when the session is undone, since they read some things only at start.
	RestartTarget(ctx context.Context) error
	// Undo takes back all that the session has done.
	Undo(ctx context.Context) error
}

// Sessions hands out the sessions of one cluster. A back end embeds it.
type Sessions struct {
	Info     *Info
	Activity Activity
	// Namespace is where the sessions work. It is made on first use, unless the cluster is read-only.
	Namespace string
	NewUndoer func(*Session) Undoer
	// Uninterruptible has writes and their undoing carried through even after Ctrl-C, for a cluster that outlives odhsim.
	Uninterruptible bool

	mu             sync.Mutex
	namespaceReady bool
	// notUndone is why an earlier session could not be undone.
	notUndone error
}

// NewSession starts a session.
func (all *Sessions) NewSession(ctx context.Context) (*Session, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.notUndone != nil {
		return nil, fmt.Errorf("earlier work could not be undone: %w", all.notUndone)
	}
	if !all.namespaceReady && all.Info.ReadOnly == "" {
		if err := all.Info.supplyNamespace(ctx, all.Namespace); err != nil {
			return nil, fmt.Errorf("making a namespace to work in: %w", err)
		}
		all.namespaceReady = true
	}
	s := &Session{Info: all.Info, Namespace: all.Namespace, all: all, activity: all.Activity}
	s.undoer = all.NewUndoer(s)
	return s, nil
}

// A Session is a piece of work on a cluster that Close undoes.
type Session struct {
	*Info
	// Namespace is empty of objects, ready for pods, and the session's to use.
	Namespace string

	all      *Sessions
	activity Activity
	undoer   Undoer

	mu      sync.Mutex
	created []*unstructured.Unstructured
}

// Do sends a request and remembers how to undo it.
func (s *Session) Do(ctx context.Context, request Request) Response {
	if s.ReadOnly != "" && (!request.DryRun || request.Verb == Delete) {
		return Response{Err: Unavailable(s.ReadOnly)}
	}
	existed, err := s.undoer.Prepare(ctx, &request)
	if err != nil {
		return Response{Err: err}
	}
	sending := ctx
	if s.all.Uninterruptible {
		// Without the answer, we would not know to delete what was created.
		var cancel context.CancelFunc
		sending, cancel = context.WithTimeout(context.WithoutCancel(ctx), s.Target.Timeout)
		defer cancel()
	}
	response := s.Send(sending, request)
	if response.Err != nil || existed || request.DryRun || request.Verb == Delete {
		return response
	}
	s.mu.Lock()
	s.created = append(s.created, response.Object.DeepCopy())
	s.mu.Unlock()
	if response.Object.GroupVersionKind() == api.Namespace {
		if err := s.AwaitDefaultAccount(ctx, response.Object.GetName()); err != nil {
			return Response{Err: err}
		}
	}
	return response
}

// Created reports whether the session has created this very object.
func (s *Session) Created(obj *unstructured.Unstructured) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.created, func(own *unstructured.Unstructured) bool { return own.GetUID() == obj.GetUID() })
}

// Read gets the object that obj names, with the server's warnings.
func (s *Session) Read(ctx context.Context, obj *unstructured.Unstructured) Response {
	var response Response
	read := api.Object(obj.GroupVersionKind(), "", "")
	response.Err = s.Client.Get(collectingWarnings(ctx, &response.Warnings), client.ObjectKeyFromObject(obj), read)
	if response.Err == nil {
		response.Object = read
	}
	return response
}

// RestartTarget restarts the operators, and has Close do so again.
func (s *Session) RestartTarget(ctx context.Context) error { return s.undoer.RestartTarget(ctx) }

// Close deletes what the session created. On a simulated cluster it also deletes what the operators created
// meanwhile, and puts back the objects, nodes and timers that the session changed. On an existing one, what the
// operator did is taken back by the cluster's Stop.
func (s *Session) Close(ctx context.Context) error {
	if s.all.Uninterruptible {
		ctx = context.WithoutCancel(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, timeoutsToUndo*s.Target.Timeout)
	defer cancel()
	err := s.undoer.Undo(limited)
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		s.all.mu.Lock()
		s.all.notUndone = err
		s.all.mu.Unlock()
	}
	return fmt.Errorf("cleaning up: %w", err)
}
