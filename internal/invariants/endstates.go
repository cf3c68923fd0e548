package invariants

import (
	"context"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/standin"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// An endState is where a sequence has led: the spec that is stored, and the state of the platform.
type endState struct {
	spec  fields
	state state
}

// A procedure makes writes, perhaps with a disturbance. It reports whether it came to an end state that can be compared.
type procedure func(*trial) (completed bool, err error)

// endStateOf runs a procedure in a session of its own. The end state is nil if the procedure does not complete.
func (t *trial) endStateOf(ctx context.Context, cluster *simulated.Cluster, run procedure) (*endState, error) {
	var end *endState
	err := t.inSession(ctx, cluster, func(t *trial) error {
		completed, err := run(t)
		if !completed || err != nil {
			return err
		}
		facts, err := t.settledState(ctx)
		if err != nil {
			return err
		}
		if stored := t.readStored(ctx).Object; stored != nil {
			end = &endState{spec: content(stored), state: facts}
		}
		return nil
	})
	return end, err
}

// stepByStep lets the target finish after each write.
func stepByStep(ctx context.Context, sequence mutation.Sequence) procedure {
	return func(t *trial) (bool, error) {
		obj, err := t.reconcile(ctx, sequence, nil)
		return obj != nil, err
	}
}

// compareWithDirect compares the end state of a procedure with that of creating its last spec directly.
// The direct creation comes second, because some things, such as CRDs, rightly outlive a platform.
func (t *trial) compareWithDirect(ctx context.Context, how string, run procedure) error {
	reached, err := t.endStateOf(ctx, t.cluster, run)
	if reached == nil {
		return err
	}
	direct, err := t.endStateOf(ctx, t.cluster, stepByStep(ctx, mutation.Creation(t.kind.Stored, reached.spec)))
	if direct == nil {
		return err
	}
	// The DataScienceCluster only sums the others up, so a difference in one of them says more.
	fact, description := reached.state.without(api.DataScienceCluster.Kind).difference(direct.state.without(api.DataScienceCluster.Kind))
	if fact == "" {
		fact, description = reached.state.difference(direct.state)
	}
	if fact != "" {
		t.noteViolation(fact, "", "%s, %s when the same spec is created directly", how, description)
	} else if direct.state.hasConditions() {
		// Two objects that the target has ignored end alike, and show nothing.
		t.noteVerdict()
	}
	return nil
}

func sameEnd(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.compareWithDirect(ctx, "after these edits", stepByStep(ctx, sequence))
}

func rollback(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	back := sequence[0]
	back.Verb = testbed.Update
	thereAndBack := slices.Concat(sequence, mutation.Sequence{back})
	return t.compareWithDirect(ctx, "after going back to the first spec", stepByStep(ctx, thereAndBack))
}

func survivesRestart(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.compareWithDirect(ctx, "after a restart", func(t *trial) (bool, error) {
		if err := t.initializePlatform(ctx); err != nil {
			return false, err
		}
		created, err := t.sendAll(ctx, sequence, store, nil)
		if !created {
			return false, err
		}
		if err := t.cluster.RestartTarget(ctx); err != nil {
			return false, fmt.Errorf("restarting the target: %w", err)
		}
		// A program that has only just started is quiet for a while before it gets to work.
		return true, t.WaitForSilence(ctx, testbed.SlowStart)
	})
}

func survivesAPIErrors(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	return t.compareWithDirect(ctx, "after failed writes", func(t *trial) (bool, error) {
		if err := t.initializePlatform(ctx); err != nil {
			return false, err
		}
		created := false
		disturbed, err := t.duringOutage(ctx, func() (err error) {
			created, err = t.sendAll(ctx, sequence, store, nil)
			return err
		})
		return created && disturbed, err
	})
}

func likeReference(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	reference, err := t.cluster.ReferenceTwin(ctx)
	if err != nil {
		return fmt.Errorf("starting the reference to compare with: %w", err)
	}
	standIns := t.cluster.StandIns.Follow()
	onTarget, err := t.answersAndEndState(ctx, t.cluster, sequence)
	if err != nil {
		return err
	}
	onReference, err := t.answersAndEndState(ctx, reference, sequence)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(t.Release.Components, answeredByOneOf(standIns())) {
		onTarget = onTarget.withoutModules(t.Release.Components)
		onReference = onReference.withoutModules(t.Release.Components)
	}
	fact, description := onTarget.difference(onReference)
	if fact != "" {
		t.noteViolation(fact, "", "%s on the reference", description)
	} else if onReference.hasConditions() {
		t.noteVerdict()
	}
	return nil
}

func answeredByOneOf(standIns []string) func(release.Component) bool {
	return func(component release.Component) bool {
		return slices.Contains(standIns, standin.ModuleName(component.Name()))
	}
}

// answersAndEndState returns the state that a sequence leads to, with what was admitted and stored among its facts.
func (t *trial) answersAndEndState(ctx context.Context, cluster *simulated.Cluster, sequence mutation.Sequence) (state, error) {
	admitted := 0
	end, err := t.endStateOf(ctx, cluster, func(t *trial) (bool, error) {
		obj, err := t.reconcile(ctx, sequence, func() error {
			admitted++
			return nil
		})
		return obj != nil, err
	})
	if end == nil {
		end = &endState{state: state{}}
	}
	end.state["admitted writes"] = fmt.Sprint(admitted)
	end.state["stored spec"] = api.JSON(end.spec)
	return end.state, err
}
