package certify

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"aead.dev/minisign"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// PasswordVariable is the environment variable that holds the password of a secret key.
const PasswordVariable = "ODHSIM_KEY_PASSWORD"

// A Signer signs certificates, if it has a KeyFile.
type Signer struct {
	KeyFile string
	key     minisign.PrivateKey
}

// Load reads the key, so that a wrong one shows before any work is done.
func (s *Signer) Load() error {
	if s.KeyFile == "" {
		return nil
	}
	data, err := manifest.ReadFile(s.KeyFile)
	if err != nil {
		return err
	}
	if minisign.IsEncrypted(data) {
		s.key, err = minisign.DecryptKey(os.Getenv(PasswordVariable), data)
	} else {
		err = s.key.UnmarshalText(data)
	}
	if err != nil {
		return fmt.Errorf("%s is no minisign secret key, or $%s is not its password: %w", s.KeyFile, PasswordVariable, err)
	}
	return nil
}

// Sign returns the content of a signature file. It is nil unless there is both a key and a certificate.
func (s *Signer) Sign(certificate *reports.Certificate) ([]byte, error) {
	if s.KeyFile == "" || certificate == nil {
		return nil, nil
	}
	var text bytes.Buffer
	err := certificate.Write(&text)
	if err != nil {
		return nil, err
	}
	// A Reader signs the digest of all that has been read through it, which is what the minisign program does.
	reader := minisign.NewReader(&text)
	_, _ = io.Copy(io.Discard, reader)
	return reader.Sign(s.key), nil
}

// GenerateKeys writes a secret key to path, and its public key to path.pub. Neither may exist.
func GenerateKeys(path string) error {
	publicPath := path + ".pub"
	_, err := os.Lstat(publicPath)
	if err == nil {
		return fmt.Errorf("%s: %w", publicPath, fs.ErrExist)
	}
	public, secret, err := minisign.GenerateKey(nil)
	if err != nil {
		return fmt.Errorf("generating the keys: %w", err)
	}
	secretText, err := encodeSecret(secret)
	if err != nil {
		return fmt.Errorf("encoding the secret key: %w", err)
	}
	err = createFile(path, secretText, 0o600)
	if err != nil {
		return err
	}
	publicText, _ := public.MarshalText()
	return createFile(publicPath, publicText, 0o644)
}

// encodeSecret encrypts the key if the environment has a password.
func encodeSecret(secret minisign.PrivateKey) ([]byte, error) {
	password := os.Getenv(PasswordVariable)
	if password == "" {
		return secret.MarshalText()
	}
	return minisign.EncryptKey(password, secret)
}

// createFile never replaces a file.
func createFile(path string, content []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(append(content, '\n'))
	return errors.Join(err, file.Close())
}

// A Rejection says why a certificate is not sound, as opposed to why it could not be checked.
type Rejection struct{ error }

// checkSignature says what is known of who issued a certificate.
func checkSignature(path string, data []byte, publicKeyFile string) (origin string, err error) {
	signaturePath := path + reports.SignatureSuffix
	signature, err := manifest.ReadFile(signaturePath)
	unsigned := errors.Is(err, fs.ErrNotExist)
	switch {
	case unsigned && publicKeyFile == "":
		return "It is unsigned, so anyone could have written it.", nil
	case unsigned:
		return "", Rejection{errors.New("it has no signature: " + signaturePath + " does not exist")}
	case err != nil:
		return "", err
	case publicKeyFile == "":
		return "", errors.New(path + " is signed: give the issuer's public key with --key")
	}
	key, err := minisign.PublicKeyFromFile(publicKeyFile)
	if err != nil {
		return "", fmt.Errorf("%s: %w", publicKeyFile, err)
	}
	if !minisign.Verify(key, data, signature) {
		return "", Rejection{errors.New("the signature does not match: the certificate was changed, or another key signed it")}
	}
	return fmt.Sprintf("It is signed by key %X.", key.ID()), nil
}
