package simulated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/sandbox"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/workspace"
)

// An operator is a member that can run.
type operator interface {
	Start(context.Context) error
	Stop()
	// Answer takes a connection that the API server made to its Service.
	Answer(net.Conn)
}

// Operators supervises the target's programs, and the parts of the reference that run beside them.
type Operators struct {
	cluster *Cluster
	all     []operator
	host    target.Host
	seats   map[string]*seat
	// programs are those of them that are the target's own processes.
	programs []*target.Process
	queues   queueHistory
	// shipped is the one that runs in pods, or nil.
	shipped *shipped
	// OnHostNetwork is set if the programs could not have a network of their own, so that no other copy of them can run.
	OnHostNetwork bool
}

// prepare installs the webhooks early, so that the API server has learnt of them by the time that the rest has started.
func (o *Operators) prepare(ctx context.Context, space *workspace.Workspace, members []member) error {
	c := o.cluster
	o.host = target.Host{
		Space:    space,
		Plane:    c.Plane,
		Registry: c.Registry.Host,
		Timeout:  c.Target.Timeout,
		Log:      c.Log,
		Fail:     c.crash,
		Warn:     c.options.Warn,
	}
	if len(c.options.File.Programs) > 0 || len(c.Pods.Images) > 0 {
		if err := o.isolate(ctx, &o.host); err != nil {
			return err
		}
	}
	for _, m := range members {
		if m.shipment != nil {
			o.shipped = &shipped{Shipment: m.shipment, cluster: c}
			continue
		}
		_, err := o.seat(ctx, m)
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *Operators) add(ctx context.Context, host target.Host, m member) (operator, error) {
	if m.program == nil {
		op := newInProcess(ctx, o.cluster, m)
		o.all = append(o.all, op)
		return op, nil
	}
	process, err := target.NewProcess(host, *m.program, m.Installation)
	if err != nil {
		return nil, err
	}
	o.all = append(o.all, process)
	o.programs = append(o.programs, process)
	return process, nil
}

// isolate gives the programs a network of their own. Where that is not allowed, it waits until no other run has their ports.
func (o *Operators) isolate(ctx context.Context, host *target.Host) error {
	c := o.cluster
	enclosure, err := o.newSandbox(ctx, host.Space)
	if len(c.Pods.Images) > 0 {
		host.Sandbox = enclosure
		return c.startPods(ctx, host.Space, enclosure, err)
	}
	if err == nil {
		host.Sandbox = enclosure
		return nil
	}
	o.OnHostNetwork = true
	c.options.Warn(fmt.Sprintf("the target shares this machine's network, since it cannot have a namespace: %v", err))
	release, err := target.TakeTurn(ctx, c.options.Warn)
	if release != nil {
		// The ports are free only once the programs have gone.
		c.AfterStop(release)
	}
	return err
}

func (o *Operators) newSandbox(ctx context.Context, space *workspace.Workspace) (*sandbox.Sandbox, error) {
	c := o.cluster
	binary, err := filepath.Abs(cmp.Or(c.options.Binary, filepath.Join(c.options.Assets, controlplane.BinaryName)))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(binary); err != nil {
		return nil, errors.New("the assets folder has no odhsim binary")
	}
	server, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	_, registryPort, _ := net.SplitHostPort(c.Registry.Host)
	return sandbox.New(ctx, binary, space.Dir, server.Port(), registryPort)
}

func (o *Operators) start(ctx context.Context) error {
	var starts []func() error
	for _, op := range o.all {
		starts = append(starts, func() error { return op.Start(ctx) })
	}
	if o.shipped != nil {
		starts = append(starts, func() error { return o.shipped.start(ctx) })
	}
	return together(starts...)
}

func (o *Operators) restart(ctx context.Context) error {
	for _, op := range o.all {
		op.Stop()
	}
	return together(func() error { return o.start(ctx) }, func() error { return o.cluster.Pods.Restart(ctx) })
}
