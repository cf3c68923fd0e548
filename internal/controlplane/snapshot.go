package controlplane

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/snapshot"
)

// EtcdVariable tells odhsim's own API server that odhsim has started it, and in which of two states its etcd is.
const (
	EtcdVariable = "ODHSIM_ETCD"
	etcdEmpty    = "empty"
	EtcdRestored = "restored"
)

// Restore fills etcd as it was on an earlier plane that served these CRDs, and reports whether there has been one.
// Call it before StartAPIServer.
func (p *Plane) Restore(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) (bool, error) {
	place, available := p.snapshotFor(crds)
	if !available {
		return false, nil
	}
	var err error
	p.restored, err = place.Restore(ctx, p.etcd())
	if err != nil {
		return false, fmt.Errorf("filling etcd from a snapshot: %w", err)
	}
	return p.restored, nil
}

// Save keeps etcd's content for a later Restore. Call it once the API server is healthy and serves the CRDs, and before
// anything else is created. Where that cannot be done, as in a home that is not writable, later starts are only slower.
func (p *Plane) Save(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) {
	place, available := p.snapshotFor(crds)
	if available {
		_ = place.Save(ctx, p.etcd())
	}
}

func (p *Plane) etcd() snapshot.Etcd { return snapshot.Etcd(p.space.Path(etcdSocket)) }

// snapshotFor has none to offer if there is no cache folder, or if the API server is not a Go binary, but a script around one.
func (p *Plane) snapshotFor(crds []*apiextensionsv1.CustomResourceDefinition) (place snapshot.Snapshot, available bool) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return place, false
	}
	// This lists the modules that the API server was built from, each with its checksum.
	build, err := buildinfo.ReadFile(filepath.Join(p.options.Assets, APIServer))
	if err != nil {
		return place, false
	}
	folder := filepath.Join(cache, "odhsim", "snapshots")
	place, err = snapshot.For(folder, p.Network.Authority.Bundle, build.String(), apiServerFlags, p.options.Emulate, crds)
	return place, err == nil
}
