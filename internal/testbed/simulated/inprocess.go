package simulated

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/reference"
	"github.com/odhsim/odhsim/internal/reference/preflight"
)

// inProcess runs the reference for one project, inside odhsim itself.
type inProcess struct {
	member
	cluster *Cluster
	answer  func(net.Conn)
	// webhooks are those of the latest start.
	webhooks atomic.Pointer[http.Handler]
	stop     func()
}

func newInProcess(ctx context.Context, c *Cluster, m member) *inProcess {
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
		return fmt.Errorf("making credentials for %s: %w", p.Name, err)
	}
	config.WrapTransport = c.options.Intercept
	mgr, webhooks, err := reference.New(controllers.TrackPasses(ctx, c.Plane.Audit.Hold), p.project, reference.Options{
		Config:   config,
		Release:  c.referenceRelease(),
		Flavour:  c.Target.Flavour,
		Defects:  c.switches,
		Registry: c.Registry,
		Log:      c.Log,
		Requeue:  func() time.Duration { return cmp.Or(c.timers.Load().PreflightRequeue, preflight.DefaultRequeue) },
	})
	if err != nil {
		return fmt.Errorf("setting up %s: %w", p.Name, err)
	}
	p.webhooks.Store(&webhooks)
	stop, err := controllers.Start(c.Context(), mgr, c.crash)
	if err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	p.stop = stop
	return nil
}

func (p *inProcess) Stop()                { p.stop() }
func (p *inProcess) Answer(conn net.Conn) { p.answer(conn) }
