package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/sim/reference"
)

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of odhsim, its Kubernetes and the operator that it predicts",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "odhsim %s %s/%s\nKubernetes %s\nopendatahub-operator v%s\n",
				ownVersion(), runtime.GOOS, runtime.GOARCH, kubernetesVersion(), reference.Release)
		},
	}
}
