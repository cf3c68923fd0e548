package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func downCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "down [CLUSTER]",
		Short: "Stop a running cluster",
		Long: "Stop a cluster that odhsim up is running, and return once its processes and files have gone. " +
			"It needs a name only if several are running. It is no error if none is.",
		Args: cobra.MaximumNArgs(1),
	}
	j := newJob(cmd)
	all := cmd.Flags().Bool("all", false, "stop all of your clusters")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *all && len(args) > 0 {
			return errors.New("give either a cluster's name or --all")
		}
		return j.Down(cmd.Context(), firstOf(args), *all)
	}
	return cmd
}
