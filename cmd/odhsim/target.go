package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/scaffold"
)

func targetCommand() *cobra.Command {
	var options scaffold.Options
	initialize := &cobra.Command{
		Use:   "init MANIFESTS...",
		Short: "Write a target file for your operator, and print its path",
		Long: "Write a target file from a kustomization, rendered manifests or an OLM bundle, and the operator's binary or image. " +
			"For a checkout it takes config/default, or else bundle. It replaces no file.",
		Example: "  odhsim target init . --binary bin/manager\n  odhsim target init bundle.tar --archive operator.tar",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, sources []string) error {
			options.Sources = sources
			notes, err := scaffold.Write(options)
			if err != nil {
				return err
			}
			for _, note := range notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", reports.Printable(note))
			}
			fmt.Fprintln(cmd.OutOrStdout(), options.Out)
			return nil
		},
	}
	flags := initialize.Flags()
	flags.StringArrayVar(&options.Binaries, "binary", nil, "the operator's binary, as `[IMAGE=]FILE`; may be repeated")
	flags.StringArrayVar(&options.Archives, "archive", nil,
		"an OCI layout or the output of podman save, as `[IMAGE=]PATH`; may be repeated")
	flags.StringArrayVar(&options.Folders, "folder", nil, "a folder that the operator's image holds, as `PLACE=PATH`; may be repeated")
	flags.StringVar(&options.Release, "release", "", "the operator's `version`; by default the bundle's")
	flags.StringVar(&options.Out, "out", "target.yaml", "the `file` to write")
	cmd := &cobra.Command{Use: "target", Short: "Write a target file"}
	cmd.AddCommand(initialize)
	return cmd
}
