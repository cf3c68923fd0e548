package main

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"strings"
)

const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount/"

// request calls the API server as client-go's in-cluster configuration would.
func request(method, path, contentType, body string) (*http.Response, error) {
	token, err := os.ReadFile(accountFolder + "token")
	if err != nil {
		return nil, err
	}
	authority, err := os.ReadFile(accountFolder + "ca.crt")
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	server := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	outgoing, err := http.NewRequest(method, "https://"+server+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Authorization", "Bearer "+string(token))
	outgoing.Header.Set("Content-Type", contentType)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	return transport.RoundTrip(outgoing)
}
