package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/controlplane"
)

func assetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "assets DIR",
		Short:   "Put the control plane's binaries in a folder, for any envtest suite",
		Long:    "Put etcd, kube-apiserver, kube-controller-manager and kube-scheduler in DIR, and print its full path.",
		Example: `  KUBEBUILDER_ASSETS="$(odhsim assets bin)" go test ./...`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			dir, err := filepath.Abs(args[0])
			if err == nil {
				err = controlplane.ExportAssets(dir, binary)
			}
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), dir)
			}
			return err
		},
	}
}
