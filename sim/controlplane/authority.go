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

func newAuthority(name string) (a *Authority, err error) {
	a = &Authority{}
	if a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	if a.cert, err = certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, a.key); err != nil {
		return nil, err
	}
	a.Bundle, err = certutil.EncodeCertificates(a.cert)
	return a, err
}

// Issue returns a certificate and key for a host name, in PEM.
func (a *Authority) Issue(host string) (certPEM, keyPEM []byte, err error) {
	return a.sign(&x509.Certificate{DNSNames: []string{host}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}})
}

func (a *Authority) sign(template *x509.Certificate) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.NotAfter, template.KeyUsage = a.cert.NotBefore, a.cert.NotAfter, x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	if err != nil {
		return nil, nil, err
	}
	if certPEM, err = certutil.EncodeCertificates(&x509.Certificate{Raw: der}); err != nil {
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
