package invariants

import (
	"context"
	"errors"
	"fmt"
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A trial is one run of a check: the session that it works in, the kind of its one object, and what it has seen so far.
type trial struct {
	*testbed.Session
	cluster *simulated.Cluster
	kind    *schemas.Kind
	outcome *Outcome
}

// inSession does work in a session of its own, and undoes it.
func (t *trial) inSession(ctx context.Context, cluster *simulated.Cluster, work func(*trial) error) error {
	session, err := cluster.NewSession(ctx)
	if err != nil {
		return fmt.Errorf("starting a session: %w", err)
	}
	err = work(&trial{Session: session, cluster: cluster, kind: t.kind, outcome: t.outcome})
	// A check that has run out of time must still be undone, since the cluster goes on being used.
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		ctx = context.WithoutCancel(ctx)
	}
	return errors.Join(err, session.Close(ctx))
}

// noteVerdict notes that the check has come as far as a verdict.
func (t *trial) noteVerdict() { t.outcome.Verdicts++ }

// noteViolation notes a broken invariant, which is also a verdict.
func (t *trial) noteViolation(cause, field, format string, args ...any) {
	t.noteVerdict()
	t.outcome.Violations = append(t.outcome.Violations, Violation{Cause: cause, Field: field, Message: fmt.Sprintf(format, args...)})
}

// object returns the trial's object in a version, with a body.
func (t *trial) object(version string, body fields) *unstructured.Unstructured {
	obj := api.Object(t.kind.Version(version).GVK, "", t.kind.ObjectName)
	if t.kind.CRD.Spec.Scope == apiextensionsv1.NamespaceScoped {
		obj.SetNamespace(t.Namespace)
	}
	maps.Copy(obj.Object, body)
	return obj
}

func (t *trial) read(ctx context.Context, version string) testbed.Response {
	return t.Read(ctx, t.object(version, nil))
}

func (t *trial) readStored(ctx context.Context) testbed.Response {
	return t.read(ctx, t.kind.Stored.GVK.Version)
}

// A mode says whether a write is kept.
type mode bool

const (
	store  mode = false
	dryRun mode = true
)

// conflictsAllowed is how often an update is sent again because a controller wrote in between.
const conflictsAllowed = 50

// send makes one write. Its error is for a server that does not answer; a refusal is in the response.
func (t *trial) send(ctx context.Context, write mutation.Write, m mode) (testbed.Response, error) {
	var response testbed.Response
	backoff := retry.DefaultRetry
	backoff.Steps = conflictsAllowed
	_ = retry.OnError(backoff, apierrors.IsConflict, func() error {
		response = t.sendOnce(ctx, write, m)
		return response.Err
	})
	count := &t.outcome.StoredWrites
	if m == dryRun {
		count = &t.outcome.DryRuns
	}
	count.Sent++
	if response.Err == nil {
		count.Admitted++
	}
	if response.Err != nil && !response.Refused() {
		return response, fmt.Errorf("sending a %s through %s: %w", write.Verb, write.Version, response.Err)
	}
	return response, nil
}

func (t *trial) sendOnce(ctx context.Context, write mutation.Write, m mode) testbed.Response {
	obj := t.object(write.Version, write.Body)
	if write.Verb == testbed.Update {
		current := t.read(ctx, write.Version)
		if current.Err != nil {
			return current
		}
		obj.Object["metadata"] = current.Object.Object["metadata"]
	}
	return t.Do(ctx, testbed.Request{Verb: write.Verb, Object: obj, Status: write.Status, DryRun: m == dryRun})
}

// An observer is shown the answer to each write of a sequence.
type observer func(mutation.Write, testbed.Response) error

// sendAll sends a sequence, with its last write in the given mode. observe may be nil.
// It reports whether the first write was admitted, without which the others are not sent.
func (t *trial) sendAll(ctx context.Context, sequence mutation.Sequence, last mode, observe observer) (created bool, err error) {
	for i, write := range sequence {
		m := store
		if i == len(sequence)-1 {
			m = last
		}
		response, err := t.send(ctx, write, m)
		if err != nil {
			return false, err
		}
		if observe != nil {
			if err := observe(write, response); err != nil {
				return false, err
			}
		}
		if i == 0 && response.Refused() {
			return false, nil
		}
	}
	return true, nil
}

// dryRunResult sends a sequence with its last write as a dry run, and returns the object that this gives, or nil.
func (t *trial) dryRunResult(ctx context.Context, sequence mutation.Sequence) (*unstructured.Unstructured, error) {
	var last testbed.Response
	_, err := t.sendAll(ctx, sequence, dryRun, func(_ mutation.Write, response testbed.Response) error {
		last = response
		return nil
	})
	return last.Object, err
}

// content returns an object without its identity and status.
func content(obj *unstructured.Unstructured) fields {
	body := maps.Clone(obj.Object)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(body, key)
	}
	return body
}
