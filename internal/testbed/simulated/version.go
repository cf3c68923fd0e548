package simulated

import (
	"context"
	"fmt"

	"github.com/blang/semver/v4"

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

// nearest names the OpenShift release that our own binaries serve for a platform that needs at least this version.
// It is empty for other binaries, which were chosen for their own version.
func (b binaries) nearest(oldest string) string {
	if !b.ours {
		return ""
	}
	wanted, _ := semver.ParseTolerant(oldest)
	name := ""
	for _, release := range openshift.Releases(b.minor) {
		name = release.Name
		if semver.MustParse(release.Version()).GTE(wanted) {
			break
		}
	}
	return name
}

// emulation returns the version that the binaries must emulate to serve a release, or "" if it is their own.
func (b binaries) emulation(release openshift.Release) string {
	if release.KubernetesMinor == b.minor {
		return ""
	}
	return fmt.Sprintf("1.%d", release.KubernetesMinor)
}
