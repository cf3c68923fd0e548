package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/job"
	"github.com/odhsim/odhsim/internal/reference/preflight"
)

const detachedFlag = "is-detached"

func upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up (--detach | --kubeconfig-out FILE)",
		Short: "Start a simulated cluster for kubectl or your own tools",
		Long: "Serve a simulated cluster until SIGINT, SIGTERM or odhsim down. " +
			"FILE appears once everything is ready, and goes when the cluster does. " +
			"With --detach, the command prints the kubeconfig's path and returns at that point, and the cluster stays.",
		Example: "  odhsim up --detach --fleet nvidia\n  odhsim up --kubeconfig-out odh.kubeconfig --fleet nvidia",
		Args:    cobra.NoArgs,
	}
	j := newJob(cmd)
	addSimulatorFlags(cmd, j.Settings)
	addSuccessorFlag(cmd, j.Settings)
	var options job.UpOptions
	cmd.Flags().StringVar(&options.Kubeconfig, "kubeconfig-out", "",
		"`file` to write the kubeconfig to; one that odhsim did not write, or that is in use, is never replaced")
	cmd.Flags().StringArrayVar(&options.Apply, "apply", nil, "file or folder of manifests to apply first; may be repeated")
	cmd.Flags().StringVar(&options.Name, "name", "", "`name` by which other commands know the cluster; by default odh, odh-2 and so on")
	detach := cmd.Flags().BoolP("detach", "d", false, "return once the cluster is ready, and leave it running")
	cmd.Flags().BoolVar(&options.Detached, detachedFlag, false, "this is the process that --detach has started")
	_ = cmd.Flags().MarkHidden(detachedFlag)
	cmd.Flags().DurationVar(&j.Settings.Timers.PreflightRequeue, "preflight-requeue", preflight.DefaultRequeue,
		"pause before an unverified Module is checked again")
	cmd.Flags().DurationVar(&j.Settings.Timers.PluginGrace, "plugin-grace", fleet.DefaultPluginGrace,
		"how long a lost plugin's devices stay in a node's capacity")
	stopOnEOF := cmd.Flags().Bool("stop-on-eof", false, "also stop when standard input closes, as a pipe does when its owner is killed")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case !*detach && options.Kubeconfig == "":
			return errors.New("give --detach, or --kubeconfig-out with a file for the cluster's kubeconfig")
		case *detach && *stopOnEOF:
			return errors.New("a detached cluster has no standard input, so --stop-on-eof cannot go with --detach")
		case *detach && !options.Detached:
			return j.Detach(cmd.Context(), append([]string{"--" + detachedFlag + "=true"}, os.Args[1:]...))
		}
		ctx, interrupt := context.WithCancelCause(cmd.Context())
		defer interrupt(nil)
		if *stopOnEOF {
			go func() {
				_, _ = io.Copy(io.Discard, cmd.InOrStdin())
				interrupt(job.ErrInterrupted)
			}()
		}
		return j.Up(ctx, options)
	}
	return cmd
}
