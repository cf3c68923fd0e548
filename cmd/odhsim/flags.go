package main

import (
	"os"
	"strings"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/job"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reports"
)

const defaultOut = "odhsim-report"

// newJob returns a job that gets the command's streams, and this binary as its control plane, just before the command runs.
func newJob(cmd *cobra.Command) *job.Job {
	settings := &job.Settings{Flags: pflag.NewFlagSet("settings", pflag.ContinueOnError)}
	j := &job.Job{Command: cmd.Name(), Version: ownVersion(), Settings: settings}
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		j.Stdin = cmd.InOrStdin()
		j.Stdout = cmd.OutOrStdout()
		j.Stderr = cmd.ErrOrStderr()
		settings.Binary, err = os.Executable()
		return err
	}
	return j
}

// addSimulatorFlags adds the flags that say what to simulate.
func addSimulatorFlags(cmd *cobra.Command, s *job.Settings) {
	fleets := strings.Join(fleet.Presets(), ", ")
	versions := openshift.Names(openshift.Releases(controlplane.BuiltInMinor))
	s.Flags.StringVar(&s.Target, "target", "", "target `file`; by default the reference is the target")
	s.Flags.StringVar(&s.Release, "release", "",
		"the `release` that the reference plays: one of "+release.Names()+"; by default the target's, or "+release.Baseline().Name)
	s.Flags.StringVar(&s.KMM, "kmm", "",
		"the `release` of KMM: one of "+release.KMMNames()+"; by default the target's or the manifests', or "+release.BaselineKMM().Name)
	s.Flags.StringVar(&s.Defects, "defects", "known", "the reference's defects: known, none, or `IDs` separated by commas")
	s.Flags.StringVar(&s.Flavour, "flavour", "", "odh or rhoai; by default odh, unless the release is modelled as rhoai only")
	s.Flags.StringVar(&s.Fleet, "fleet", fleet.DefaultPreset, "a fleet file, the output of kubectl get nodes -o yaml, or one of "+fleets)
	s.Flags.StringSliceVar(&s.Prerequisites, "operators", nil, "prerequisite operators to install, such as jobset,kueue")
	s.Flags.StringVar(&s.OpenShift, "openshift", "",
		"`version` of OpenShift: one of "+versions+"; by default the nearest to the release's, or that of --assets")
	s.Flags.StringVar(&s.Assets, "assets", "", "`folder` with other control plane binaries, for another Kubernetes version")
	cmd.Flags().AddFlagSet(s.Flags)
}

// newJudgingJob returns a job with the flags of every command that judges a target and leaves reports.
func newJudgingJob(cmd *cobra.Command) *job.Job {
	j := newJob(cmd)
	s := j.Settings
	s.Flags.DurationVar(&s.Timeout, "timeout", 0,
		"how long the target has to meet an expectation; by default 30s for the reference, and 2m for others")
	s.Flags.StringVar(&s.Kubeconfig, "kubeconfig", "", "kubeconfig `file` of an existing cluster; needs --context")
	s.Flags.StringVar(&s.Context, "context", "", "context of the existing cluster")
	addSimulatorFlags(cmd, s)
	cmd.Flags().StringVar(&j.Out, "out", defaultOut, "`folder` for the reports; a file in it that odhsim did not write is never replaced")
	return j
}

func addJobsFlag(cmd *cobra.Command, jobs *int) {
	cmd.Flags().IntVar(jobs, "jobs", 0,
		"number of control planes to share the scenarios among; by default up to 4 for a long run, as cores and memory allow")
}

func addShardFlag(cmd *cobra.Command, j *job.Job) {
	cmd.Flags().Var(&j.Shard, "shard", "do one part of the work, for odhsim report merge to join; I counts from 0 or from 1")
}

func addSignFlag(cmd *cobra.Command, j *job.Job) {
	cmd.Flags().StringVar(&j.Signer.KeyFile, "sign", "",
		"sign the certificate with this minisign secret key `file`; $"+certify.PasswordVariable+" holds its password")
}

func addFormatFlag(cmd *cobra.Command, format *reports.Format) {
	*format = reports.Text
	cmd.Flags().VarP(format, "output", "o", "what to print: "+reports.FormatNames())
}
