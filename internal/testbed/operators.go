package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/reference"
	"github.com/odhsim/odhsim/internal/reference/preflight"
	"github.com/odhsim/odhsim/internal/sandbox"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/workspace"
)

// A member is a program of the target, or else the reference for one project.
type member struct {
	target.Installation
	program *target.Program
	project api.Project
}

// An operator is a running member.
type operator interface {
	Start(context.Context) error
	Stop()
	// Answer takes a connection that the API server made to its Service.
	Answer(net.Conn)
}

func (c *Cluster) members() ([]member, error) {
	var members []member
	for _, program := range c.setup.file.Programs {
		installation, err := program.Installation(c.Target.Flavour)
		if err != nil {
			return nil, err
		}
		members = append(members, member{Installation: installation, program: &program})
	}
	for _, project := range api.Projects {
		installation, err := reference.Installation(project, c.Target.Flavour)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(c.Target.Implements, project) {
			for _, crd := range installation.CRDs {
				if c.setup.PatchCRD != nil {
					c.setup.PatchCRD(crd)
				}
			}
			members = append(members, member{Installation: installation, project: project})
		} else if err := c.requireCRDs(project, members); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// requireCRDs spares the user a suite of scenarios that all fail for one missing path.
func (c *Cluster) requireCRDs(project api.Project, members []member) error {
	for _, m := range members {
		for _, crd := range m.CRDs {
			if inScope(crd) && api.ProjectOf(crd.Spec.Group) == project {
				return nil
			}
		}
	}
	return fmt.Errorf("%s implements %s, but none of its crds is for a kind of that project", c.setup.file.Path, project)
}

// prepareOperators installs the webhooks early, so that the API server has learnt of them by the time that the rest has started.
func (c *Cluster) prepareOperators(ctx context.Context, space *workspace.Workspace, members []member) error {
	host := target.Host{Space: space, Plane: c.Plane, Registry: c.Registry.Host, Timeout: c.Target.Timeout, Log: c.Log, Fail: c.end, Warn: c.setup.Warn}
	if c.Target.Kind == Process {
		if err := c.isolate(ctx, &host); err != nil {
			return err
		}
	}
	for _, m := range members {
		var op operator
		var err error
		if m.program != nil {
			op, err = target.NewProcess(host, *m.program, m.Installation)
		} else {
			op = c.newInProcess(ctx, m)
		}
		if err != nil {
			return fmt.Errorf("preparing %s: %w", m.Name, err)
		}
		c.operators = append(c.operators, op)
		if err := install.Objects(ctx, c.Client, m.Objects(c.Plane.Network.Route(op.Answer), c.Plane.Network.Authority.Bundle)...); err != nil {
			return fmt.Errorf("installing %s: %w", m.Name, err)
		}
	}
	return nil
}

func (c *Cluster) isolate(ctx context.Context, host *target.Host) error {
	binary := cmp.Or(c.setup.Binary, filepath.Join(c.setup.Assets, controlplane.BinaryName))
	server, err := url.Parse(c.Config.Host)
	if _, missing := os.Stat(binary); missing != nil {
		err = errors.New("the assets folder has no odhsim binary")
	}
	if err == nil {
		_, registryPort, _ := net.SplitHostPort(c.Registry.Host)
		binary, _ = filepath.Abs(binary)
		host.Sandbox, err = sandbox.New(ctx, binary, host.Space.Dir, server.Port(), registryPort)
	}
	if err == nil {
		return nil
	}
	c.setup.Warn(fmt.Sprintf("the target shares this machine's network, since it cannot have a namespace: %v", err))
	release, err := target.TakeTurn(ctx, c.setup.Warn)
	if release != nil {
		// It goes first, so that it runs last: once the programs are gone.
		c.cleanups = slices.Insert(c.cleanups, 0, release)
	}
	return err
}

func (c *Cluster) startOperators(ctx context.Context) error {
	var starts []func() error
	for _, op := range c.operators {
		starts = append(starts, func() error { return op.Start(ctx) })
	}
	return together(starts...)
}

// Restart kills the operators of a simulated cluster, wherever they are in their work, and starts them again.
func (c *Cluster) Restart(ctx context.Context) error {
	for _, op := range c.operators {
		op.Stop()
	}
	return c.startOperators(ctx)
}

// Processes returns the programs of a process target.
func (c *Cluster) Processes() []*target.Process {
	var processes []*target.Process
	for _, op := range c.operators {
		if process, ok := op.(*target.Process); ok {
			processes = append(processes, process)
		}
	}
	return processes
}

// inProcess is the reference for one project.
type inProcess struct {
	cluster *Cluster
	member
	answer   func(net.Conn)
	webhooks atomic.Pointer[http.Handler]
	stop     func()
}

func (c *Cluster) newInProcess(ctx context.Context, m member) *inProcess {
	p := &inProcess{cluster: c, member: m, stop: func() {}}
	p.webhooks.Store(new(http.NotFoundHandler()))
	p.answer = c.Plane.Network.HTTPS(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(*p.webhooks.Load()).ServeHTTP(w, r)
	}))
	return p
}

func (p *inProcess) Start(ctx context.Context) error {
	c := p.cluster
	config, err := c.Plane.ServiceAccount(p.Namespace, p.Name)
	if err != nil {
		return err
	}
	config.WrapTransport = c.setup.Intercept
	mgr, webhooks, err := reference.New(controllers.TrackPasses(ctx, c.Plane.Audit.Hold), p.project, reference.Options{
		Config: config, Flavour: c.Target.Flavour, Defects: c.switches, Registry: c.Registry, Log: c.Log,
		Requeue: func() time.Duration { return cmp.Or(c.timers.Load().PreflightRequeue, preflight.DefaultRequeue) },
	})
	if err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	p.webhooks.Store(&webhooks)
	stop, err := controllers.Start(c.lifetime, mgr, c.end)
	if err == nil {
		p.stop = stop
	}
	return err
}

func (p *inProcess) Stop()                { p.stop() }
func (p *inProcess) Answer(conn net.Conn) { p.answer(conn) }
