package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/standalone"
)

func referenceCommand() *cobra.Command {
	var options standalone.Options
	cmd := &cobra.Command{Use: "reference", Short: "Run the reference as a process target"}
	cmd.PersistentFlags().StringVar(&options.Release, "release", "", "the `release` to play; odhsim releases lists them")
	cmd.PersistentFlags().StringVar(&options.KMM, "kmm", "", "the `release` of KMM to play")
	cmd.PersistentFlags().StringVar(&options.Flavour, "flavour", "odh", "odh or rhoai")
	cmd.PersistentFlags().StringVar(&options.Defects, "defects", "known", "known, none, or `IDs` separated by commas")

	var names []string
	export := &cobra.Command{
		Use:     "export DIR",
		Short:   "Write a target file for the reference, with its CRDs, webhooks and RBAC, and print its path",
		Example: `  odhsim run --target "$(odhsim reference export my-target)" --tags @admission`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			var projects []api.Project
			for _, name := range names {
				projects = append(projects, api.Project(name))
			}
			path, err := standalone.Export(args[0], binary, projects, options)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		},
	}
	serve := &cobra.Command{
		Use:   "serve odh|kmm|olm",
		Short: "Run one project's controllers and webhooks, as an exported target file does",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return standalone.Serve(cmd.Context(), api.Project(args[0]), options, cmd.ErrOrStderr())
		},
	}
	export.Flags().StringSliceVar(&names, "projects", []string{"odh", "kmm", "olm"}, "the projects that run as processes")
	serve.Flags().StringVar(&options.Kubeconfig, "kubeconfig", "", "kubeconfig `file`")
	serve.Flags().StringVar(&options.CertDir, "cert-dir", "", "`folder` with tls.crt and tls.key")
	serve.Flags().StringVar(&options.Registry, "registry", "", "`address` of the one registry that can be reached")
	serve.Flags().IntVar(&options.Port, "port", standalone.FirstPort, "loopback port of the webhooks")
	_ = serve.MarkFlagRequired("kubeconfig")
	cmd.AddCommand(export, serve)
	return cmd
}
