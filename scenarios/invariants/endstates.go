package invariants

import (
	"context"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/scenarios/mutation"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/openshift"
)

// An ending is where a sequence has led: the spec that is stored, and the state of the platform.
type ending struct {
	spec  fields
	state state
}

// endingOf runs work in a session of its own. The ending is nil if work leaves no object.
func (t *trial) endingOf(ctx context.Context, cluster *sim.Cluster, work func(*trial) (bool, error)) (end *ending, err error) {
	err = t.on(ctx, cluster, func(t *trial) error {
		if exists, err := work(t); !exists || err != nil {
			return err
		}
		facts, err := t.settledState(ctx)
		if stored := t.stored(ctx); err == nil && stored.Err == nil {
			end = &ending{content(stored.Object), facts}
		}
		return err
	})
	return end, err
}

func playing(ctx context.Context, sequence mutation.Sequence) func(*trial) (bool, error) {
	return func(t *trial) (bool, error) {
		obj, err := t.reconcile(ctx, sequence, nil)
		return obj != nil, err
	}
}

// likeDirect compares the ending of work with that of creating its last spec directly. That comes second, because
// some things, such as CRDs, rightly outlive a platform.
func (t *trial) likeDirect(ctx context.Context, how string, work func(*trial) (bool, error)) error {
	reached, err := t.endingOf(ctx, t.Cluster, work)
	if reached == nil {
		return err
	}
	direct, err := t.endingOf(ctx, t.Cluster, playing(ctx, mutation.Creation(t.kind.Stored, reached.spec)))
	if direct == nil {
		return err
	}
	if fact, description := reached.state.difference(direct.state); fact != "" {
		t.violate(fact, "", "%s, %s when the same spec is created directly", how, description)
	}
	return nil
}

func sameEnd(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.likeDirect(ctx, "after these edits", playing(ctx, sequence))
}

func rollback(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	back := sequence[0]
	back.Verb = sim.Update
	return t.likeDirect(ctx, "after going back to the first spec", playing(ctx, append(slices.Clip(sequence), back)))
}

// disturbing plays a sequence with no pause, inside disturb.
func disturbing(ctx context.Context, sequence mutation.Sequence, disturb func(t *trial, writes func() error) error) func(*trial) (bool, error) {
	return func(t *trial) (exists bool, err error) {
		if err := t.prepare(ctx); err != nil {
			return false, err
		}
		err = disturb(t, func() (err error) {
			exists, err = t.play(ctx, sequence, false, nil)
			return err
		})
		return exists, err
	}
}

func survivesRestart(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.likeDirect(ctx, "after a restart", disturbing(ctx, sequence, func(t *trial, writes func() error) error {
		if err := writes(); err != nil {
			return err
		}
		if err := t.Cluster.Restart(ctx); err != nil {
			return err
		}
		// A program that has only just started is quiet for a while before it gets to work.
		return t.Quiet(ctx, settlesForPickUp*t.Target.Settle)
	}))
}

// outage makes the operators' writes fail, by a webhook that cannot be reached.
func outage() []any {
	return []any{fields{
		"name": "outage.odhsim.test", "sideEffects": "None", "admissionReviewVersions": []any{"v1"},
		"clientConfig":    fields{"service": fields{"namespace": "default", "name": "nothing"}},
		"rules":           []any{fields{"apiGroups": []any{"*"}, "apiVersions": []any{"*"}, "resources": []any{"*/*"}, "operations": []any{"*"}}},
		"matchConditions": []any{fields{"name": "operators", "expression": "'system:serviceaccounts' in request.userInfo.groups"}},
	}}
}

func survivesAPIErrors(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.likeDirect(ctx, "after failed writes", disturbing(ctx, sequence, func(t *trial, writes func() error) error {
		webhook := api.Object(openshift.ValidatingWebhooks, "", "odhsim-outage")
		webhook.Object["webhooks"] = outage()
		if err := t.Do(ctx, sim.Request{Verb: sim.Create, Object: webhook}).Err; err != nil {
			return err
		}
		if err := writes(); err != nil {
			return err
		}
		// Retries back off, so the target soon seems idle; it then needs as long again to try once more.
		if err := t.Quiet(ctx, t.Target.Settle/2); err != nil {
			return err
		}
		if err := t.Do(ctx, sim.Request{Verb: sim.Delete, Object: webhook}).Err; err != nil {
			return err
		}
		if err := t.Await(ctx, await.For(webhook), await.Gone); err != nil {
			return err
		}
		return t.Quiet(ctx, settlesForPickUp*t.Target.Settle)
	}))
}

func likeReference(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	reference, err := t.Reference(ctx)
	if err != nil {
		return err
	}
	var endings []*ending
	for _, cluster := range []*sim.Cluster{t.Cluster, reference} {
		var admitted []mutation.Write
		end, err := t.endingOf(ctx, cluster, func(t *trial) (bool, error) {
			obj, err := t.reconcile(ctx, sequence, func(write mutation.Write) error {
				admitted = append(admitted, write)
				return nil
			})
			return obj != nil, err
		})
		if end == nil {
			end = &ending{state: state{}}
		}
		if end.state["admitted writes"], end.state["stored spec"] = fmt.Sprint(len(admitted)), api.JSON(end.spec); err != nil {
			return err
		}
		endings = append(endings, end)
	}
	if fact, description := endings[0].state.difference(endings[1].state); fact != "" {
		t.violate(fact, "", "%s on the reference", description)
	}
	return nil
}
