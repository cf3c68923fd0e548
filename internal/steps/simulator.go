package steps

import (
	"context"

	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A simulator is all that steps may do beyond the Kubernetes API. It has no way to stop the cluster, or to look into the reference.
type simulator struct {
	fleet          *fleet.Fleet
	registry       *registry.Registry
	setTimers      func(simulated.Timers)
	checkInvariant func(context.Context, invariants.Invariant, *schemas.Kind, mutation.Sequence) (invariants.Outcome, error)
}

func newSimulator(cluster *simulated.Cluster) *simulator {
	return &simulator{
		fleet:     cluster.Fleet,
		registry:  cluster.Registry,
		setTimers: cluster.SetTimers,
		checkInvariant: func(ctx context.Context, i invariants.Invariant, k *schemas.Kind, s mutation.Sequence) (invariants.Outcome, error) {
			return i.Check(ctx, cluster, k, s)
		},
	}
}
