// Package registry runs an OCI registry on loopback, and builds small driver images for it.
package registry

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"

	ggcr "github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/odhsim/odhsim/internal/controlplane"
)

// A Registry is the only one that the simulated cluster can reach.
type Registry struct {
	// Host is its address, as image references spell it.
	Host string
}

// Start serves a registry until ctx ends, and keeps its layers in dir. It calls pushed after each upload or deletion.
func Start(ctx context.Context, dir string, pushed func()) (*Registry, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the registry's folder: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("opening the registry's port: %w", err)
	}
	store := ggcr.New(ggcr.Logger(log.New(io.Discard, "", 0)), ggcr.WithBlobHandler(ggcr.NewDiskBlobHandler(dir)))
	controlplane.Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		store.ServeHTTP(w, r)
		if r.Method == http.MethodPut || r.Method == http.MethodDelete {
			pushed()
		}
	}))
	return &Registry{Host: listener.Addr().String()}, nil
}

// Options returns client options that reach this registry and no other.
func (r *Registry) Options(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithTransport(onlyHost(r.Host))}
}

// onlyHost refuses other hosts before any lookup or dial.
type onlyHost string

var direct = &http.Transport{}

func (host onlyHost) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host != string(host) || request.URL.Scheme != "http" {
		return nil, fmt.Errorf("%s://%s is unreachable from the simulated cluster", request.URL.Scheme, request.URL.Host)
	}
	return direct.RoundTrip(request)
}
