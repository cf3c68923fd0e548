// Package kueue runs Kueue on a simulated cluster, for as long as it is installed there. It does not link Kueue: package
// server does, and runs as a child process.
package kueue

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
)

const (
	// Program is the name under which odhsim's binary runs as Kueue.
	Program = "kueue"
	// Package is that of Red Hat's Kueue operator in the catalogue.
	Package = "kueue-operator"
	// ManagedLabel set to "true" puts a namespace under the Kueue of Red Hat's operator.
	ManagedLabel = "kueue.openshift.io/managed"

	// ownDeployment is the name of Kueue's Deployment, where a release deploys Kueue itself.
	ownDeployment = "kueue-controller-manager"

	group = "kueue.x-k8s.io"
)

// Orders are the program's one argument, as JSON.
type Orders struct {
	// OnlyConvert has it serve the conversion of the CRDs, and do nothing else.
	OnlyConvert bool
	Kubeconfig  string
	// OwnNamespace is where a release has deployed Kueue itself. It is empty under Red Hat's operator.
	OwnNamespace string
	Scheduling   Scheduling
}

// The program inherits two files.
const (
	// ListenerFile is the Unix socket on which it serves its webhooks, in plain HTTP.
	ListenerFile = 3
	// ActivityFile is a pipe to which it writes Busy and Idle in turn. It counts as busy when it starts.
	ActivityFile = 4
)

// What the program writes to its ActivityFile.
const (
	Busy = '+'
	Idle = '-'
)

// The paths of the webhooks that are not Kueue's own.
const (
	ConvertPath = "/convert"
	PodPath     = "/mutate-pod"
	OwnerPath   = "/mutate-owner"
)

// kind returns one of Kueue's kinds, in its stored version.
func kind(name string) schema.GroupVersionKind { return api.Kind(group+"/v1beta2", name) }
