package testbed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/standin"
	"github.com/odhsim/odhsim/internal/workspace"
)

// A Kind of target says how odhsim reaches it.
type Kind string

// The kinds of target.
const (
	Reference Kind = "reference"
	Process   Kind = "process"
	Existing  Kind = "cluster"
)

// A Target describes what is being judged.
type Target struct {
	Kind    Kind
	Name    string
	Release string
	Flavour api.Flavour
	// Implements lists the projects that are the target's own. On a simulated cluster the reference supplies the rest.
	Implements []api.Project
	// Module is set if the target is a module operator.
	Module *Module
	// OwnCRDs names the CRDs of a target that implements none of the projects.
	OwnCRDs []string
	// Defects are those that are expected to show.
	Defects []defects.ID
	// Timeout is how long it may take to meet an expectation.
	Timeout time.Duration
	// Settle is how long it must make no request to count as idle.
	Settle time.Duration
}

// Info says how to reach a cluster, and what is known of it.
type Info struct {
	// Config holds the credentials, and Client uses them.
	Config *rest.Config
	Client client.WithWatch
	// FieldManager is who our writes are from.
	FieldManager string
	// Kubeconfig is the path of a kubeconfig, which lasts as long as the cluster does.
	Kubeconfig string
	// DefaultNamespace is where kubectl would put an object that names no namespace.
	DefaultNamespace string

	Target Target
	// Release describes the platform: the one that the reference plays, or that the target is compared with.
	Release *release.Release
	// PlatformRelease is the version of the Open Data Hub operator that answers, whoever supplies it.
	PlatformRelease string
	// Kubernetes is the version that the cluster behaves as.
	Kubernetes string
	// OpenShift is the version in the ClusterVersion. It is empty for an existing cluster that shows none.
	OpenShift string
	// Kernel is that of simulated nodes whose pool names none.
	Kernel string
	// FleetName is the preset or file that simulated nodes came from.
	FleetName string

	// ReadOnly says why only reads and dry runs are allowed; it is empty if writes are too.
	ReadOnly string
	// HasPlatform is set for a cluster that came with a DSCInitialization or a DataScienceCluster.
	HasPlatform bool
	// StandIns records what has answered in place of a program that the target deploys and does not give.
	StandIns standin.Ledger
	// Log holds the end of what the operators have logged.
	Log *workspace.Log
}

// About lets a back end that embeds Info be a Cluster.
func (i *Info) About() *Info { return i }

// HasOwnModules reports whether the platform is the target's own, and leaves some components to module operators.
func (i *Info) HasOwnModules() bool {
	isModule := func(c release.Component) bool { return c.Module }
	ownPlatform := i.Target.Kind == Existing || slices.Contains(i.Target.Implements, api.ProjectODH)
	return ownPlatform && slices.ContainsFunc(i.Release.Components, isModule)
}

// Connect sets Config and Client, and asks the server for its version.
func (i *Info) Connect(ctx context.Context, config *rest.Config) error {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	served, err := server.ServerVersionWithContext(ctx)
	if err != nil {
		return err
	}
	i.Kubernetes = effectiveVersion(served)
	i.Config = config
	collecting := rest.CopyConfig(config)
	collecting.WarningHandler = nil
	collecting.WarningHandlerWithContext = warningCollector{}
	i.Client, err = client.NewWithWatch(collecting, client.Options{Scheme: api.Scheme})
	return err
}

// effectiveVersion is the version that a server behaves as. Its gitVersion is that of its binary, even under emulation.
func effectiveVersion(info *version.Info) string {
	if info.EmulationMinor == "" || info.EmulationMinor == info.Minor {
		return info.GitVersion
	}
	return fmt.Sprintf("v%s.%s.0", info.EmulationMajor, info.EmulationMinor)
}

// Versions names the versions of OpenShift and Kubernetes, for a message.
func (i *Info) Versions() string {
	if i.OpenShift == "" {
		return "Kubernetes " + i.Kubernetes
	}
	return fmt.Sprintf("OpenShift %s (Kubernetes %s)", i.OpenShift, i.Kubernetes)
}
