package testbed

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/footprint"
)

// recoverEarlierRun takes back what a killed run has left on an existing cluster, if writes are allowed.
func (c *Cluster) recoverEarlierRun(ctx context.Context) error {
	if c.ReadOnly == "" {
		return c.yieldIfBusy(footprint.Recover(ctx, c.footprintCluster()))
	}
	if footprint.Exists(ctx, c.Client) {
		c.setup.Warn("another run has objects on this cluster; if it was killed, a run with --allow-writes removes them")
	}
	return nil
}

// recordBeforeWrites notes how an existing cluster is, and has Stop put it back so.
func (c *Cluster) recordBeforeWrites(ctx context.Context) error {
	if c.ReadOnly != "" {
		return nil
	}
	record, err := footprint.Begin(ctx, c.footprintCluster())
	if err != nil {
		return c.yieldIfBusy(err)
	}
	c.cleanups = append(c.cleanups, func() error { return record.PutBack(context.WithoutCancel(ctx)) })
	return nil
}

// yieldIfBusy makes the cluster read-only if err says that another run is writing to it, and returns any other error.
func (c *Cluster) yieldIfBusy(err error) error {
	if !errors.Is(err, footprint.ErrBusy) {
		return err
	}
	c.ReadOnly = err.Error() + ", so it is read-only"
	c.setup.Warn(c.ReadOnly)
	return nil
}

func (c *Cluster) footprintCluster() footprint.Cluster {
	return footprint.Cluster{
		Config:  c.Config,
		Client:  c.Client,
		Timeout: c.Target.Timeout,
		Settle:  c.Target.Settle,
		Warn:    c.setup.Warn,
		Fail:    c.end,
	}
}

// An existingUndoer lets a session change only what it has created, so that deleting that undoes it.
type existingUndoer struct{ *Session }

func (u existingUndoer) prepare(ctx context.Context, request *Request) (existed bool, err error) {
	if request.DryRun || request.Object.GetName() == "" {
		return false, nil
	}
	live, err := u.stored(ctx, request.Object)
	if live == nil {
		return false, err
	}
	if !u.owns(ctx, live) {
		return true, Unavailable(fmt.Sprintf("%s %q is not odhsim's to change", live.GetKind(), live.GetName()))
	}
	return true, nil
}

// owns reports whether an object is the session's own, or would be collected with one that is.
func (u existingUndoer) owns(ctx context.Context, obj *unstructured.Unstructured) bool {
	if u.isOwn(obj) || obj.GetNamespace() == u.Namespace {
		return true
	}
	for _, reference := range obj.GetOwnerReferences() {
		kind := api.Kind(reference.APIVersion, reference.Kind)
		owner, _ := u.stored(ctx, api.Object(kind, obj.GetNamespace(), reference.Name))
		if owner != nil && owner.GetUID() == reference.UID && u.owns(ctx, owner) {
			return true
		}
	}
	return false
}

// write is not cut short by an interruption: without the answer, we would not know to delete what was created.
func (u existingUndoer) write(ctx context.Context, request Request, obj *unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), u.Target.Timeout)
	defer cancel()
	return u.send(ctx, request, obj)
}

func (u existingUndoer) remove(ctx context.Context, created *unstructured.Unstructured) error {
	live, err := u.stored(ctx, created)
	if live == nil || live.GetUID() != created.GetUID() {
		return err
	}
	lingers, err := u.deleteExactly(ctx, live)
	if !lingers {
		return err
	}
	return u.awaitGone(ctx, live)
}

func (u existingUndoer) undo(ctx context.Context) error { return u.deleteOwn(ctx) }
