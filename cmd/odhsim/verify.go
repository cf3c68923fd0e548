package main

import (
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/reports"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify REPORT",
		Short: "Check a certificate's signature, totals and completeness",
		Long: "Check a certificate.yaml, or the one in a folder. " +
			"Its signature is the file of the same name with " + reports.SignatureSuffix + " added. " +
			"The status is 0 if the certificate is sound, whatever its result, and 1 if it is rejected.",
		Example: "  odhsim verify odhsim-report/certificate.yaml --key odhsim.key.pub",
		Args:    cobra.ExactArgs(1),
	}
	j := newJob(cmd)
	keyFile := cmd.Flags().String("key", "",
		"`file` with the issuer's minisign public key; without it, only an unsigned certificate is checked")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return j.Verify(args[0], *keyFile) }
	return cmd
}
