package testbed

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/workspace"
)

var errStopped = errors.New("the cluster was stopped")

// A Cluster is running until Stop is called.
type Cluster struct {
	// Config holds an administrator's credentials, and Client uses them.
	Config *rest.Config
	Client client.WithWatch
	Target Target
	// Version is that of the Kubernetes that the cluster behaves as.
	Version string
	// OpenShift is the version in the ClusterVersion. It is empty for an existing cluster that shows none.
	OpenShift string
	// ReadOnly says why only reads and dry runs are allowed; it is empty if writes are too.
	ReadOnly string
	// HasPlatform is set for an existing cluster that came with a DSCInitialization or a DataScienceCluster.
	HasPlatform bool
	// Log holds the end of what the operators have logged.
	Log *workspace.Log

	// These three are nil on an existing cluster.
	Plane    *controlplane.Plane
	Fleet    *fleet.Fleet
	Registry *registry.Registry

	setup     setup
	release   openshift.Release
	lifetime  context.Context
	end       context.CancelCauseFunc
	switches  *defects.Switches
	timers    atomic.Pointer[Timers]
	operators []operator
	reference *Cluster
	// namespace is where sessions work, and retired the other namespaces that they have made and emptied.
	namespace string
	retired   map[string]bool
	// dirty is why a session could not be undone.
	dirty atomic.Pointer[error]

	stopping    sync.Mutex
	cleanups    []func() error
	kubeconfigs map[string]*controlplane.Claim
}

// Start returns a cluster that is ready for use: a fresh install, with no DSCInitialization or DataScienceCluster.
// ctx bounds only the start. No process or folder outlives the caller, even if it never calls Stop.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	s, err := options.resolve()
	if err != nil {
		return nil, err
	}
	c := &Cluster{setup: s, Target: s.target, Log: &workspace.Log{Copy: s.Log}, retired: map[string]bool{}}
	c.kubeconfigs = map[string]*controlplane.Claim{}
	c.switches = defects.NewSwitches(s.switched, c.Log)
	c.SetTimers(s.Timers)
	c.lifetime, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { c.end(context.Cause(ctx)) })()
	if s.target.Kind == Existing {
		err = c.connect(c.lifetime)
	} else {
		err = c.boot(c.lifetime)
	}
	if err != nil {
		// A process that died says more than the requests that failed with it.
		return nil, errors.Join(cmp.Or(c.Behind(err), err), c.Stop())
	}
	return c, nil
}

// Stop ends every process and removes every file, or puts an existing cluster back as it was. It may be called more than once.
func (c *Cluster) Stop() error {
	c.stopping.Lock()
	defer c.stopping.Unlock()
	c.end(errStopped)
	var err error
	for _, cleanup := range slices.Backward(c.cleanups) {
		err = errors.Join(err, cleanup())
	}
	c.cleanups = nil
	return err
}

// Done is closed when the cluster has been stopped, or one of its processes has died.
func (c *Cluster) Done() <-chan struct{} { return c.lifetime.Done() }

// Err says why Done is closed, or is nil.
func (c *Cluster) Err() error { return context.Cause(c.lifetime) }

// Behind is Err, for a caller whose request has failed. A lost connection can be seen just before the death of the server is.
func (c *Cluster) Behind(failure error) error {
	if c.Simulated() && (utilnet.IsConnectionRefused(failure) || utilnet.IsConnectionReset(failure) || utilnet.IsProbableEOF(failure)) {
		_ = await.Pause(c.lifetime, time.Second)
	}
	return c.Err()
}

// Bind returns a context that also ends when the cluster does, with the same cause.
func (c *Cluster) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.lifetime, func() { cancel(c.Err()) })
	return ctx, func() { stop(); cancel(context.Canceled) }
}

// Simulated reports whether odhsim runs the cluster.
func (c *Cluster) Simulated() bool { return c.Target.Kind != Existing }

// FleetName is the preset or file that the nodes came from.
func (c *Cluster) FleetName() string { return c.setup.nodes.Name }

// WriteKubeconfig writes an administrator's kubeconfig. It replaces no file but one that odhsim wrote for a cluster
// that is no longer running.
func (c *Cluster) WriteKubeconfig(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	c.stopping.Lock()
	defer c.stopping.Unlock()
	claim := c.kubeconfigs[path]
	if claim == nil {
		claim, err = controlplane.ClaimKubeconfig(path)
		if err != nil {
			return err
		}
		c.kubeconfigs[path] = claim
		c.cleanups = append(c.cleanups, claim.Release)
	}
	return claim.Write(c.Config)
}

// SetTimers changes the simulator's delays, for those that start from now on.
func (c *Cluster) SetTimers(timers Timers) { c.timers.Store(&timers) }

// SetDefects changes which switched defects the reference has. Call it between sessions.
func (c *Cluster) SetDefects(on ...defects.ID) {
	c.switches.Set(on)
	c.Target.Defects = c.setup.expected(on)
}

// TakeHits returns the known defects that the reference has shown since the last call.
func (c *Cluster) TakeHits() []defects.Hit { return c.switches.TakeHits() }

// MayHaveShown is false for a switched defect that the reference has not come to since TakeHits. Other targets do not tell.
func (c *Cluster) MayHaveShown(id defects.ID) bool {
	defect, _ := defects.Find(id)
	return c.Target.Kind != Reference || defect.Kind != defects.Switched || c.switches.Showed(id)
}

// newClient returns a client whose requests collect the server's warnings, if their context asks for that.
func newClient(config *rest.Config) (client.WithWatch, error) {
	config = rest.CopyConfig(config)
	config.WarningHandler, config.WarningHandlerWithContext = nil, warningCollector{}
	return client.NewWithWatch(config, client.Options{Scheme: api.Scheme})
}

type (
	warningCollector struct{}
	warningsKey      struct{}
)

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, ok := ctx.Value(warningsKey{}).(*[]string); ok {
		*warnings = append(*warnings, text)
	}
}

// Kubeconfig returns the path of a kubeconfig for the cluster, which lasts as long as it does.
func (c *Cluster) Kubeconfig() string {
	if c.Simulated() {
		return c.Plane.Kubeconfig()
	}
	return c.setup.file.Cluster.Kubeconfig
}

// Reference returns a second cluster like this one, on which the reference runs with the target's expected defects.
// It starts on first use, and stops with this one.
func (c *Cluster) Reference(ctx context.Context) (*Cluster, error) {
	if c.reference != nil {
		return c.reference, nil
	}
	second, err := Start(ctx, Options{
		Assets:        c.setup.Assets,
		Binary:        c.setup.Binary,
		OpenShift:     c.release.Name,
		Flavour:       c.Target.Flavour.Name,
		Fleet:         c.setup.Fleet,
		Prerequisites: c.setup.Prerequisites,
	})
	if err != nil {
		return nil, err
	}
	second.SetDefects(c.Target.Defects...)
	c.reference = second
	c.stopping.Lock()
	defer c.stopping.Unlock()
	c.cleanups = append(c.cleanups, second.Stop)
	return second, nil
}
