package main

import (
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/job"
	"github.com/odhsim/odhsim/internal/release"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...|-",
		Short: "Say what the cluster would do with these manifests",
		Long: "Apply files, folders, kustomize overlays, Helm charts or standard input to a simulated cluster, " +
			"and report what is refused, lost or defaulted, what becomes ready, and where workloads land. " +
			"A repository's Applications, or its .odhsim.yaml, say what shares a cluster.",
		Example: "  odhsim check .\n" +
			"  odhsim check . --from origin/main --exclude docs\n" +
			"  odhsim check overlays/prod --operators jobset\n" +
			"  odhsim check old-dsc.yaml --to-version v2 > dsc.yaml",
		Args: cobra.MinimumNArgs(1),
	}
	j := newJudgingJob(cmd)
	cmd.Flags().Lookup("release").Usage = "the `release` to judge by: one of " + release.Names() +
		"; by default the target's, the Subscription's, or " + release.Newest().Name
	options := addInputFlags(cmd)
	cmd.Flags().StringVar(&options.From, "from", "", "`path` or Git revision of the old manifests, which are applied first")
	cmd.Flags().StringVar(&options.ToVersion, "to-version", "",
		"print the manifests in this API `version`; the verdict then goes to standard error")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		options.Paths = paths
		return j.Check(cmd.Context(), *options)
	}
	return cmd
}

// addInputFlags adds those of every command that judges manifests.
func addInputFlags(cmd *cobra.Command) *job.CheckOptions {
	options := &job.CheckOptions{}
	addFormatFlag(cmd, &options.Format)
	cmd.Flags().StringArrayVar(&options.Exclude, "exclude", nil, "leave out the paths that match this `pattern`; may be repeated")
	cmd.Flags().StringVar(&options.Config, "config", "", "the repository's configuration `file`; by default the nearest .odhsim.yaml")
	cmd.Flags().BoolVar(&options.Strict, "strict", false, "fail on warnings too")
	cmd.Flags().StringVar(&options.CRDs, "crds", "", "a file or `folder` of CRDs, whose kinds are then judged too")
	return options
}
