package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"aead.dev/minisign"
	"github.com/spf13/cobra"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

const passwordVariable = "ODHSIM_KEY_PASSWORD"

// A signer signs certificates, if it was given a key.
type signer struct {
	path string
	key  minisign.PrivateKey
}

func addSigner(cmd *cobra.Command) *signer {
	s := &signer{}
	cmd.Flags().StringVar(&s.path, "sign", "", "sign the certificate with this minisign secret key `file`; $"+passwordVariable+" holds its password")
	return s
}

func (s *signer) load() error {
	if s.path == "" {
		return nil
	}
	data, err := manifest.ReadFile(s.path)
	if err != nil {
		return err
	} else if minisign.IsEncrypted(data) {
		s.key, err = minisign.DecryptKey(os.Getenv(passwordVariable), data)
	} else {
		err = s.key.UnmarshalText(data)
	}
	if err != nil {
		return fmt.Errorf("%s is no minisign secret key, or $%s is not its password: %w", s.path, passwordVariable, err)
	}
	return nil
}

// store writes a result's reports, with a signature if there is both a certificate and a key.
func (s *signer) store(dir string, result *reports.Result) error {
	if s.path == "" || result.Certificate == nil {
		return reports.Folder(dir).Store(result, nil)
	}
	var text bytes.Buffer
	if err := result.Certificate.Write(&text); err != nil {
		return err
	}
	reader := minisign.NewReader(&text)
	_, _ = io.Copy(io.Discard, reader)
	return reports.Folder(dir).Store(result, reader.Sign(s.key))
}

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use: "keygen FILE", Short: "Make a minisign key pair for certificates", Args: cobra.ExactArgs(1),
		Long: "Write a secret key to FILE and its public key to FILE.pub; neither may exist. If $" + passwordVariable + " is set, the secret key is encrypted with it.",
		RunE: func(_ *cobra.Command, args []string) error {
			public, secret, err := minisign.GenerateKey(nil)
			if err != nil {
				return err
			}
			publicText, _ := public.MarshalText()
			secretText, err := secret.MarshalText()
			if password := os.Getenv(passwordVariable); password != "" {
				secretText, err = minisign.EncryptKey(password, secret)
			}
			if _, absent := os.Lstat(args[0] + ".pub"); absent == nil {
				err = fmt.Errorf("%s.pub: %w", args[0], fs.ErrExist)
			}
			if err == nil {
				err = createFile(args[0], secretText, 0o600)
			}
			if err == nil {
				err = createFile(args[0]+".pub", publicText, 0o644)
			}
			return err
		},
	}
}

func createFile(path string, content []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(append(content, '\n'))
	return errors.Join(err, file.Close())
}
