package existing

import (
	"context"
	"errors"
	"fmt"

	"github.com/odhsim/odhsim/internal/testbed"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/running"
)

// An undoer lets a session change only what it has created, so that deleting that undoes it.
type undoer struct {
	*testbed.Session
	// lease is set if the session may also cause faults.
	lease *running.Lease
}

func (u undoer) Prepare(ctx context.Context, request *testbed.Request) (existed bool, err error) {
	if request.DryRun || request.Object.GetName() == "" {
		return false, nil
	}
	live, err := u.ReadStored(ctx, request.Object)
	if live == nil {
		return false, err
	}
	if !u.owns(ctx, live) {
		return true, testbed.Unavailable(fmt.Sprintf("%s %q is not odhsim's to change", live.GetKind(), live.GetName()))
	}
	return true, nil
}

// owns reports whether an object is the session's own, or would be collected with one that is.
func (u undoer) owns(ctx context.Context, obj *unstructured.Unstructured) bool {
	if u.Created(obj) || obj.GetNamespace() == u.Namespace {
		return true
	}
	for _, reference := range obj.GetOwnerReferences() {
		kind := api.Kind(reference.APIVersion, reference.Kind)
		owner, _ := u.ReadStored(ctx, api.Object(kind, obj.GetNamespace(), reference.Name))
		if owner != nil && owner.GetUID() == reference.UID && u.owns(ctx, owner) {
			return true
		}
	}
	return false
}

func (u undoer) RestartTarget(context.Context) error {
	return testbed.Unavailable("odhsim does not run this cluster's operators")
}

func (u undoer) remove(ctx context.Context, created *unstructured.Unstructured) error {
	live, err := u.ReadStored(ctx, created)
	if live == nil || live.GetUID() != created.GetUID() {
		return err
	}
	lingers, err := u.DeleteExactly(ctx, live)
	if !lingers {
		return err
	}
	return u.AwaitGone(ctx, live)
}

func (u undoer) Undo(ctx context.Context) error {
	err := u.RemoveCreated(ctx, u.remove)
	if u.lease == nil {
		return err
	}
	// The session's pods go first, so that what the faults give back is free for the user's.
	if err == nil {
		err = await.Until(ctx, u.Client, await.Query{Kind: api.Pod, Namespace: u.Namespace}, await.Gone)
	}
	return errors.Join(err, u.lease.Undo(ctx))
}
