// Package invariants holds what must be true of any sequence of writes, with no model of what the writes mean.
package invariants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/scenarios/schemas"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
)

type fields = schemas.Fields

// An Invariant is one property.
type Invariant struct {
	Name  string
	Claim string
	// Tier is 2 if it needs only the API server and webhooks, and 3 if it waits for controllers.
	Tier  int
	check func(context.Context, *trial, mutation.Sequence) error
}

// The invariants.
var (
	RulesEvaluate   = Invariant{"rules-evaluate", "No CEL rule ends in an evaluation error", 2, rulesEvaluate}
	ImmutableFields = Invariant{"immutable-fields", "Removing a field and adding it back does not get round a transition rule", 2, immutableFields}
	TiersAgree      = Invariant{"tiers-agree", "The API server gives the verdict that odhsim computes in process", 2, tiersAgree}
	VersionsAgree   = Invariant{"versions-agree", "What fits several versions gets the same verdict in each", 2, versionsAgree}
	RoundTrip       = Invariant{"round-trip", "What is written is read back, the same each time, apart from the declared losses", 2, roundTrip}
	OlderClients    = Invariant{"older-clients", "A write through another version that changes nothing loses nothing", 2, olderClients}
	ReadsBack       = Invariant{"reads-back", "What is admitted can be read in every version", 2, readsBack}
	ValidPod        = Invariant{"valid-pod", "A usable hardware profile gives its workloads a valid Pod", 2, validPod}
	Reconciles      = Invariant{"reconciles", "The target picks up each write, comes to rest, is honest about Ready, and leaves nothing of what is removed", 3, reconciles}
	SameEnd         = Invariant{"same-end-state", "A chain of edits ends as its last spec does when created directly", 3, sameEnd}
	Rollback        = Invariant{"rollback", "Going back to the first spec restores the first state", 3, rollback}
	Restarts        = Invariant{"survives-restart", "A restart in mid-reconcile ends in the same state", 3, survivesRestart}
	APIErrors       = Invariant{"survives-api-errors", "Failed writes in mid-reconcile end in the same state", 3, survivesAPIErrors}
	TransitionTimes = Invariant{"transition-times", "A condition's time moves only when its status does", 3, transitionTimes}
	LikeReference   = Invariant{"like-the-reference", "The target gives the reference's verdicts and end state", 3, likeReference}

	All = []Invariant{
		RulesEvaluate, ImmutableFields, TiersAgree, VersionsAgree, RoundTrip, OlderClients, ReadsBack, ValidPod,
		Reconciles, SameEnd, Rollback, Restarts, APIErrors, TransitionTimes, LikeReference,
	}
)

// Named finds an invariant.
func Named(name string) (Invariant, error) {
	var names []string
	for _, invariant := range All {
		if names = append(names, invariant.Name); invariant.Name == name {
			return invariant, nil
		}
	}
	return Invariant{}, fmt.Errorf("unknown invariant %q: choose from %s", name, strings.Join(names, ", "))
}

// A Violation is one way in which an invariant was broken.
type Violation struct {
	// Cause is the same for the same fault, whatever the input. Field is empty if only shrinking can tell it.
	Cause, Field, Message string
}

// A Conversion is the fate of one field on one route.
type Conversion struct {
	Route, Field string
	Fate         schemas.Fate
	Declared     bool
}

// An Outcome is all that one check saw.
type Outcome struct {
	Violations  []Violation
	Conversions []Conversion
	// Writes is how many mutations were sent, and Admitted how many were taken.
	Writes, Admitted int
}

// Check runs a sequence on a simulated cluster, and undoes it.
func (i Invariant) Check(ctx context.Context, cluster *sim.Cluster, kind *schemas.Kind, sequence mutation.Sequence) (Outcome, error) {
	if len(sequence) == 0 || sequence[0].Verb != sim.Create {
		return Outcome{}, errors.New("the first write must be a create")
	}
	for _, write := range sequence {
		if kind.Version(write.Version) == nil {
			return Outcome{}, fmt.Errorf("%s has no version %q", kind.CRD.Name, write.Version)
		}
	}
	t := &trial{kind: kind, outcome: &Outcome{}}
	err := t.on(ctx, cluster, func(t *trial) error { return i.check(ctx, t, sequence) })
	return *t.outcome, err
}

// A trial is one check's work on one object.
type trial struct {
	*sim.Session
	kind    *schemas.Kind
	outcome *Outcome
}

// on does work in a session of its own.
func (t *trial) on(ctx context.Context, cluster *sim.Cluster, work func(*trial) error) error {
	session, err := cluster.NewSession(ctx)
	if err != nil {
		return err
	}
	return errors.Join(work(&trial{session, t.kind, t.outcome}), session.Close(ctx))
}

func (t *trial) violate(cause, field, format string, args ...any) {
	t.outcome.Violations = append(t.outcome.Violations, Violation{cause, field, fmt.Sprintf(format, args...)})
}

// object returns the trial's object in a version, with a body.
func (t *trial) object(version string, body fields) *unstructured.Unstructured {
	gvk := t.kind.Version(version).GVK
	obj := api.Object(gvk, "", cmp.Or(api.UsualName(gvk.GroupKind()), schemas.Name))
	if t.kind.CRD.Spec.Scope == "Namespaced" {
		obj.SetNamespace(t.Namespace)
	}
	maps.Copy(obj.Object, body)
	return obj
}

func (t *trial) read(ctx context.Context, version string) sim.Response {
	return t.Read(ctx, t.object(version, nil))
}

func (t *trial) stored(ctx context.Context) sim.Response {
	return t.read(ctx, t.kind.Stored.GVK.Version)
}

// send makes one write. Its error is for a server that does not answer; a refusal is in the response.
func (t *trial) send(ctx context.Context, write mutation.Write, dryRun bool) (response sim.Response, err error) {
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	_ = retry.RetryOnConflict(backoff, func() error {
		obj := t.object(write.Version, write.Body)
		if write.Verb == sim.Update {
			if response = t.read(ctx, write.Version); response.Err != nil {
				return nil //nolint:nilerr // It is in the response.
			}
			obj.Object["metadata"] = response.Object.Object["metadata"]
		}
		response = t.Do(ctx, sim.Request{Verb: write.Verb, Object: obj, Status: write.Status, DryRun: dryRun})
		return response.Err
	})
	if t.outcome.Writes++; response.Err == nil {
		t.outcome.Admitted++
	} else if !response.Refused() {
		err = response.Err
	}
	return response, err
}

// play sends a sequence, the last write only as a dry run if asked, and shows each answer to see, which may be nil.
// It reports whether there is an object in the end.
func (t *trial) play(ctx context.Context, sequence mutation.Sequence, lastDry bool, see func(mutation.Write, sim.Response) error) (bool, error) {
	for i, write := range sequence {
		response, err := t.send(ctx, write, lastDry && i == len(sequence)-1)
		if err == nil && see != nil {
			err = see(write, response)
		}
		if err != nil || i == 0 && response.Err != nil {
			return false, err
		}
	}
	return true, nil
}

// content returns an object without its identity and status.
func content(obj *unstructured.Unstructured) fields {
	body := maps.Clone(obj.Object)
	maps.DeleteFunc(body, func(key string, _ any) bool {
		return key == "apiVersion" || key == "kind" || key == "metadata" || key == "status"
	})
	return body
}
