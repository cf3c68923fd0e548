package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workspace"
)

// clusterFlags choose a cluster and its target.
type clusterFlags struct {
	options testbed.Options
	set     *pflag.FlagSet
}

func addClusterFlags(cmd *cobra.Command, existing bool) *clusterFlags {
	f := &clusterFlags{set: pflag.NewFlagSet("cluster", pflag.ContinueOnError)}
	o := &f.options
	f.set.StringVar(&o.Target, "target", "", "target `file`; by default the reference is the target")
	f.set.StringVar(&o.Defects, "defects", "known", "the reference's defects: known, none, or `IDs` separated by commas")
	f.set.StringVar(&o.Flavour, "flavour", "", "odh, the default, or rhoai")
	f.set.StringVar(&o.Fleet, "fleet", fleet.DefaultPreset,
		"a fleet file, the output of kubectl get nodes -o yaml, or one of "+strings.Join(fleet.Presets(), ", "))
	f.set.StringSliceVar(&o.Prerequisites, "operators", nil, "prerequisite operators to mark as installed, such as jobset,kueue")
	releases := openshift.Names(openshift.Releases(controlplane.BuiltInMinor))
	f.set.StringVar(&o.OpenShift, "openshift", "", "`version` of OpenShift: one of "+releases+"; by default the first, or that of --assets")
	f.set.StringVar(&o.Assets, "assets", "", "`folder` with other control plane binaries, for another Kubernetes version")
	if existing {
		f.set.DurationVar(&o.Timeout, "timeout", 0,
			"how long the target has to meet an expectation; by default 30s for the reference, and 2m for others")
		f.set.StringVar(&o.Kubeconfig, "kubeconfig", "", "kubeconfig `file` of an existing cluster; needs --context")
		f.set.StringVar(&o.Context, "context", "", "context of the existing cluster")
	}
	cmd.Flags().AddFlagSet(f.set)
	return f
}

// resolve returns the options, with this binary as the source of the control plane.
func (f *clusterFlags) resolve(cmd *cobra.Command, log io.Writer) (options testbed.Options, err error) {
	options = f.options
	options.Log = log
	options.Warn = func(message string) { fmt.Fprintln(cmd.ErrOrStderr(), "warning:", message) }
	options.Binary, err = os.Executable()
	return options, err
}

// repeat returns the flags that were given, as words of a command that gets the same cluster.
func (f *clusterFlags) repeat() string {
	var words []string
	f.set.VisitAll(func(flag *pflag.Flag) {
		if value := flag.Value.String(); flag.Changed {
			if list, ok := flag.Value.(pflag.SliceValue); ok {
				value = strings.Join(list.GetSlice(), ",")
			}
			words = append(words, "--"+flag.Name+"="+value)
		}
	})
	return workspace.Quote(words...)
}
