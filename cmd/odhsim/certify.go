package main

import (
	"github.com/spf13/cobra"
)

func certifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "certify --target FILE",
		Short: "Issue a conformance report for a target",
		Long: "Run every profile that the target implements, a campaign with a fixed seed, and the latency checks, " +
			"and write certificate.yaml. Without a target it is a self-test. " +
			"The status is 1 if the result is failure, and 2 if it is incomplete.",
		Example: "  odhsim certify --target my-operator.yaml --sign odhsim.key",
		Args:    cobra.NoArgs,
	}
	j := newJudgingJob(cmd)
	addShardFlag(cmd, j)
	addSignFlag(cmd, j)
	var jobs int
	addJobsFlag(cmd, &jobs)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return j.Certify(cmd.Context(), jobs) }
	return cmd
}
