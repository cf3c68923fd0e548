package testbed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

const parallelDeletes = 8

// An undoer is how a session writes to one kind of cluster, so that it can take the writes back.
type undoer interface {
	// prepare refuses a request that could not be undone, or notes what it is about to change. It may change the verb.
	// existed is set if the object is known to be there already.
	prepare(ctx context.Context, request *Request) (existed bool, err error)
	// write sends a request, and leaves the answer in obj.
	write(ctx context.Context, request Request, obj *unstructured.Unstructured) error
	// remove deletes an object that was made during the session, and returns once it has gone.
	remove(ctx context.Context, obj *unstructured.Unstructured) error
	// undo takes back all that the session has done.
	undo(ctx context.Context) error
}

// Close deletes what the session created. On a simulated cluster it also deletes what the operators created
// meanwhile, and puts back the objects, nodes and timers that the session changed. On an existing one, what the
// operator did is taken back by the cluster's Stop.
func (s *Session) Close(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, 2*s.Target.Timeout)
	defer cancel()
	err := s.undoer.undo(limited)
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		s.dirty.Store(&err)
	}
	return fmt.Errorf("cleaning up: %w", err)
}

// deleteOwn takes the DataScienceCluster first, since it keeps the DSCInitialization from going, and namespaces and CRDs last.
func (s *Session) deleteOwn(ctx context.Context) error {
	var first, middle, last []*unstructured.Unstructured
	for _, obj := range s.created {
		switch obj.GroupVersionKind().GroupKind() {
		case api.DataScienceCluster.GroupKind():
			first = append(first, obj)
		case api.Namespace.GroupKind(), api.CRD.GroupKind():
			last = append(last, obj)
		default:
			middle = append(middle, obj)
		}
	}
	var err error
	for _, objects := range [][]*unstructured.Unstructured{first, middle, last} {
		err = errors.Join(err, s.removeAll(ctx, objects))
	}
	return err
}

func (s *Session) removeAll(ctx context.Context, objects []*unstructured.Unstructured) error {
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for _, obj := range objects {
		group.Go(func() error { return ignoreAbsent(s.undoer.remove(ctx, obj)) })
	}
	return group.Wait()
}

// deleteExactly deletes an object, but not another that has taken its name. lingers is set if it may not have gone yet.
func (s *Session) deleteExactly(ctx context.Context, obj *unstructured.Unstructured) (lingers bool, err error) {
	uid := obj.GetUID()
	err = s.Client.Delete(ctx, obj, client.Preconditions{UID: &uid}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsConflict(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	kind := obj.GroupVersionKind()
	// The operator may be just about to give a DSCInitialization its finalizer.
	return len(obj.GetFinalizers()) > 0 || kind == api.Namespace || kind == api.CRD || kind == api.DSCInitialization, nil
}

func (s *Session) awaitGone(ctx context.Context, obj *unstructured.Unstructured) error {
	isSuccessor := func(other unstructured.Unstructured) bool { return other.GetUID() != obj.GetUID() }
	return await.Until(ctx, s.Client, await.For(obj), func(objects []unstructured.Unstructured) error {
		return await.Gone(slices.DeleteFunc(objects, isSuccessor))
	})
}
