package sim

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/fleet"
)

// A Fleet is the simulated nodes. Where a method takes a name, that is of a node, or of a pool for all of its nodes.
type Fleet interface {
	// FailDevice makes one accelerator unhealthy.
	FailDevice(ctx context.Context, name string) error
	// LosePlugin stops the device plugin, and RestartPlugin starts it again with every device healthy.
	LosePlugin(ctx context.Context, name string) error
	RestartPlugin(ctx context.Context, name string) error
	// Drain cordons a node and evicts its pods, and Remove takes it away.
	Drain(ctx context.Context, name string) error
	Remove(ctx context.Context, name string) error
	// SetKernel has a node boot another kernel.
	SetKernel(ctx context.Context, name, kernel string) error
	// SetImageFate decides what becomes of every pod, present and future, that has a container with the image.
	SetImageFate(ctx context.Context, image string, fate Fate) error
	// SetPodFate decides what becomes of one pod.
	SetPodFate(ctx context.Context, pod client.Object, fate Fate) error
}

// A Fate is what becomes of a pod once it has a node: "run", "crash", "fail-to-pull", "succeed" or "fail".
type Fate = fleet.Fate
