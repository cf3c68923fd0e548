package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/steps"
)

func stepsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "steps",
		Short: "List the Gherkin steps, each with an example",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), steps.Reference()) },
	}
}
