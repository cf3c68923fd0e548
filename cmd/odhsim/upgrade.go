package main

import (
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/job"
	"github.com/odhsim/odhsim/internal/release"
)

func upgradeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade PATH...|-",
		Short: "Rehearse an upgrade, and say what it does to these manifests",
		Long: "Apply what check takes, or a dump of a cluster, to the release that you run. Then upgrade as OLM does, apply it again, " +
			"and report what is blocked, lost, migrated, restarted or refused. The edits that cure it are written as patches. " +
			"With --to-kernel, say instead which KMM Modules have a driver, which pools lose their GPUs, and which workloads are stranded.",
		Example: "  odhsim upgrade . --release 2.25 --to 3.3\n" +
			"  odhsim upgrade overlays/prod --target last-release.yaml --to-target my-build.yaml\n" +
			"  odhsim upgrade . --uninstall\n" +
			"  odhsim upgrade . --to-kernel 5.14.0-570.83.1.el9_6.x86_64 --fleet nodes.yaml",
		Args: cobra.MinimumNArgs(1),
	}
	j := newJudgingJob(cmd)
	cmd.Flags().Lookup("release").Usage = "the `release` that you run: one of " + release.Names() +
		"; by default the target's, a dump's or the Subscription's"
	for _, name := range []string{"kubeconfig", "context"} {
		_ = cmd.Flags().MarkHidden(name)
	}
	options := addInputFlags(cmd)
	var wanted job.UpgradeOptions
	cmd.Flags().StringVar(&wanted.To, "to", "", "the `release` to upgrade to; by default "+release.Newest().Name)
	addSuccessorFlag(cmd, j.Settings)
	cmd.Flags().BoolVar(&wanted.Uninstall, "uninstall", false, "uninstall the platform, after the upgrade if one is named")
	kernel := addKernelFlags(cmd)
	for _, name := range []string{"to", "to-target", "uninstall"} {
		cmd.MarkFlagsMutuallyExclusive("to-kernel", name)
	}
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		options.Paths = paths
		if cmd.Flags().Changed("to-kernel") || len(kernel.Images) > 0 {
			return j.UpgradeKernel(cmd.Context(), *options, *kernel)
		}
		return j.Upgrade(cmd.Context(), *options, wanted)
	}
	return cmd
}

func addSuccessorFlag(cmd *cobra.Command, s *job.Settings) {
	s.Flags.StringVar(&s.Successor, "to-target", "", "target `file` of the operator to upgrade to")
	cmd.Flags().AddFlagSet(s.Flags)
}
