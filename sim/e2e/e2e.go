// Package e2e lets an e2e-framework suite run on odhsim in place of kind.
package e2e

import (
	"context"

	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"

	"github.com/odhsim/odhsim/sim"
)

type clusterKey struct{}

// CreateCluster starts a cluster, and points the environment's client and kubeconfig at it. Pass it to Setup.
func CreateCluster(options sim.Options) env.Func {
	return func(ctx context.Context, config *envconf.Config) (context.Context, error) {
		cluster, err := sim.Start(ctx, options)
		if err != nil {
			return ctx, err
		}
		ctx = context.WithValue(ctx, clusterKey{}, cluster)
		client, err := klient.New(cluster.Config)
		if err == nil {
			config.WithClient(client).WithKubeconfigFile(cluster.Kubeconfig())
		}
		return ctx, err
	}
}

// DestroyCluster stops the cluster that CreateCluster started. Pass it to Finish.
func DestroyCluster() env.Func {
	return func(ctx context.Context, _ *envconf.Config) (context.Context, error) {
		if cluster := Cluster(ctx); cluster != nil {
			return ctx, cluster.Stop()
		}
		return ctx, nil
	}
}

// Cluster returns the cluster that CreateCluster started, or nil.
func Cluster(ctx context.Context) *sim.Cluster {
	cluster, _ := ctx.Value(clusterKey{}).(*sim.Cluster)
	return cluster
}
