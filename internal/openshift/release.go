package openshift

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Release is a minor version of OpenShift.
type Release struct {
	// Name is such as "4.21".
	Name string
	// KubernetesMinor is the N of the Kubernetes 1.N that it is built on.
	KubernetesMinor int

	system coreOS
}

// A coreOS is a build of the nodes' operating system.
type coreOS struct {
	build  string
	kernel string
}

var (
	coreOS96  = coreOS{"9.6.20250925-0 (Plow)", "5.14.0-570.49.1.el9_6.x86_64"}
	coreOS98  = coreOS{"9.8.20260520-0 (Plow)", "5.14.0-687.11.1.el9_8.x86_64"}
	coreOS102 = coreOS{"10.2.20260627-0 (Coughlan)", "6.12.0-211.28.1.el10_2.x86_64"}
)

// releases is in order of age, oldest first.
var releases = []Release{
	{"4.19", 32, coreOS96},
	{"4.20", 33, coreOS96},
	{"4.21", 34, coreOS96},
	{"4.22", 35, coreOS98},
	{"5.0", 36, coreOS102},
}

// emulationReach is how many minor versions back a Kubernetes binary can emulate.
const emulationReach = 3

// Releases returns the releases that binaries of Kubernetes 1.binaryMinor can serve, oldest first.
func Releases(binaryMinor int) []Release {
	return slices.DeleteFunc(slices.Clone(releases), func(release Release) bool {
		return release.KubernetesMinor > binaryMinor || release.KubernetesMinor < binaryMinor-emulationReach
	})
}

// Names lists releases for a message.
func Names(releases []Release) string {
	var names []string
	for _, release := range releases {
		names = append(names, release.Name)
	}
	return strings.Join(names, ", ")
}

// Version is the full version that the ClusterVersion states.
func (r Release) Version() string { return r.Name + ".0" }

// Kubernetes is the version of Kubernetes that the release is built on. Emulation has no patch versions.
func (r Release) Kubernetes() string { return fmt.Sprintf("v1.%d.0", r.KubernetesMinor) }

// NodeInfo is what the release's kubelets report of their software.
func (r Release) NodeInfo() corev1.NodeSystemInfo {
	return corev1.NodeSystemInfo{
		OperatingSystem:         "linux",
		Architecture:            "amd64",
		OSImage:                 "Red Hat Enterprise Linux CoreOS " + r.system.build,
		KernelVersion:           r.system.kernel,
		KubeletVersion:          r.Kubernetes(),
		ContainerRuntimeVersion: fmt.Sprintf("cri-o://1.%d.0", r.KubernetesMinor),
	}
}
