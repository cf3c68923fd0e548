package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/openshift"
)

// stampedVersion is set by the linker, in make dist and in the Dockerfile.
var stampedVersion string

// ownVersion is what results and certificates name. Without a stamp it is what Go has recorded: the version that go install was
// given, or one made from the checkout's tag or commit, or "(devel)" if the build could see neither.
func ownVersion() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// versionText is what the version command prints.
func versionText() string {
	releases := openshift.Releases(controlplane.BuiltInMinor)
	usual := releases[0]
	return fmt.Sprintf("odhsim %s %s/%s\n", ownVersion(), runtime.GOOS, runtime.GOARCH) +
		fmt.Sprintf("OpenShift %s by default; --openshift takes %s\n", usual.Name, openshift.Names(releases)) +
		fmt.Sprintf("Kubernetes %s by default, emulated by %s\n", usual.Kubernetes(), kubernetesVersion()) +
		fmt.Sprintf("opendatahub-operator v%s by default; --release takes %s\n", release.Baseline().Version, release.Names())
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of odhsim, the OpenShift that it simulates and the operator that it predicts",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprint(cmd.OutOrStdout(), versionText())
		},
	}
}
