// Package simulated is the back end that odhsim runs itself: a real control plane, simulated nodes, an OpenShift facade,
// and either the reference operators or a target's programs.
package simulated

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/kueue"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/pods"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workspace"
)

// Options say what to simulate. Package launch makes them from what a user gives.
type Options struct {
	// Assets is a folder with the control plane's binaries. If it is empty they come from Binary, which is built if that is empty too.
	Assets, Binary string
	OpenShift      string
	// Space is a workspace that the cluster takes over, and closes when it stops. By default it makes one.
	Space *workspace.Workspace

	Release *release.Release
	Target  testbed.Target
	// File holds the target's programs and the defects that it lists. It is empty for the reference.
	File *target.File
	// Successor is the target that the platform is going to be upgraded to, or nil. Its images must be there from the start.
	Successor *target.File
	// Switched are the defects that the reference has.
	Switched      []defects.ID
	Nodes         fleet.Plan
	Prerequisites []openshift.Prerequisite
	Timers        Timers
	// NoWorkloadPods leaves out the stand-ins that give Notebooks and models their pods.
	NoWorkloadPods bool

	Log  io.Writer
	Warn func(string)
	Faults
}

// Faults break the reference from outside, to see whether the suite notices. Either may be nil.
type Faults struct {
	// Intercept wraps the reference's connection to the API server.
	Intercept func(http.RoundTripper) http.RoundTripper
	// PatchCRD may change each of the reference's CRDs before it is installed.
	PatchCRD func(*apiextensionsv1.CustomResourceDefinition)
}

// Timers are the simulator's own delays. Zero means the real one.
type Timers struct {
	// PreflightRequeue is the pause before an unverified Module is checked again.
	PreflightRequeue time.Duration
	// PluginGrace is how long a lost plugin's devices stay in a node's capacity.
	PluginGrace time.Duration
}

// A Cluster is a testbed.Cluster, with the parts that only a simulation has.
type Cluster struct {
	*testbed.Info
	*testbed.Lifetime
	*testbed.Sessions

	Plane     *controlplane.Plane
	Fleet     *fleet.Fleet
	Registry  *registry.Registry
	Operators *Operators
	Pods      *pods.Runtime

	// options follow an upgrade of the platform, and first stay as they were at the start.
	options   Options
	first     Options
	openShift openshift.Release
	catalog   catalog.Catalog
	kueue     *kueue.Installation
	switches  *defects.Switches
	// played is the release whose defects the switches know, for the controllers that go on running through an upgrade.
	played atomic.Pointer[release.Release]
	timers atomic.Pointer[Timers]
	// firstCRDs are those that the cluster started with.
	firstCRDs []*apiextensionsv1.CustomResourceDefinition
	// servedCRDs are those that odhsim has last installed, by name.
	servedCRDs map[string]*apiextensionsv1.CustomResourceDefinition
	adopting   sync.Mutex
	// replaced is set while the platform is not the one that the cluster started with.
	replaced bool
	// standIns runs the controllers that a real cluster would have. More can be added while it runs.
	standIns           manager.Manager
	standsInForModules bool
	// spareNamespaces are those that sessions have made and emptied.
	spareNamespaces sync.Map
	// twin is the second cluster that ReferenceTwin starts.
	twin *Cluster
}

// ReferenceTarget describes the reference as a target.
func ReferenceTarget(r *release.Release, flavour api.Flavour) testbed.Target {
	return testbed.Target{
		Kind:    testbed.Reference,
		Name:    "reference",
		Release: r.Version.String(),
		Flavour: flavour,
		Timeout: testbed.ReferenceTimeout,
		Settle:  testbed.ReferenceSettle,
	}
}

// Start returns a cluster that is ready for use: a fresh install, with no DSCInitialization or DataScienceCluster.
// ctx bounds only the start. No process or folder outlives the caller, even if it never calls Stop.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{Lifetime: testbed.NewLifetime(ctx), options: options, first: options}
	c.Info = &testbed.Info{
		FieldManager:     install.FieldOwner,
		DefaultNamespace: metav1.NamespaceDefault,
		Target:           options.Target,
		Release:          options.Release,
		PlatformRelease:  options.Release.Version.String(),
		FleetName:        options.Nodes.Name,
		Log:              &workspace.Log{Copy: options.Log},
	}
	if slices.Contains(options.Target.Implements, api.ProjectODH) {
		c.PlatformRelease = cmp.Or(options.Target.Release, c.PlatformRelease)
	}
	c.Pods = &pods.Runtime{}
	c.Operators = &Operators{cluster: c, seats: map[string]*seat{}}
	c.Sessions = &testbed.Sessions{Info: c.Info, Activity: activity{c}, Namespace: "odhsim", NewUndoer: c.newUndoer}
	c.played.Store(c.Release)
	c.switches = defects.NewSwitches(nil, c.Log)
	c.switches.Exists = func(id defects.ID) bool { return c.played.Load().HasDefect(id) }
	c.SetDefects(options.Switched...)
	c.SetTimers(options.Timers)
	if err := c.Begin(ctx, c.boot); err != nil {
		return nil, err
	}
	c.first.Target = c.Target
	return c, nil
}

// RestartTarget kills the operators, wherever they are in their work, and starts them again.
func (c *Cluster) RestartTarget(ctx context.Context) error { return c.Operators.restart(ctx) }

// SetTimers changes the simulator's delays, for those that start from now on.
func (c *Cluster) SetTimers(timers Timers) { c.timers.Store(&timers) }

// SetDefects changes which switched defects the reference has. Call it between sessions.
func (c *Cluster) SetDefects(on ...defects.ID) {
	c.first.Switched = on
	c.switches.Set(on)
	c.Target.Defects = c.options.File.ExpectedDefects(c.options.Release, on)
}

// TakeDefectHits returns the known defects that the reference has shown since the last call.
func (c *Cluster) TakeDefectHits() []defects.Hit { return c.switches.TakeHits() }

// ReferenceTwin returns a second cluster like this one, on which the reference runs with the target's expected defects.
// It starts on first use, and stops with this one.
func (c *Cluster) ReferenceTwin(ctx context.Context) (*Cluster, error) {
	if c.twin != nil {
		return c.twin, nil
	}
	twin, err := Start(ctx, Options{
		Assets:        c.options.Assets,
		Binary:        c.options.Binary,
		OpenShift:     c.openShift.Name,
		Release:       c.options.Release,
		Target:        ReferenceTarget(c.options.Release, c.Target.Flavour),
		File:          &target.File{},
		Switched:      c.Target.Defects,
		Nodes:         c.options.Nodes,
		Prerequisites: c.options.Prerequisites,
		Warn:          func(string) {},
	})
	if err != nil {
		return nil, fmt.Errorf("starting a second cluster for the reference: %w", err)
	}
	c.twin = twin
	c.OnStop(twin.Stop)
	return twin, nil
}
