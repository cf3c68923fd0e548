package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/job"
	"github.com/odhsim/odhsim/internal/reference/preflight"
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
	j := newJob(cmd)
	addSimulatorFlags(cmd, j.Settings)
	kubeconfig := cmd.Flags().String("kubeconfig-out", "",
		"`file` to write the kubeconfig to; one that odhsim did not write, or that is in use, is never replaced")
	apply := cmd.Flags().StringArray("apply", nil, "file or folder of manifests to apply first; may be repeated")
	cmd.Flags().DurationVar(&j.Settings.Timers.PreflightRequeue, "preflight-requeue", preflight.DefaultRequeue,
		"pause before an unverified Module is checked again")
	cmd.Flags().DurationVar(&j.Settings.Timers.PluginGrace, "plugin-grace", fleet.DefaultPluginGrace,
		"how long a lost plugin's devices stay in a node's capacity")
	stopOnEOF := cmd.Flags().Bool("stop-on-eof", false, "also stop when standard input closes, as a pipe does when its owner is killed")
	_ = cmd.MarkFlagRequired("kubeconfig-out")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, interrupt := context.WithCancelCause(cmd.Context())
		defer interrupt(nil)
		if *stopOnEOF {
			go func() {
				_, _ = io.Copy(io.Discard, cmd.InOrStdin())
				interrupt(job.ErrInterrupted)
			}()
		}
		return j.Up(ctx, *kubeconfig, *apply)
	}
	return cmd
}
