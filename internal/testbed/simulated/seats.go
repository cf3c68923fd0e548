package simulated

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/target"
)

// A seat is the Service address of a member's name, and whoever answers there now. An upgrade changes the one who answers.
type seat struct {
	address  string
	member   member
	operator atomic.Pointer[operator]
	// hangUp closes the API server's connections to that one, which it would otherwise go on using.
	hangUp context.CancelFunc
}

func (s *seat) answer(conn net.Conn) { (*s.operator.Load()).Answer(conn) }

// A Crash is the cause of a cluster's end, if an operator has ended by itself.
type Crash struct{ error }

func (c Crash) Unwrap() error { return c.error }

func (c *Cluster) crash(err error) { c.End(Crash{err}) }

// seat gives a member an operator, which is not yet started, and installs its rights, its Service and its webhooks.
func (o *Operators) seat(ctx context.Context, m member) (operator, error) {
	c := o.cluster
	serving, hangUp := context.WithCancel(c.Context())
	op, err := o.add(serving, o.host, m)
	if err != nil {
		hangUp()
		return nil, fmt.Errorf("preparing %s: %w", m.Name, err)
	}
	s := o.seats[m.Name]
	if s == nil {
		s = &seat{}
		o.seats[m.Name] = s
	}
	s.member = m
	s.hangUp = hangUp
	s.operator.Store(&op)
	if s.address == "" {
		s.address = c.Plane.Network.Route(s.answer)
	}
	err = install.Objects(ctx, c.Client, m.Objects(s.address, c.Plane.Network.Authority.Bundle)...)
	return op, inPhase("installing "+m.Name, err)
}

// seatPlatform prepares the members of a new platform, and returns the function that starts them.
func (o *Operators) seatPlatform(ctx context.Context, members []member) (start func(context.Context) error, err error) {
	if members[0].program != nil && o.host.Sandbox == nil && !o.OnHostNetwork {
		err := o.isolate(ctx, &o.host)
		if err != nil {
			return nil, err
		}
	}
	var operators []operator
	for _, m := range members {
		op, err := o.seat(ctx, m)
		if err != nil {
			return nil, err
		}
		operators = append(operators, op)
	}
	return func(ctx context.Context) error {
		var starts []func() error
		for _, op := range operators {
			starts = append(starts, func() error { return op.Start(ctx) })
		}
		err := together(starts...)
		if err != nil && ctx.Err() == nil {
			return Crash{err}
		}
		return err
	}, nil
}

// retirePlatform stops the platform's operator, and takes its webhooks away.
func (o *Operators) retirePlatform(ctx context.Context) error {
	isReal := slices.Contains(o.cluster.Target.Implements, api.ProjectODH)
	for _, s := range o.seats {
		op := *s.operator.Load()
		isPlatform := s.member.project == api.ProjectODH || isReal && s.member.program != nil && !s.member.servesOtherProject()
		if !isPlatform || !slices.Contains(o.all, op) {
			continue
		}
		op.Stop()
		s.hangUp()
		o.all = slices.DeleteFunc(o.all, func(other operator) bool { return other == op })
		o.programs = slices.DeleteFunc(o.programs, func(other *target.Process) bool { return operator(other) == op })
		err := o.removeTraces(ctx, s)
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *Operators) removeTraces(ctx context.Context, s *seat) error {
	for _, configuration := range s.member.WebhookConfigurations(nil) {
		err := client.IgnoreNotFound(o.cluster.Client.Delete(ctx, configuration))
		if err != nil {
			return err
		}
	}
	// A successor of the same name gets copies of its own.
	return os.RemoveAll(o.host.FolderOf(s.member.Name))
}
