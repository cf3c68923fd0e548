package testbed

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/openshift"
)

// binaries describes the programs of the control plane.
type binaries struct {
	// minor is the N of their Kubernetes 1.N.
	minor int
	// ours is set if they are odhsim's own.
	ours bool
}

func findBinaries(ctx context.Context, assets string) (binaries, error) {
	if assets == "" {
		return binaries{minor: controlplane.BuiltInMinor, ours: true}, nil
	}
	minor, err := controlplane.AssetsMinor(ctx, assets)
	if err != nil {
		return binaries{}, err
	}
	return binaries{minor: minor, ours: controlplane.AssetsAreOurs(assets)}, nil
}

// release returns the OpenShift release of that name. Without a name, our own binaries serve the oldest one that they can,
// which is the nearest to what users run, and others serve the newest, since they were chosen for their version.
func (b binaries) release(name string) (openshift.Release, error) {
	choices := openshift.Releases(b.minor)
	if len(choices) == 0 {
		return openshift.Release{}, fmt.Errorf("binaries of Kubernetes 1.%d can serve no version of OpenShift that odhsim knows", b.minor)
	}
	if name == "" && b.ours {
		return choices[0], nil
	}
	if name == "" {
		return choices[len(choices)-1], nil
	}
	for _, release := range choices {
		if name == release.Name || name == release.Version() {
			return release, nil
		}
	}
	return openshift.Release{}, fmt.Errorf("binaries of Kubernetes 1.%d cannot serve OpenShift %q: choose from %s",
		b.minor, name, openshift.Names(choices))
}

// emulation returns the version that the binaries must emulate to serve a release, or "" if it is their own.
func (b binaries) emulation(release openshift.Release) string {
	if release.KubernetesMinor == b.minor {
		return ""
	}
	return fmt.Sprintf("1.%d", release.KubernetesMinor)
}

// effectiveVersion is the version that a server behaves as. Its gitVersion is that of its binary, even under emulation.
func effectiveVersion(info *version.Info) string {
	if info.EmulationMinor == "" || info.EmulationMinor == info.Minor {
		return info.GitVersion
	}
	return fmt.Sprintf("v%s.%s.0", info.EmulationMajor, info.EmulationMinor)
}

// statedOpenShift returns the version in an existing cluster's ClusterVersion, or "" if there is none that we may read.
func (c *Cluster) statedOpenShift(ctx context.Context) string {
	clusterVersion := api.Object(api.Kind("config.openshift.io/v1", "ClusterVersion"), "", "")
	if err := c.Client.Get(ctx, client.ObjectKey{Name: "version"}, clusterVersion); err != nil {
		return ""
	}
	return api.Text(clusterVersion, "status", "desired", "version")
}

// Kernel is the kernel of simulated nodes whose pool names none. An existing cluster gives that of the default release.
func (c *Cluster) Kernel() string {
	release := c.release
	if !c.Simulated() {
		release = openshift.Releases(controlplane.BuiltInMinor)[0]
	}
	return release.NodeInfo().KernelVersion
}
