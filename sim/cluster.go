// Package sim starts a simulated Open Data Hub cluster: a real control plane, simulated nodes, an OpenShift facade,
// and either odhsim's reference operators or someone else's.
//
// It brings client-go and controller-runtime with it. A module that has its own versions of those should use sim/client.
package sim

import (
	"context"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/sim/manifest"
)

// The alias keeps the embedded field unexported.
type handle = testbed.Handle

// A Cluster is running until Stop is called.
type Cluster struct {
	handle
	// Config holds an administrator's credentials, and Client uses them.
	Config *rest.Config
	Client client.WithWatch
	// Fleet disturbs nodes and pods. It is nil on an existing cluster.
	Fleet Fleet
}

// Start returns a cluster that is ready for use: a fresh install, with no DSCInitialization or DataScienceCluster.
// ctx bounds only the start. No process or folder outlives the caller, even if it never calls Stop.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	started, err := launch.Start(ctx, options.internal())
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{handle: testbed.NewHandle(started), Config: started.About().Config, Client: started.About().Client}
	if simulation, isSimulated := started.(*simulated.Cluster); isSimulated {
		cluster.Fleet = simulation.Fleet
	}
	return cluster, nil
}

// Apply applies manifests for good, in a workable order, and supplies missing namespaces.
func (c *Cluster) Apply(ctx context.Context, objects []manifest.Object) error {
	return testbed.ApplyAll(ctx, testbed.Unwrap(c), objects)
}

// Kubeconfig returns the path of a kubeconfig for the cluster, which lasts as long as it does.
func (c *Cluster) Kubeconfig() string { return testbed.Unwrap(c).About().Kubeconfig }

// Stop ends every process and removes every file, or puts an existing cluster back as it was. It may be called more than once.
func (c *Cluster) Stop() error { return testbed.Unwrap(c).Stop() }
