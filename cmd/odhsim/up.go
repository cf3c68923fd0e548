package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reference/preflight"
	"github.com/odhsim/odhsim/internal/testbed"
)

func upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up --kubeconfig-out FILE",
		Short: "Serve a simulated cluster until interrupted",
		Long: "Serve a simulated cluster until SIGINT or SIGTERM. " +
			"FILE appears once everything is ready, and goes when the cluster does.",
		Example: "  odhsim up --kubeconfig-out odh.kubeconfig --fleet nvidia",
		Args:    cobra.NoArgs,
	}
	cluster := addClusterFlags(cmd, false)
	kubeconfig := cmd.Flags().String("kubeconfig-out", "",
		"`file` to write the kubeconfig to; one that odhsim did not write, or that is in use, is never replaced")
	apply := cmd.Flags().StringArray("apply", nil, "file or folder of manifests to apply first; may be repeated")
	cmd.Flags().DurationVar(&cluster.options.Timers.PreflightRequeue, "preflight-requeue", preflight.DefaultRequeue,
		"pause before an unverified Module is checked again")
	cmd.Flags().DurationVar(&cluster.options.Timers.PluginGrace, "plugin-grace", fleet.DefaultPluginGrace,
		"how long a lost plugin's devices stay in a node's capacity")
	stopOnEOF := cmd.Flags().Bool("stop-on-eof", false, "also stop when standard input closes, as a pipe does when its owner is killed")
	_ = cmd.MarkFlagRequired("kubeconfig-out")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *stopOnEOF {
			ctx, interrupt := context.WithCancelCause(cmd.Context())
			cmd.SetContext(ctx)
			go func() {
				_, _ = io.Copy(io.Discard, cmd.InOrStdin())
				interrupt(errInterrupted)
			}()
		}
		options, err := cluster.resolve(cmd, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		objects, err := manifest.Load(*apply...)
		if err != nil {
			return err
		}
		if err := serve(cmd, options, objects, *kubeconfig); !errors.Is(context.Cause(cmd.Context()), errInterrupted) {
			return err
		}
		return nil
	}
	return cmd
}

func serve(cmd *cobra.Command, options testbed.Options, objects []manifest.Object, kubeconfig string) (err error) {
	claim, err := controlplane.ClaimKubeconfig(kubeconfig)
	if err != nil {
		return err
	}
	defer func() { _ = claim.Release() }()
	started := time.Now()
	cluster, err := testbed.Start(cmd.Context(), options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if !cluster.Simulated() {
		return errors.New("up serves a simulated cluster, and the target names an existing one")
	}
	if err := cluster.Apply(cmd.Context(), objects); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Ready in %.1fs: %s, %s %s, registry %s\n",
		time.Since(started).Seconds(), versionsOf(cluster), cluster.Target.Name, cluster.Target.Release, cluster.Registry.Host)
	return hold(cmd, cluster, claim)
}

// hold offers a cluster through a kubeconfig, until the user or the cluster ends it.
func hold(cmd *cobra.Command, cluster *testbed.Cluster, kubeconfig *controlplane.Claim) error {
	if err := kubeconfig.Write(cluster.Config); err != nil {
		return err
	}
	defer kubeconfig.Withdraw()
	fmt.Fprintf(cmd.ErrOrStderr(), "Use it with kubectl --kubeconfig %s; stop it with Ctrl-C.\n", kubeconfig.Path())
	select {
	case <-cmd.Context().Done():
		return nil
	case <-cluster.Done():
		return cluster.Err()
	}
}
