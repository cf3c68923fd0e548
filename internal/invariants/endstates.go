package invariants

import (
	"context"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// An ending is where a sequence has led: the spec that is stored, and the state of the platform.
type ending struct {
	spec  fields
	state state
}

// A route is one way to an ending. It reports whether it got there.
type route func(*trial) (arrived bool, err error)

// endingOf takes a route in a session of its own. The ending is nil if the route does not arrive.
func (t *trial) endingOf(ctx context.Context, cluster *simulated.Cluster, take route) (*ending, error) {
	var end *ending
	err := t.inSession(ctx, cluster, func(t *trial) error {
		arrived, err := take(t)
		if !arrived || err != nil {
			return err
		}
		facts, err := t.settledState(ctx)
		if err != nil {
			return err
		}
		if stored := t.stored(ctx).Object; stored != nil {
			end = &ending{spec: content(stored), state: facts}
		}
		return nil
	})
	return end, err
}

// stepByStep lets the target finish after each write.
func stepByStep(ctx context.Context, sequence mutation.Sequence) route {
	return func(t *trial) (bool, error) {
		obj, err := t.reconcile(ctx, sequence, nil)
		return obj != nil, err
	}
}

// compareWithDirect compares the ending of a route with that of creating its last spec directly. That comes second,
// because some things, such as CRDs, rightly outlive a platform.
func (t *trial) compareWithDirect(ctx context.Context, how string, take route) error {
	reached, err := t.endingOf(ctx, t.cluster, take)
	if reached == nil {
		return err
	}
	direct, err := t.endingOf(ctx, t.cluster, stepByStep(ctx, mutation.Creation(t.kind.Stored, reached.spec)))
	if direct == nil {
		return err
	}
	if fact, description := reached.state.difference(direct.state); fact != "" {
		t.violate(fact, "", "%s, %s when the same spec is created directly", how, description)
	} else if direct.state.hasConditions() {
		// Two objects that the target has ignored end alike, and show nothing.
		t.judged()
	}
	return nil
}

func sameEnd(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.compareWithDirect(ctx, "after these edits", stepByStep(ctx, sequence))
}

func rollback(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	back := sequence[0]
	back.Verb = testbed.Update
	return t.compareWithDirect(ctx, "after going back to the first spec", stepByStep(ctx, append(slices.Clip(sequence), back)))
}

func survivesRestart(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.compareWithDirect(ctx, "after a restart", func(t *trial) (bool, error) {
		if err := t.prepare(ctx); err != nil {
			return false, err
		}
		created, err := t.play(ctx, sequence, store, nil)
		if !created {
			return false, err
		}
		if err := t.cluster.RestartTarget(ctx); err != nil {
			return false, err
		}
		// A program that has only just started is quiet for a while before it gets to work.
		return true, t.WaitForSilence(ctx, testbed.SlowStart)
	})
}

func survivesAPIErrors(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.compareWithDirect(ctx, "after failed writes", func(t *trial) (bool, error) {
		if err := t.prepare(ctx); err != nil {
			return false, err
		}
		created := false
		disturbed, err := t.duringOutage(ctx, func() (err error) {
			created, err = t.play(ctx, sequence, store, nil)
			return err
		})
		return created && disturbed, err
	})
}

func likeReference(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	reference, err := t.cluster.ReferenceTwin(ctx)
	if err != nil {
		return err
	}
	theirs, err := t.answersAndEnding(ctx, t.cluster, sequence)
	if err != nil {
		return err
	}
	ours, err := t.answersAndEnding(ctx, reference, sequence)
	if err != nil {
		return err
	}
	if fact, description := theirs.difference(ours); fact != "" {
		t.violate(fact, "", "%s on the reference", description)
	} else if ours.hasConditions() {
		t.judged()
	}
	return nil
}

// answersAndEnding returns the state that a sequence leads to, with what was admitted and stored among its facts.
func (t *trial) answersAndEnding(ctx context.Context, cluster *simulated.Cluster, sequence mutation.Sequence) (state, error) {
	admitted := 0
	end, err := t.endingOf(ctx, cluster, func(t *trial) (bool, error) {
		obj, err := t.reconcile(ctx, sequence, func() error {
			admitted++
			return nil
		})
		return obj != nil, err
	})
	if end == nil {
		end = &ending{state: state{}}
	}
	end.state["admitted writes"] = fmt.Sprint(admitted)
	end.state["stored spec"] = api.JSON(end.spec)
	return end.state, err
}
