package main

import (
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/reports"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RESULT [NEWER]",
		Short: "Render a stored result again, or compare two",
		Long: "A result is a result.json, or the folder that holds it. Given two, list what is fixed, regressed and new in the second; " +
			"the status is then 1 if something got worse.",
		Example: "  odhsim report odhsim-report -o markdown\n  odhsim report last-release/ odhsim-report/",
		Args:    cobra.RangeArgs(1, 2),
	}
	j := newJob(cmd)
	var format reports.Format
	addFormatFlag(cmd, &format)
	cmd.Flags().StringVar(&j.Out, "out", "", "also write every report into this `folder`")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if len(paths) == 2 {
			return j.Compare(paths[0], paths[1], format)
		}
		return j.Render(paths[0], format)
	}
	cmd.AddCommand(mergeCommand())
	return cmd
}

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "merge RESULT...",
		Short:   "Join the shards of one run",
		Long:    "Join all the shards of a run, a campaign or a certification. The status is that of the whole.",
		Example: "  odhsim report merge shards/*",
		Args:    cobra.MinimumNArgs(1),
	}
	j := newJob(cmd)
	addSignFlag(cmd, j)
	cmd.Flags().StringVar(&j.Out, "out", defaultOut, "`folder` for the reports")
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return j.Merge(paths) }
	return cmd
}
