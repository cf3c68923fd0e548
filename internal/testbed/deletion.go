package testbed

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

// This file holds what both back ends use to undo a session.

const parallelDeletes = 8

// A Remover deletes an object in a back end's own way, and returns once it has gone.
type Remover func(ctx context.Context, obj *unstructured.Unstructured) error

// RemoveCreated removes the session's own objects. The DataScienceCluster goes first, since it keeps the DSCInitialization
// from going, and namespaces and CRDs go last.
func (s *Session) RemoveCreated(ctx context.Context, remove Remover) error {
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
		err = errors.Join(err, remove.All(ctx, objects))
	}
	return err
}

// All removes objects side by side. One that has already gone is no error.
func (remove Remover) All(ctx context.Context, objects []*unstructured.Unstructured) error {
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for _, obj := range objects {
		group.Go(func() error { return IgnoreAbsent(remove(ctx, obj)) })
	}
	return group.Wait()
}

// IgnoreAbsent drops an error that says that an object, or its whole kind, is not there.
func IgnoreAbsent(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// ReadStored reads an object in its kind's stored version, which loses nothing. It is nil if there is none.
func (i *Info) ReadStored(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	mapping, err := api.Mapping(i.Client.RESTMapper(), obj.GroupVersionKind().GroupKind())
	if err != nil {
		return nil, IgnoreAbsent(err)
	}
	live := api.Object(mapping.GroupVersionKind, "", "")
	if err := i.Client.Get(ctx, client.ObjectKeyFromObject(obj), live); err != nil {
		return nil, IgnoreAbsent(err)
	}
	return live, nil
}

// DeleteExactly deletes an object, but not another that has taken its name. lingers is set if it may not have gone yet.
func (i *Info) DeleteExactly(ctx context.Context, obj *unstructured.Unstructured) (lingers bool, err error) {
	uid := obj.GetUID()
	err = i.Client.Delete(ctx, obj, client.Preconditions{UID: &uid}, client.PropagationPolicy(metav1.DeletePropagationBackground))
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

// AwaitGone waits for an object to go. Another that takes its name does not count.
func (i *Info) AwaitGone(ctx context.Context, obj *unstructured.Unstructured) error {
	isSuccessor := func(other unstructured.Unstructured) bool { return other.GetUID() != obj.GetUID() }
	return await.Until(ctx, i.Client, await.For(obj), func(objects []unstructured.Unstructured) error {
		return await.Gone(slices.DeleteFunc(objects, isSuccessor))
	})
}
