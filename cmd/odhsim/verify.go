package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"aead.dev/minisign"
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify REPORT",
		Short: "Check a certificate's signature, totals and completeness",
		Long: "Check a certificate.yaml, or the one in a folder. Its signature is the file of the same name with " + reports.SignatureSuffix + " added. " +
			"The status is 0 if the certificate is sound, whatever its result, and 1 if it is rejected.",
		Example: "  odhsim verify odhsim-report/certificate.yaml --key odhsim.key.pub",
		Args:    cobra.ExactArgs(1),
	}
	keyFile := cmd.Flags().String("key", "", "`file` with the issuer's minisign public key; without it, only an unsigned certificate is checked")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path := args[0]
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, reports.CertificateFile)
		}
		data, err := manifest.ReadFile(path)
		if err != nil {
			return err
		}
		origin, fault, err := checkSignature(path, data, *keyFile)
		if err != nil {
			return err
		}
		certificate, err := certify.Parse(path, data)
		if fault == nil && err != nil {
			return err
		} else if fault == nil {
			fault = certify.Verify(certificate)
		}
		if errors.Is(fault, certify.ErrUnknownSuite) {
			return fmt.Errorf("%s cannot be checked here, since %w", path, fault)
		} else if fault != nil {
			fmt.Fprintln(cmd.OutOrStdout(), "Rejected:", reports.Printable(fault.Error()))
			return errFindings
		}
		certificate.WriteText(cmd.OutOrStdout())
		fmt.Fprintln(cmd.OutOrStdout(), "No required check is missing, and the totals follow from the evidence.", origin)
		if caveat := certify.Caveat(certificate); caveat != "" {
			fmt.Fprintln(cmd.OutOrStdout(), caveat)
		}
		return nil
	}
	return cmd
}

// checkSignature says what is known of who issued a certificate, or why it is to be rejected.
func checkSignature(path string, data []byte, keyFile string) (origin string, fault, err error) {
	signature, err := manifest.ReadFile(path + reports.SignatureSuffix)
	unsigned := errors.Is(err, fs.ErrNotExist)
	switch {
	case unsigned && keyFile == "":
		return "It is unsigned, so anyone could have written it.", nil, nil
	case unsigned:
		return "", errors.New("it has no signature: " + path + reports.SignatureSuffix + " does not exist"), nil
	case err != nil:
		return "", nil, err
	case keyFile == "":
		return "", nil, errors.New(path + " is signed: give the issuer's public key with --key")
	}
	key, err := minisign.PublicKeyFromFile(keyFile)
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", keyFile, err)
	} else if !minisign.Verify(key, data, signature) {
		return "", errors.New("the signature does not match: the certificate was changed, or another key signed it"), nil
	}
	return fmt.Sprintf("It is signed by key %X.", key.ID()), nil, nil
}
