package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

var discard = log.New(io.Discard, "", 0)

// An Authority issues certificates, as OpenShift's service CA does.
type Authority struct {
	// Bundle is its certificate, in PEM.
	Bundle []byte

	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func newAuthority(name string) (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, key)
	if err != nil {
		return nil, err
	}
	bundle, err := certutil.EncodeCertificates(cert)
	if err != nil {
		return nil, err
	}
	return &Authority{Bundle: bundle, cert: cert, key: key}, nil
}

// Issue returns a certificate and key for some host names, in PEM.
func (a *Authority) Issue(hosts ...string) (certPEM, keyPEM []byte, err error) {
	return a.sign(&x509.Certificate{DNSNames: hosts, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}})
}

func (a *Authority) sign(template *x509.Certificate) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore = a.cert.NotBefore
	template.NotAfter = a.cert.NotAfter
	template.KeyUsage = x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	if err != nil {
		return nil, nil, err
	}
	certPEM, err = certutil.EncodeCertificates(&x509.Certificate{Raw: der})
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return certPEM, keyPEM, err
}

// Listener adds TLS to inner, with a certificate for whatever name each client asks for.
func (a *Authority) Listener(inner net.Listener) net.Listener {
	return tls.NewListener(inner, &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			certPEM, keyPEM, err := a.Issue(hello.ServerName)
			if err != nil {
				return nil, err
			}
			pair, err := tls.X509KeyPair(certPEM, keyPEM)
			return &pair, err
		},
	})
}
