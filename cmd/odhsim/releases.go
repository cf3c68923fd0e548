package main

import (
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/release"
)

func releasesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "releases",
		Short: "List the releases that --release and --kmm take, with what changes from each to the next",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { release.WriteChanges(cmd.OutOrStdout()) },
	}
}
