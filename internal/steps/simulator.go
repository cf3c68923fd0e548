package steps

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/invariants"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A simulator is all that steps may do beyond the Kubernetes API. It has no way to stop the cluster, or to look into the reference.
type simulator struct {
	fleet          nodes
	registry       imageRegistry
	platforms      platforms
	setTimers      func(simulated.Timers)
	checkInvariant func(context.Context, invariants.Invariant, *schemas.Kind, mutation.Sequence) (invariants.Outcome, error)
	// observeTarget shows each of the target's own requests to a function, until it is stopped.
	observeTarget func(func(controlplane.Request)) (stop func())
}

// nodes is what steps may do to the simulated fleet.
type nodes interface {
	Use(ctx context.Context, plan fleet.Plan) error
	Add(ctx context.Context, plan fleet.Plan) error
	FailDevice(ctx context.Context, nodeOrPool string) error
	LosePlugin(ctx context.Context, nodeOrPool string) error
	RestartPlugin(ctx context.Context, nodeOrPool string) error
	Drain(ctx context.Context, nodeOrPool string) error
	Remove(ctx context.Context, nodeOrPool string) error
	SetKernel(ctx context.Context, nodeOrPool, kernel string) error
	SetImageFate(ctx context.Context, image string, fate fleet.Fate) error
	SetPodFate(ctx context.Context, pod client.Object, fate fleet.Fate) error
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
	return &simulator{
		fleet:          cluster.Fleet,
		registry:       cluster.Registry,
		platforms:      cluster,
		setTimers:      cluster.SetTimers,
		checkInvariant: check,
		observeTarget:  cluster.ObserveTarget,
	}
}
