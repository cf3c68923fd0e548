package launch

import (
	"io"
	"time"

	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/workspace"
)

// Options configure a cluster. The zero value gives the reference, with its known defects, on three CPU nodes.
type Options struct {
	// Assets is a folder that holds etcd, kube-apiserver, kube-controller-manager and kube-scheduler.
	// By default they come from Binary.
	Assets string
	// Binary is an odhsim executable. By default, cmd/odhsim is built once into the user's cache folder.
	Binary string
	// OpenShift is the version to simulate, such as "4.21"; the control plane emulates the Kubernetes that it is built on.
	// The default is the nearest to the release's that odhsim's own binaries can emulate, or the newest that others in Assets can serve.
	OpenShift string

	// Target is the path of a target file. By default the reference is the target.
	Target string
	// Successor is the path of the target file that the platform will be upgraded to, if any.
	Successor string
	// Kubeconfig and Context name an existing cluster, in place of a simulated one.
	Kubeconfig, Context string
	// AllowWrites lets an existing cluster that has no platform be written to. By default it is read-only.
	AllowWrites bool
	// Cluster names one that odhsim up is running, in place of a new one. It may be written to, even beside a platform.
	Cluster string

	// Release is the one that the reference plays, such as "3.4"; odhsim releases lists them. The default is the target's own,
	// or else 3.4.0-ea.1.
	Release string
	// KMM is the release of Kernel Module Management that the reference plays, such as "2.6". The default is the target's own,
	// or else 2.1.
	KMM string
	// Flavour is "odh" or "rhoai". The default is "odh", unless the release is described in the other only.
	Flavour string
	// Defects is "known", the default, "none", or IDs separated by commas.
	Defects string
	// Fleet is a preset or a file; the default is "cpu".
	Fleet string
	// NoWorkloadPods leaves out the stand-ins that give Notebooks and models their pods.
	NoWorkloadPods bool
	// Prerequisites names other operators to install; the default is none.
	Prerequisites []string
	// Timeout replaces the time that the target has to meet an expectation.
	Timeout time.Duration
	// Timers default to those of the real software.
	Timers simulated.Timers

	// Log gets all that the operators log; by default only the end is kept.
	Log io.Writer
	// Warn is told what the user should know; by default nobody is.
	Warn func(string)
	// Faults break the reference from outside.
	Faults simulated.Faults
	// Space is a workspace for a simulated cluster to take over; by default it makes one.
	Space *workspace.Workspace
}

func (o Options) warn() func(string) {
	if o.Warn == nil {
		return func(string) {}
	}
	return o.Warn
}
