package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/running"
	"github.com/odhsim/odhsim/internal/status"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/workspace"
)

// UpOptions say how to offer a cluster.
type UpOptions struct {
	// Name is how other commands know it; by default it gets the first free one.
	Name string
	// Kubeconfig is the file to write; by default it is in the cluster's own folder.
	Kubeconfig string
	// Apply names manifests.
	Apply []string
	// Detached is set in the process that Detach has started.
	Detached bool
}

// Detach runs odhsim with these arguments, which must have it call Up as Detached, and returns once its cluster is ready.
func (j *Job) Detach(ctx context.Context, args []string) error {
	cmd := exec.Command(j.Settings.Binary, args...)
	// A manifest or a fleet may be given as /dev/stdin.
	cmd.Stdin = j.Stdin
	kubeconfig, err := running.Detach(ctx, cmd, j.Stderr)
	if errors.Is(err, syscall.ENOEXEC) {
		return launch.ExplainOwnBinary(j.Settings.Binary, err)
	}
	if err != nil {
		return err
	}
	_, err = j.Stdout.Write(kubeconfig)
	return err
}

// Up serves a simulated cluster until ctx ends, or odhsim down asks. Being interrupted is how it is meant to end.
func (j *Job) Up(ctx context.Context, options UpOptions) error {
	var terminal running.Terminal
	if options.Detached {
		terminal = running.TakeTerminal()
	}
	objects, err := manifest.Load(options.Apply...)
	if err != nil {
		return err
	}
	j.tellOfFailedClusters()
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	stop := func() { interrupt(ErrInterrupted) }
	host, err := running.Open(running.HostOptions{Name: options.Name, Detached: options.Detached, Stop: stop})
	if err != nil {
		return err
	}
	if options.Kubeconfig == "" {
		options.Kubeconfig = host.OwnKubeconfig()
	}
	s := &serving{Job: j, UpOptions: options, host: host, terminal: terminal}
	err = s.serve(ctx, objects)
	if errors.Is(context.Cause(ctx), ErrInterrupted) {
		err = nil
	}
	return errors.Join(err, host.Close())
}

// serving is one cluster on its way from the start to its end.
type serving struct {
	*Job
	UpOptions
	host     *running.Host
	terminal running.Terminal
	// shown is the log as the terminal gets it.
	shown heldLog
}

func (s *serving) serve(ctx context.Context, objects []manifest.Object) (err error) {
	claim, err := controlplane.ClaimKubeconfig(s.Kubeconfig)
	if err != nil {
		return err
	}
	defer func() { _ = claim.Release() }()
	started := time.Now()
	cluster, err := launch.Simulated(ctx, s.launchOptions())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := testbed.ApplyInTurn(ctx, cluster, objects); err != nil {
		return err
	}
	if s.Detached && len(objects) > 0 {
		status.AwaitCalm(ctx, cluster.Client)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = cluster.FollowChannel(ctx, func(news string) { fmt.Fprintln(io.MultiWriter(s.Stderr, s.host.Log()), news) })
	if err != nil {
		return fmt.Errorf("watching the operator's Subscription: %w", err)
	}
	fmt.Fprintf(s.Stderr, "Ready in %.1fs: %s, %s %s, registry %s\n",
		time.Since(started).Seconds(), cluster.Versions(), cluster.Target.Name, cluster.Target.Release, cluster.Registry.Host)
	kubeconfig, err := filepath.Abs(s.Kubeconfig)
	if err != nil {
		return err
	}
	// Whoever waits for the kubeconfig may use the other commands at once.
	s.host.Serve(cluster, kubeconfig, s.Settings.Timers)
	if s.Detached {
		return s.stayDetached(ctx, cluster, claim, kubeconfig)
	}
	// What a user's own operator has logged is theirs to see. The reference logs only the known defects that any start shows.
	s.shown.release(s.Stderr, cluster.Target.Kind != testbed.Reference)
	return s.offer(ctx, cluster, claim)
}

func (s *serving) launchOptions() launch.Options {
	options := s.options()
	options.Space = s.host.Space
	options.Log = io.MultiWriter(&s.shown, s.host.Log())
	options.Warn = func(message string) {
		s.warn(message)
		s.host.Warn(message)
	}
	return options
}

// stayDetached is offer for a cluster whose user has their terminal back.
func (s *serving) stayDetached(ctx context.Context, cluster *simulated.Cluster, claim *controlplane.Claim, kubeconfig string) error {
	if err := claim.Write(cluster.Config); err != nil {
		return err
	}
	defer claim.Withdraw()
	fmt.Fprintf(s.Stderr, "Use it with kubectl --kubeconfig %s; stop it with odhsim down %s.\n", workspace.Quote(claim.Path()), s.host.Name)
	// This fails if the command that the user typed has been killed, and then nobody expects a cluster.
	if _, err := fmt.Fprintln(s.Stdout, kubeconfig); err != nil {
		return err
	}
	if err := s.terminal.Leave(); err != nil {
		return err
	}
	err := awaitEnd(ctx, cluster)
	if err != nil {
		running.LeaveLastWords(s.host.Name, err)
	}
	return err
}

// offer writes a kubeconfig for a cluster, and keeps it until the user or the cluster ends it.
func (j *Job) offer(ctx context.Context, cluster *simulated.Cluster, kubeconfig *controlplane.Claim) error {
	if err := kubeconfig.Write(cluster.Config); err != nil {
		return err
	}
	defer kubeconfig.Withdraw()
	fmt.Fprintf(j.Stderr, "Use it with kubectl --kubeconfig %s; stop it with Ctrl-C.\n", workspace.Quote(kubeconfig.Path()))
	return awaitEnd(ctx, cluster)
}

// awaitEnd returns nil if it is the user who ends the cluster.
func awaitEnd(ctx context.Context, cluster *simulated.Cluster) error {
	select {
	case <-ctx.Done():
		return nil
	case <-cluster.Context().Done():
		return context.Cause(cluster.Context())
	}
}
