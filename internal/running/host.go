package running

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/odhsim/odhsim/internal/api"

	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/status"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/workspace"
)

// HostOptions say how a cluster is to be known.
type HostOptions struct {
	// Name is empty for the first free one.
	Name     string
	Detached bool
	// Stop is called when a user asks for the cluster to end. The process must then exit, since that is what they wait for.
	Stop func()
}

// A Host is the side of the control socket that runs the cluster.
type Host struct {
	Name string
	// Space is for the cluster to run in.
	Space *workspace.Workspace

	options  HostOptions
	started  time.Time
	log      *rollingLog
	listener net.Listener
	// served is nil until the cluster is ready.
	served atomic.Pointer[served]

	mu sync.Mutex
	// warnings are those since the latest fault began.
	warnings []string
}

// Open makes a cluster known to this user's other commands, as one that is starting. The caller must call Close.
func Open(options HostOptions) (*Host, error) {
	if err := CheckName(options.Name); err != nil {
		return nil, err
	}
	space, err := workspace.New()
	if err != nil {
		return nil, err
	}
	h := &Host{Space: space, options: options, started: time.Now().Truncate(time.Second)}
	if err := h.open(); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// open takes the name last, so that whoever finds the name finds the socket too.
func (h *Host) open() error {
	log, err := newRollingLog(h.Space.Path(logFile), logFileLimit)
	if err != nil {
		return fmt.Errorf("opening the cluster's log: %w", err)
	}
	h.log = log
	h.listener, err = net.Listen("unix", h.Space.Path(socketFile))
	if err != nil {
		return fmt.Errorf("opening the cluster's control socket: %w", err)
	}
	h.Name, err = takeName(h.Space, h.options.Name)
	if err != nil {
		return err
	}
	go h.answer()
	return nil
}

// Close removes the workspace. It leaves connections open, since odhsim down learns from its own that the process has ended.
func (h *Host) Close() error {
	if h.listener != nil {
		_ = h.listener.Close()
	}
	if h.log != nil {
		_ = h.log.close()
	}
	return h.Space.Close()
}

// Log returns the cluster's log, which keeps only the newest of what it is given.
func (h *Host) Log() io.Writer { return h.log }

// OwnKubeconfig is the path for the kubeconfig of a user who names none.
func (h *Host) OwnKubeconfig() string { return h.Space.Path(kubeconfigFile) }

// mostWarnings bounds the memory of warnings that nobody collects.
const mostWarnings = 20

// Warn logs a warning, and passes it on to the user whose fault has caused it.
func (h *Host) Warn(message string) {
	fmt.Fprintln(h.log, "warning:", message)
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.warnings) < mostWarnings {
		h.warnings = append(h.warnings, message)
	}
}

func (h *Host) takeWarnings() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	taken := h.warnings
	h.warnings = nil
	return taken
}

// Serve offers a cluster that is ready. timers are those that it was started with.
func (h *Host) Serve(cluster *simulated.Cluster, kubeconfig string, timers simulated.Timers) {
	h.served.Store(&served{
		host:       h,
		cluster:    cluster,
		kubeconfig: kubeconfig,
		timers:     timers,
		users:      faults.Journal{Fleet: cluster.Fleet},
		scenarios:  faults.Journal{Fleet: cluster.Fleet},
		leased:     make(chan struct{}, 1),
	})
}

func (h *Host) describe(ctx context.Context, _ nothing) (Description, error) {
	var d Description
	d.Cluster = status.Cluster{Name: h.Name, Detached: h.options.Detached, Started: h.started, Log: h.log.path}
	ready := h.served.Load()
	if ready == nil {
		return d, nil
	}
	cluster := ready.cluster
	d.Kubeconfig = ready.kubeconfig
	d.OpenShift = cluster.OpenShift
	d.Kubernetes = cluster.Kubernetes
	var flavour api.Flavour
	cluster.ReadSteadily(func() {
		flavour = cluster.Target.Flavour
		d.Target = cluster.Target.Name
		d.KMM = cluster.Release.KMM().Name
		d.Defects = cluster.Target.Defects
		d.Timeout = cluster.Target.Timeout
		d.Release = cluster.PlatformRelease
	})
	d.Flavour = flavour.Name
	d.Identity = identityOf(cluster.Config)
	d.Registry = cluster.Registry.Host
	d.Kernel = cluster.Kernel
	// This file stays as it is, whatever the user does with theirs.
	d.AdminKubeconfig = cluster.Kubeconfig
	installed, err := status.InstalledRelease(ctx, cluster.Client, flavour)
	d.Release = cmp.Or(installed, d.Release)
	return d, err
}
