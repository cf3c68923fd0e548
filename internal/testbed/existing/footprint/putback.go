package footprint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/install"
)

const (
	// mostSteps ends a contest with an operator that keeps making things again. Two or three are usual.
	mostSteps = 8
	// longestPutBack keeps a cluster that has stopped answering from holding a run open.
	longestPutBack = 15 * time.Minute
	// lastAnswer is how long after a run's death the operator may still have been answering it.
	lastAnswer = 2 * time.Minute
)

// PutBack undoes what the run has caused, warns of what it cannot, and deletes the record. If it fails, the record stays
// for a later run.
func (r *Record) PutBack(ctx context.Context) error {
	defer r.stopHeartbeat()
	ctx, cancel := context.WithTimeout(ctx, longestPutBack)
	defer cancel()
	if err := r.checkHeld(ctx); err != nil {
		return err
	}
	remains, err := r.undo(ctx)
	if err != nil {
		return fmt.Errorf("putting the cluster back (another run with --allow-writes will try again): %w", err)
	}
	for _, line := range remains {
		r.cluster.Warn("not put back: " + line)
	}
	return r.remove(ctx)
}

// remove deletes the record itself.
func (r *Record) remove(ctx context.Context) error {
	r.stopHeartbeat()
	err := r.cluster.Client.Delete(ctx, r.stored, client.Preconditions{UID: &r.stored.UID})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting ConfigMap %s: %w", recordKey, err)
	}
	return nil
}

func (r *Record) undo(ctx context.Context) (remains []string, err error) {
	since := r.stored.CreationTimestamp.Time
	var until time.Time
	if !r.lastAlive.IsZero() {
		until = r.lastAlive.Add(lastAnswer)
	}
	concerns := func(obj object) bool {
		return obj.CreationTimestamp.After(since) || obj.is(api.Namespace) || mentionsPlatform(obj)
	}
	for range mostSteps {
		// The operator may still be answering the last change.
		if err := await.Pause(ctx, r.cluster.Settle); err != nil {
			return nil, err
		}
		found, err := r.cluster.scan(ctx, concerns)
		if err != nil {
			return nil, fmt.Errorf("listing its objects: %w", err)
		}
		culprits := newBlame(found, since, until)
		// Once a platform of ours has been seen standing, the limit stays off after we have deleted it.
		until = culprits.until
		next := culprits.plan(r.namespaces)
		// A namespace that has lost the operator's labels no longer shows whose it was, so each step's list counts.
		remains = append(remains, next.remains...)
		if next.done() {
			slices.Sort(remains)
			return slices.Compact(remains), nil
		}
		if err := r.cluster.carryOut(ctx, next); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the operator keeps making its objects again")
}

func (c Cluster) carryOut(ctx context.Context, next plan) error {
	// The labels go first, since one of them would have an uninstall delete a user's namespace.
	for _, r := range next.restore {
		metadata := map[string]any{"resourceVersion": r.namespace.ResourceVersion}
		for field, values := range r.metadata {
			metadata[field] = values
		}
		err := c.Client.Patch(ctx, handle(r.namespace), install.MergePatch(map[string]any{"metadata": metadata}))
		if err != nil && !changedMeanwhile(err) {
			return fmt.Errorf("restoring the labels of %s: %w", r.namespace, err)
		}
	}
	var going []object
	for _, obj := range next.remove {
		if len(going) > 0 && stage(going[0]) != stage(obj) {
			if err := c.awaitGone(ctx, going); err != nil {
				return err
			}
			going = nil
		}
		err := c.Client.Delete(ctx, handle(obj),
			client.Preconditions{UID: &obj.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if err != nil && !changedMeanwhile(err) {
			return fmt.Errorf("deleting %s: %w", obj, err)
		}
		going = append(going, obj)
	}
	return c.awaitGone(ctx, going)
}

// changedMeanwhile reports whether a write failed because its object is not as it was seen. The next scan shows how it is.
func changedMeanwhile(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsConflict(err) }

func handle(obj object) *unstructured.Unstructured {
	return api.Object(obj.kind, obj.Namespace, obj.Name)
}

func (c Cluster) awaitGone(ctx context.Context, objects []object) error {
	// A short time-out for expectations must not cut short the seconds that a namespace takes to go.
	ctx, cancel := context.WithTimeout(ctx, max(c.Timeout, time.Minute))
	defer cancel()
	for _, obj := range objects {
		err := await.Until(ctx, c.Client, await.For(handle(obj)), func(live []unstructured.Unstructured) error {
			return await.Gone(slices.DeleteFunc(live, func(other unstructured.Unstructured) bool { return other.GetUID() != obj.UID }))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
