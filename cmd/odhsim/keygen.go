package main

import (
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/certify"
)

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen FILE",
		Short: "Make a minisign key pair for certificates",
		Long: "Write a secret key to FILE and its public key to FILE.pub; neither may exist. " +
			"If $" + certify.PasswordVariable + " is set, the secret key is encrypted with it.",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return certify.GenerateKeys(args[0]) },
	}
}
