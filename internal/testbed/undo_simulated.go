package testbed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/install"
)

// A simulatedUndoer lets a session change anything, and returns the whole cluster to how it was.
type simulatedUndoer struct {
	*Session
	began         time.Time
	stopObserving func()

	// The session's lock guards the rest.

	// byOperators are the requests with which the operators created objects.
	byOperators []controlplane.Request
	// originals are objects from before the session, as they were before it changed them.
	originals []*unstructured.Unstructured
	saved     map[types.UID]bool
}

func newSimulatedUndoer(s *Session) *simulatedUndoer {
	u := &simulatedUndoer{Session: s, began: time.Now(), saved: map[types.UID]bool{}}
	u.stopObserving = s.Plane.Audit.Observe(u.noteCreation)
	return u
}

func (u *simulatedUndoer) prepare(ctx context.Context, request *Request) (existed bool, err error) {
	if request.Verb == Create {
		u.reuseRetiredNamespace(request)
		return false, nil
	}
	if request.DryRun || request.Object.GetName() == "" {
		return false, nil
	}
	live, err := u.stored(ctx, request.Object)
	if live == nil {
		return false, err
	}
	// An owner repairs its own objects, and the fleet its nodes.
	if u.isOwn(live) || len(live.GetOwnerReferences()) > 0 || live.GroupVersionKind() == api.Node {
		return true, nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.saved[live.GetUID()] {
		u.saved[live.GetUID()] = true
		u.originals = append(u.originals, live)
	}
	return true, nil
}

// reuseRetiredNamespace turns the creation of a namespace that an earlier session has emptied into an update.
func (u *simulatedUndoer) reuseRetiredNamespace(request *Request) {
	name := request.Object.GetName()
	u.mu.Lock()
	defer u.mu.Unlock()
	if request.Object.GroupVersionKind() != api.Namespace || !u.retired[name] {
		return
	}
	request.Verb = Update
	if !request.DryRun {
		delete(u.retired, name)
	}
}

func (u *simulatedUndoer) write(ctx context.Context, request Request, obj *unstructured.Unstructured) error {
	return u.send(ctx, request, obj)
}

func (u *simulatedUndoer) undo(ctx context.Context) error {
	defer u.stopObserving()
	if err := u.deleteOwn(ctx); err != nil {
		return err
	}
	u.SetTimers(u.setup.Timers)
	for _, original := range u.originals {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return ignoreAbsent(u.restore(ctx, original)) })
		if err != nil {
			return fmt.Errorf("restoring %s %q: %w", original.GetKind(), original.GetName(), err)
		}
	}
	if u.restarted {
		if err := u.Cluster.Restart(ctx); err != nil {
			return err
		}
	}
	if u.wrote {
		if err := u.sweep(ctx); err != nil {
			return err
		}
		if err := await.Until(ctx, u.Client, await.Query{Kind: api.Pod, Namespace: u.Namespace}, await.Gone); err != nil {
			return err
		}
	}
	if !u.wrote && !u.Fleet.Disturbed() {
		return nil
	}
	return u.Fleet.Reset(ctx, u.setup.nodes)
}

func (u *simulatedUndoer) remove(ctx context.Context, created *unstructured.Unstructured) error {
	live, err := u.stored(ctx, created)
	if live == nil {
		return err
	}
	if live.GroupVersionKind() == api.Namespace && live.GetDeletionTimestamp() == nil {
		// Deleting a namespace takes seconds, so an emptied one is kept for the next session that wants its name.
		u.mu.Lock()
		u.retired[live.GetName()] = true
		u.mu.Unlock()
		return u.Client.Update(ctx, api.Object(api.Namespace, "", live.GetName()))
	}
	lingers, err := u.deleteExactly(ctx, live)
	if !lingers {
		return err
	}
	return u.forceGone(ctx, live)
}

// forceGone waits for a deleted object to go, and takes its finalizers off once the operators have had their turn.
func (u *simulatedUndoer) forceGone(ctx context.Context, obj *unstructured.Unstructured) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if obj.GroupVersionKind() != api.CRD {
		noFinalizers := install.MergePatch(map[string]any{"metadata": map[string]any{"uid": obj.GetUID(), "finalizers": nil}})
		go func() {
			for u.Settle(ctx) == nil {
				_ = u.Client.Patch(ctx, obj.DeepCopy(), noFinalizers)
			}
		}()
	}
	return u.awaitGone(ctx, obj)
}

func (u *simulatedUndoer) restore(ctx context.Context, original *unstructured.Unstructured) error {
	obj := original.DeepCopy()
	obj.SetUID("")
	obj.SetResourceVersion("")
	live, err := u.stored(ctx, obj)
	if err != nil {
		return err
	}
	if live != nil && live.GetDeletionTimestamp() != nil {
		// An update would succeed, and the object would go all the same.
		if err := u.forceGone(ctx, live); err != nil {
			return err
		}
		live = nil
	}
	switch {
	case live != nil:
		obj.SetResourceVersion(live.GetResourceVersion())
		err = u.Client.Update(ctx, obj)
	case obj.GroupVersionKind() == api.CRD:
		return u.installCRD(ctx, obj)
	case u.madeByOperators(obj):
		return nil
	default:
		err = u.Client.Create(ctx, obj)
	}
	status := original.Object["status"]
	if err != nil || status == nil || api.Contains(obj.Object["status"], status) {
		return err
	}
	obj.Object["status"] = status
	return u.Client.Status().Update(ctx, obj)
}

func (u *simulatedUndoer) madeByOperators(obj *unstructured.Unstructured) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.ContainsFunc(u.byOperators, func(request controlplane.Request) bool {
		return request.Name == obj.GetName() && request.Namespace == obj.GetNamespace()
	})
}
