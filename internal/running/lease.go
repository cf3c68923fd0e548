package running

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/status"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A Lease lets one run of scenarios cause faults on a running cluster. The cluster undoes them when the lease ends, even by kill -9.
type Lease struct {
	// Registry is the address of the cluster's image registry.
	Registry string
	// Kernel is that of nodes whose pool names none.
	Kernel string

	cluster *Cluster
	held    io.Closer
}

// Lease returns once no other run has one. ctx bounds the whole lease.
func (c *Cluster) Lease(ctx context.Context) (*Lease, error) {
	description, err := c.Describe(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := c.open(ctx, leasePath, nothing{})
	if err != nil {
		return nil, err
	}
	var answer frame
	err = json.NewDecoder(stream).Decode(&answer)
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	if err != nil {
		return nil, errors.Join(c.unreachable(ctx, err), stream.Close())
	}
	return &Lease{Registry: description.Registry, Kernel: description.Kernel, cluster: c, held: stream}, nil
}

// Close ends the lease.
func (l *Lease) Close() error { return l.held.Close() }

// Fault makes a fault happen, unless it would do lasting harm outside the scenario's namespace. The scenario is then to be skipped.
func (l *Lease) Fault(ctx context.Context, fault faults.Fault, namespace string) error {
	err := l.cluster.call(ctx, leaseFaultPath, scenarioFault{Fault: fault, Namespace: namespace}, &nothing{})
	if errors.As(err, new(faults.Harm)) {
		return testbed.Unavailable(err.Error())
	}
	return err
}

// SetTimers changes the simulator's delays until Undo.
func (l *Lease) SetTimers(ctx context.Context, timers simulated.Timers) error {
	return l.cluster.call(ctx, leaseTimersPath, timers, &nothing{})
}

// Undo takes back what has been done through the lease. The user's own faults stay.
func (l *Lease) Undo(ctx context.Context) error {
	return l.cluster.call(ctx, leaseUndoPath, nothing{}, &nothing{})
}

// The rest of this file is the host's side.

func (s *served) lease(ctx context.Context, send func(any)) {
	// The faults of a run that was killed may still be being undone.
	waiting, cancel := context.WithTimeout(ctx, quickAnswer)
	defer cancel()
	select {
	case s.leased <- struct{}{}:
	case <-waiting.Done():
		send(frame{Error: "another run is using it"})
		return
	}
	send(frame{})
	<-ctx.Done()
	if _, err := s.undoScenario(s.cluster.Context(), nothing{}); err != nil && s.cluster.Context().Err() == nil {
		s.host.Warn(fmt.Sprintf("the faults of a run that has ended are still in force: %v", err))
	}
	<-s.leased
}

func (s *served) scenarioFault(ctx context.Context, request scenarioFault) (nothing, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.tellWatchers()
	if err := faults.CheckHarmless(ctx, s.cluster.Client, request.Fault, request.Namespace); err != nil {
		return nothing{}, err
	}
	return nothing{}, s.scenarios.Apply(ctx, request.Fault)
}

func (s *served) scenarioTimers(_ context.Context, timers simulated.Timers) (nothing, error) {
	s.cluster.SetTimers(timers)
	return nothing{}, nil
}

func (s *served) undoScenario(ctx context.Context, _ nothing) (nothing, error) {
	s.cluster.SetTimers(s.timers)
	s.mu.Lock()
	hadFaults := len(s.scenarios.Entries()) > 0
	err := s.scenarios.UndoAll(s.cluster.Context())
	s.mu.Unlock()
	if hadFaults {
		s.tellWatchers()
		// The user's pods get their places back before the next scenario begins.
		status.AwaitCalm(ctx, s.cluster.Client)
	}
	return nothing{}, err
}
