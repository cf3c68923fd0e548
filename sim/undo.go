package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/controlplane"
	"github.com/odhsim/odhsim/sim/install"
)

const parallelDeletes = 8

// Close deletes what the session created. On a simulated cluster it also deletes what the operators created
// meanwhile, and puts back the objects, nodes and timers that the session changed.
func (s *Session) Close(ctx context.Context) error {
	defer s.stopObserving()
	limited, cancel := context.WithTimeout(ctx, 2*s.Target.Timeout)
	defer cancel()
	err := s.undo(limited)
	if err == nil {
		return nil
	} else if ctx.Err() == nil {
		s.dirty.Store(&err)
	}
	return fmt.Errorf("cleaning up: %w", err)
}

func (s *Session) undo(ctx context.Context) error {
	changed := s.wrote
	if err := s.deleteOwn(ctx); err != nil || !s.Simulated() {
		return err
	}
	s.SetTimers(s.setup.Timers)
	for _, original := range s.originals {
		if err := s.restore(ctx, original); err != nil {
			return fmt.Errorf("restoring %s %q: %w", original.GetKind(), original.GetName(), err)
		}
	}
	if s.restarted {
		if err := s.Cluster.Restart(ctx); err != nil {
			return err
		}
	}
	if changed {
		if err := s.sweep(ctx); err != nil {
			return err
		}
		if err := await.Until(ctx, s.Client, await.Query{Kind: api.Pod, Namespace: s.Namespace}, await.Gone); err != nil {
			return err
		}
	}
	if !changed && !s.Fleet.Disturbed() {
		return nil
	}
	return s.Fleet.Reset(ctx, s.setup.nodes)
}

// deleteOwn takes the DataScienceCluster first, since it keeps the DSCInitialization from going, and namespaces and CRDs last.
func (s *Session) deleteOwn(ctx context.Context) error {
	var rounds [3][]*unstructured.Unstructured
	for _, obj := range s.created {
		round := 1
		switch obj.GroupVersionKind().GroupKind() {
		case api.DataScienceCluster.GroupKind():
			round = 0
		case api.Namespace.GroupKind(), api.CRD.GroupKind():
			round = 2
		}
		rounds[round] = append(rounds[round], obj)
	}
	var err error
	for _, objects := range rounds {
		err = errors.Join(err, s.removeAll(ctx, objects))
	}
	return err
}

func (s *Session) removeAll(ctx context.Context, objects []*unstructured.Unstructured) error {
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for _, obj := range objects {
		group.Go(func() error { return ignoreAbsent(s.remove(ctx, obj)) })
	}
	return group.Wait()
}

func (s *Session) remove(ctx context.Context, created *unstructured.Unstructured) error {
	obj, err := s.stored(ctx, created)
	if obj == nil || !s.Simulated() && obj.GetUID() != created.GetUID() {
		return err
	}
	if obj.GroupVersionKind() == api.Namespace && s.Simulated() && obj.GetDeletionTimestamp() == nil {
		// Deleting a namespace takes seconds, so an emptied one is kept for the next session that wants its name.
		s.mu.Lock()
		s.retired[obj.GetName()] = true
		s.mu.Unlock()
		return s.Client.Update(ctx, api.Object(api.Namespace, "", obj.GetName()))
	}
	err = s.Client.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsConflict(err) {
		return nil
	}
	if kind := obj.GroupVersionKind(); err != nil || len(obj.GetFinalizers()) == 0 && kind != api.Namespace && kind != api.CRD && kind != api.DSCInitialization {
		return err
	}
	return s.awaitGone(ctx, obj)
}

// awaitGone takes the finalizers off an object of a simulated cluster, once the operators have had their turn.
func (s *Session) awaitGone(ctx context.Context, obj *unstructured.Unstructured) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if s.Simulated() && obj.GroupVersionKind() != api.CRD {
		go func() {
			for s.Settle(ctx) == nil {
				_ = s.Client.Patch(ctx, obj.DeepCopy(), install.MergePatch(map[string]any{"metadata": map[string]any{"uid": obj.GetUID(), "finalizers": nil}}))
			}
		}()
	}
	return await.Until(ctx, s.Client, await.For(obj), func(objects []unstructured.Unstructured) error {
		return await.Gone(slices.DeleteFunc(objects, func(o unstructured.Unstructured) bool { return o.GetUID() != obj.GetUID() }))
	})
}

func (s *Session) restore(ctx context.Context, original *unstructured.Unstructured) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		obj := original.DeepCopy()
		obj.SetUID("")
		obj.SetResourceVersion("")
		live, err := s.stored(ctx, obj)
		if live != nil && live.GetDeletionTimestamp() != nil {
			// An update would succeed, and the object would go all the same.
			live, err = nil, s.awaitGone(ctx, live)
		}
		switch {
		case err != nil:
		case live != nil:
			obj.SetResourceVersion(live.GetResourceVersion())
			err = s.Client.Update(ctx, obj)
		case obj.GroupVersionKind() == api.CRD:
			crd := &apiextensionsv1.CustomResourceDefinition{}
			return errors.Join(api.Reshape(obj, crd), install.CRDs(ctx, s.Client, s.Config, crd))
		case slices.ContainsFunc(s.byOperatorsSoFar(), func(r controlplane.Request) bool { return r.Name == obj.GetName() && r.Namespace == obj.GetNamespace() }):
			return nil
		default:
			err = s.Client.Create(ctx, obj)
		}
		if status := original.Object["status"]; err == nil && status != nil && !api.Contains(obj.Object["status"], status) {
			obj.Object["status"] = status
			err = s.Client.Status().Update(ctx, obj)
		}
		return ignoreAbsent(err)
	})
}

func (s *Session) byOperatorsSoFar() []controlplane.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.byOperators)
}
