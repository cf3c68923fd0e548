package main

import (
	"cmp"
	"fmt"
	"text/tabwriter"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/defects"
)

func defectsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "defects",
		Short: "List the known defects of the real software",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tKIND\tFIXED IN\tEFFECT")
			for _, defect := range defects.Table {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", defect.ID, defect.Kind, cmp.Or(release.FixOf(defect.ID), "-"), defect.Effect)
			}
			return table.Flush()
		},
	}
}
