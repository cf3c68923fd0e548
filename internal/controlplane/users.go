package controlplane

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// clientCertificates authenticates users as envtest would by default, but tells when it first can: that is well before
// envtest's start returns.
type clientCertificates struct {
	authority *Authority
	prepared  chan struct{}
}

func newClientCertificates() (*clientCertificates, error) {
	authority, err := newAuthority("odhsim client CA")
	if err != nil {
		return nil, err
	}
	return &clientCertificates{authority: authority, prepared: make(chan struct{})}, nil
}

func (c *clientCertificates) Configure(dir string, args *envtest.Arguments) error {
	path := filepath.Join(dir, "client-ca.crt")
	args.Set("client-ca-file", path)
	return os.WriteFile(path, c.authority.Bundle, 0o600)
}

func (c *clientCertificates) Start() error {
	close(c.prepared)
	return nil
}

func (c *clientCertificates) Stop() error { return nil }

func (c *clientCertificates) AddUser(user envtest.User, base *rest.Config) (config *rest.Config, err error) {
	config = rest.CopyConfig(base)
	config.CertData, config.KeyData, err = c.authority.sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user.Name, Organization: user.Groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return config, err
}
