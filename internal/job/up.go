package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// Up serves a simulated cluster, with the manifests in apply, until ctx ends. Being interrupted is how it is meant to end.
func (j *Job) Up(ctx context.Context, kubeconfig string, apply []string) error {
	objects, err := manifest.Load(apply...)
	if err != nil {
		return err
	}
	err = j.serve(ctx, kubeconfig, objects)
	if errors.Is(context.Cause(ctx), ErrInterrupted) {
		return nil
	}
	return err
}

func (j *Job) serve(ctx context.Context, kubeconfig string, objects []manifest.Object) (err error) {
	claim, err := controlplane.ClaimKubeconfig(kubeconfig)
	if err != nil {
		return err
	}
	defer func() { _ = claim.Release() }()
	started := time.Now()
	options := j.options()
	options.Log = j.Stderr
	cluster, err := launch.Simulated(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := testbed.ApplyAll(ctx, cluster, objects); err != nil {
		return err
	}
	fmt.Fprintf(j.Stderr, "Ready in %.1fs: %s, %s %s, registry %s\n",
		time.Since(started).Seconds(), cluster.Versions(), cluster.Target.Name, cluster.Target.Release, cluster.Registry.Host)
	return j.offer(ctx, cluster, claim)
}

// offer writes a kubeconfig for a cluster, and keeps it until the user or the cluster ends it.
func (j *Job) offer(ctx context.Context, cluster *simulated.Cluster, kubeconfig *controlplane.Claim) error {
	if err := kubeconfig.Write(cluster.Config); err != nil {
		return err
	}
	defer kubeconfig.Withdraw()
	fmt.Fprintf(j.Stderr, "Use it with kubectl --kubeconfig %s; stop it with Ctrl-C.\n", kubeconfig.Path())
	select {
	case <-ctx.Done():
		return nil
	case <-cluster.Context().Done():
		return context.Cause(cluster.Context())
	}
}
