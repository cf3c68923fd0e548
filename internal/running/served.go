package running

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/capacity"
	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/status"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const (
	// A watch shows a change once the cluster has been quiet for watchQuiet, and at least every watchLongest while it is busy.
	watchQuiet   = 200 * time.Millisecond
	watchLongest = 2 * time.Second
	// faultTimeout allows for pods that really run, which have a grace period in which to end.
	faultTimeout = 5 * time.Minute
)

// served is a cluster that is ready, with the faults that are in force on it.
type served struct {
	host       *Host
	cluster    *simulated.Cluster
	kubeconfig string
	timers     simulated.Timers
	// leased holds a value while a run of scenarios has the cluster.
	leased chan struct{}
	// watchers holds the *status.Changes of each watch.
	watchers sync.Map

	// mu guards the journals, and is held through each fault.
	mu               sync.Mutex
	users, scenarios faults.Journal
}

func (s *served) status(ctx context.Context, _ nothing) (*status.Status, error) {
	description, err := s.host.describe(ctx, nothing{})
	if err != nil {
		return nil, err
	}
	now, err := status.Read(ctx, s.cluster.Info, s.cluster.Fleet)
	if err != nil {
		return nil, err
	}
	now.Cluster = description.Cluster
	now.Faults, err = s.faultsInForce(ctx)
	return now, err
}

func (s *served) faultsInForce(ctx context.Context) ([]faults.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byScenario := s.scenarios.Entries()
	// What a scenario has mended will be broken again when it ends.
	if len(byScenario) == 0 {
		if err := s.users.DropMended(ctx); err != nil {
			return nil, err
		}
	}
	for i := range byScenario {
		byScenario[i].Number = 0
	}
	return append(s.users.Entries(), byScenario...), nil
}

func (s *served) watch(ctx context.Context, send func(any)) {
	changes := status.Follow(ctx, s.cluster.Client)
	s.watchers.Store(changes, true)
	defer s.watchers.Delete(changes)
	shown := ""
	for {
		now, err := s.status(ctx, nothing{})
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			send(frame{Error: err.Error()})
			return
		}
		if encoded := api.JSON(now); encoded != shown {
			send(frame{Status: now})
			shown = encoded
		}
		if changes.Wait(ctx) != nil {
			return
		}
		changes.Settle(ctx, watchQuiet, watchLongest)
	}
}

// tellWatchers is for a change of the journals, which the API may not show.
func (s *served) tellWatchers() {
	for changes := range s.watchers.Range {
		changes.(*status.Changes).Note()
	}
}

func (s *served) fault(ctx context.Context, fault faults.Fault) (Outcome, error) {
	return s.changeForUser(ctx, func(ctx context.Context) error { return s.users.Apply(ctx, fault) })
}

// undo is carried through once it has begun, even if its user does not wait.
func (s *served) undo(ctx context.Context, which Undoing) (Outcome, error) {
	return s.changeForUser(ctx, func(context.Context) error {
		if which.All {
			return s.users.UndoAll(s.cluster.Context())
		}
		return s.users.Undo(s.cluster.Context(), which.Number)
	})
}

// changeForUser changes the user's faults, lets the cluster answer, and reports what came of it.
func (s *served) changeForUser(ctx context.Context, change func(context.Context) error) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, faultTimeout)
	defer cancel()
	_, evictionsBefore := s.cluster.Fleet.Evictions()
	outcome, err := s.changeJournal(ctx, change)
	if err != nil {
		return outcome, err
	}
	status.AwaitCalm(ctx, s.cluster.Client)
	outcome.Capacity, err = capacity.Read(ctx, s.cluster.Client)
	if err != nil {
		return outcome, err
	}
	outcome.Troubles, err = status.ReadTroubles(ctx, s.cluster.Fleet)
	troubles := &outcome.Troubles
	troubles.EvictionsInAll -= evictionsBefore
	troubles.Evictions = troubles.Evictions[max(0, len(troubles.Evictions)-troubles.EvictionsInAll):]
	return outcome, err
}

func (s *served) changeJournal(ctx context.Context, change func(context.Context) error) (Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.tellWatchers()
	if len(s.scenarios.Entries()) > 0 {
		return Outcome{}, errors.New("a scenario has faults in force on this cluster: wait until it has ended")
	}
	if err := s.users.DropMended(ctx); err != nil {
		return Outcome{}, err
	}
	before := s.users.Entries()
	s.host.takeWarnings()
	if err := change(ctx); err != nil {
		return Outcome{}, err
	}
	if err := s.users.DropMended(ctx); err != nil {
		return Outcome{}, err
	}
	after := s.users.Entries()
	outcome := Outcome{Lifted: without(before, after), Warnings: s.host.takeWarnings()}
	for _, lifted := range outcome.Lifted {
		fmt.Fprintf(s.host.log, "fault %d is lifted: %s\n", lifted.Number, lifted.Fault)
	}
	for _, made := range without(after, before) {
		fmt.Fprintf(s.host.log, "fault %d is in force: %s\n", made.Number, made.Fault)
		outcome.Made = &made
	}
	return outcome, nil
}

func without(entries, others []faults.Entry) []faults.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry faults.Entry) bool { return slices.Contains(others, entry) })
}
