package testbed

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

// Unavailable says why something cannot be done on this cluster. It is no fault of the target.
type Unavailable string

func (u Unavailable) Error() string { return string(u) }

// A Session is a piece of work on a cluster that Close undoes. A cluster has one session at a time.
type Session struct {
	*Cluster
	// Namespace is empty of objects, ready for pods, and the session's to use.
	Namespace string

	undoer    undoer
	restarted bool

	mu sync.Mutex
	// wrote is set once a request that is no dry run has been sent.
	wrote bool
	// created are the session's own objects.
	created []*unstructured.Unstructured
	own     map[types.UID]bool
}

// NewSession starts a session.
func (c *Cluster) NewSession(ctx context.Context) (*Session, error) {
	if failure := c.dirty.Load(); failure != nil {
		return nil, fmt.Errorf("earlier work could not be undone: %w", *failure)
	}
	if err := c.prepareNamespace(ctx); err != nil {
		return nil, err
	}
	s := &Session{Cluster: c, Namespace: c.namespace, own: map[types.UID]bool{}}
	if c.Simulated() {
		s.undoer = newSimulatedUndoer(s)
	} else {
		s.undoer = existingUndoer{s}
	}
	return s, nil
}

// Do sends a request and remembers how to undo it.
func (s *Session) Do(ctx context.Context, request Request) Response {
	if s.ReadOnly != "" && (!request.DryRun || request.Verb == Delete) {
		return Response{Err: Unavailable(s.ReadOnly)}
	}
	existed, err := s.undoer.prepare(ctx, &request)
	if err != nil {
		return Response{Err: err}
	}
	s.mu.Lock()
	s.wrote = s.wrote || !request.DryRun
	s.mu.Unlock()

	var response Response
	obj := request.Object.DeepCopy()
	response.Err = s.undoer.write(context.WithValue(ctx, warningsKey{}, &response.Warnings), request, obj)
	if response.Err != nil {
		return response
	}
	if !existed && !request.DryRun && request.Verb != Delete {
		response.Err = s.adopt(ctx, obj)
	}
	if response.Err == nil {
		response.Object = obj
	}
	return response
}

// adopt notes an object that the session has created. If that is a namespace, it waits until pods can be made in it.
func (s *Session) adopt(ctx context.Context, obj *unstructured.Unstructured) error {
	s.mu.Lock()
	s.created = append(s.created, obj.DeepCopy())
	s.own[obj.GetUID()] = true
	s.mu.Unlock()
	if obj.GroupVersionKind() != api.Namespace {
		return nil
	}
	return s.awaitDefaultAccount(ctx, obj.GetName())
}

func (s *Session) isOwn(obj *unstructured.Unstructured) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.own[obj.GetUID()]
}

// stored reads an object in its kind's stored version, which loses nothing. It is nil if there is none.
func (s *Session) stored(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	mapping, err := api.Mapping(s.Client.RESTMapper(), obj.GroupVersionKind().GroupKind())
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	live := api.Object(mapping.GroupVersionKind, "", "")
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(obj), live); err != nil {
		return nil, ignoreAbsent(err)
	}
	return live, nil
}

func ignoreAbsent(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// Await waits, as long as the target is allowed, for a check to pass.
func (s *Session) Await(ctx context.Context, query await.Query, check await.Check) error {
	ctx, cancel := context.WithTimeout(ctx, s.Target.Timeout)
	defer cancel()
	return await.Until(ctx, s.Client, query, check)
}

// Restart restarts the operators, and has Close do so again, since they read some things only at start.
func (s *Session) Restart(ctx context.Context) error {
	s.restarted = true
	return s.Cluster.Restart(ctx)
}

// Read gets the object that obj names, with the server's warnings.
func (s *Session) Read(ctx context.Context, obj *unstructured.Unstructured) Response {
	var response Response
	ctx = context.WithValue(ctx, warningsKey{}, &response.Warnings)
	read := api.Object(obj.GroupVersionKind(), "", "")
	response.Err = s.Client.Get(ctx, client.ObjectKeyFromObject(obj), read)
	if response.Err == nil {
		response.Object = read
	}
	return response
}
