package steps

import (
	"context"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/running"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/existing"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A simulator is all that steps may do beyond the Kubernetes API. It has no way to stop the cluster, or to look into the reference.
type simulator struct {
	cause          func(context.Context, faults.Fault) error
	registry       imageRegistry
	platforms      platforms
	setTimers      func(context.Context, simulated.Timers) error
	checkInvariant func(context.Context, invariants.Invariant, *schemas.Kind, mutation.Sequence) (invariants.Outcome, error)
	// observeTarget shows each of the target's own requests to a function, until it is stopped.
	observeTarget func(func(controlplane.Request)) (stop func())
	// underUp is set if another process runs the cluster. Only the steps that are marked WorksUnderUp can then be taken.
	underUp bool
}

// imageRegistry is what steps may do with the simulator's registry.
type imageRegistry interface {
	Build(repository string, recipe registry.Recipe) (*registry.Image, error)
	Push(ctx context.Context, image *registry.Image) error
}

func newSimulator(cluster *simulated.Cluster) *simulator {
	check := func(ctx context.Context, i invariants.Invariant, kind *schemas.Kind, writes mutation.Sequence) (invariants.Outcome, error) {
		return i.Check(ctx, cluster, kind, writes)
	}
	setTimers := func(_ context.Context, timers simulated.Timers) error {
		cluster.SetTimers(timers)
		return nil
	}
	return &simulator{
		cause:          faults.Cluster{Nodes: cluster.Fleet, Client: cluster.Client}.Apply,
		registry:       cluster.Registry,
		platforms:      cluster,
		setTimers:      setTimers,
		checkInvariant: check,
		observeTarget:  cluster.ObserveTarget,
	}
}

// simulatorUnderUp is for a cluster that odhsim up is running, and for a scenario that works in this namespace.
func simulatorUnderUp(lease *running.Lease, namespace string) *simulator {
	return &simulator{
		cause:     func(ctx context.Context, fault faults.Fault) error { return lease.Fault(ctx, fault, namespace) },
		registry:  &registry.Registry{Host: lease.Registry},
		setTimers: lease.SetTimers,
		underUp:   true,
	}
}

// These are the reasons that a scenario is skipped on an existing cluster.
const (
	errNeedsSimulator = testbed.Unavailable("it needs the simulator")
	errNeedsOwnStart  = testbed.Unavailable("it needs a cluster that the run has started itself")
)

// unavailableWith says why the step cannot be taken with a simulator, which may be nil.
func (s Step) unavailableWith(available *simulator) error {
	switch {
	case !s.Simulated:
		return nil
	case available == nil:
		return errNeedsSimulator
	case available.underUp && !s.WorksUnderUp:
		return errNeedsOwnStart
	}
	return nil
}

// UnavailableOn says why the step cannot be taken on a cluster. It is nil if it can.
func (s Step) UnavailableOn(cluster testbed.Cluster) error {
	if cluster.About().Target.Kind != testbed.Existing {
		return nil
	}
	if existing.LeaseOf(cluster) == nil {
		return s.unavailableWith(nil)
	}
	return s.unavailableWith(&simulator{underUp: true})
}
