package bench

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const (
	idlePeriod     = time.Second
	memoryInterval = 500 * time.Millisecond
)

// A Runner runs the rounds of one load on one cluster, and collects their figures.
type Runner struct {
	*testbed.Session
	reports.Measurement

	cluster *simulated.Cluster
	load    Load
	size    int
	// roundsBegun includes rounds whose figures were not kept.
	roundsBegun int
}

// Prepare sets a cluster up for a load. The runner is to be closed even after an error, unless it is nil.
func Prepare(ctx context.Context, cluster *simulated.Cluster, load Load, size int) (*Runner, error) {
	session, err := cluster.NewSession(ctx)
	if err != nil {
		return nil, fmt.Errorf("starting the load %s: %w", load.Name, err)
	}
	r := &Runner{Session: session, Measurement: emptyMeasurement(), cluster: cluster, load: load, size: size}
	err = load.setUp(ctx, r)
	if err != nil {
		return r, fmt.Errorf("setting up: %w", err)
	}
	return r, nil
}

// Round measures the load once more.
func (r *Runner) Round(ctx context.Context) (reports.Round, error) {
	work, err := r.load.nextChange(ctx, r)
	r.roundsBegun++
	if err != nil {
		return reports.Round{}, fmt.Errorf("preparing a round: %w", err)
	}
	err = r.WaitUntilSteady(ctx)
	if err != nil {
		return reports.Round{}, fmt.Errorf("waiting for the target to come to rest before a round: %w", err)
	}

	operators := r.cluster.Operators
	metricsBefore := operators.Metrics(ctx)
	stopCounting := r.countRequests()
	cpuBefore, _ := operators.Usage(ctx)
	stopSampling := r.sampleMemory(ctx)

	round, err := r.timeAndComeToRest(ctx, work)

	stopSampling()
	round.Reads, round.Writes = stopCounting()
	cpuAfter, _ := operators.Usage(ctx)
	// A program that has restarted counts from zero again.
	if work.restart && r.Target.Kind == testbed.Process {
		cpuBefore = 0
		metricsBefore = nil
	}
	for name, total := range operators.Metrics(ctx) {
		r.Metrics[name] += total - metricsBefore[name]
	}
	round.CPUSeconds = cpuAfter - cpuBefore
	r.Rounds = append(r.Rounds, round)
	return round, err
}

// timeAndComeToRest also waits for the work that follows a change's effect, since that is part of its cost.
func (r *Runner) timeAndComeToRest(ctx context.Context, work change) (reports.Round, error) {
	round, err := r.timeChange(ctx, work)
	if err != nil {
		return round, fmt.Errorf("timing a round: %w", err)
	}
	err = r.WaitUntilSteady(ctx)
	if err != nil {
		return round, fmt.Errorf("waiting for the target to come to rest after a round: %w", err)
	}
	return round, nil
}

// countIdleWrites counts the target's writes while nothing changes.
func (r *Runner) countIdleWrites(ctx context.Context) error {
	stopCounting := r.countRequests()
	err := await.Pause(ctx, max(idlePeriod, r.Target.Settle))
	_, r.IdleWrites = stopCounting()
	return err
}

// countRequests counts the target's requests until stop is called.
func (r *Runner) countRequests() (stop func() (reads, writes int)) {
	var reads, writes atomic.Int64
	stopObserving := r.cluster.Plane.Audit.Observe(func(request controlplane.Request) {
		if !r.cluster.Operators.IsFromTarget(request) {
			return
		}
		if request.IsWrite() {
			writes.Add(1)
		} else {
			reads.Add(1)
		}
	})
	return func() (int, int) {
		stopObserving()
		return int(reads.Load()), int(writes.Load())
	}
}

// sampleMemory keeps PeakBytes up to date until stop is called, which takes a last sample.
func (r *Runner) sampleMemory(ctx context.Context) (stop func()) {
	sample := func() {
		_, resident := r.cluster.Operators.Usage(ctx)
		r.PeakBytes = max(r.PeakBytes, resident)
	}
	done := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(memoryInterval):
				sample()
			}
		}
	})
	return func() {
		close(done)
		sampler.Wait()
		sample()
	}
}

func (r *Runner) write(ctx context.Context, verb testbed.Verb, obj *object) error {
	return r.Do(ctx, testbed.Request{Verb: verb, Object: obj}).Err
}

// deleteFromLastRound deletes an object that the last round created, and waits until it is gone.
func (r *Runner) deleteFromLastRound(ctx context.Context, obj *object) error {
	if r.roundsBegun == 0 {
		return nil
	}
	err := r.write(ctx, testbed.Delete, obj)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the last round's %s: %w", obj.GetKind(), err)
	}
	return r.Await(ctx, await.For(obj), await.Gone)
}

// awaitRemoval waits until the components' objects and Deployments are gone.
func (r *Runner) awaitRemoval(ctx context.Context, components ...api.Component) error {
	for _, component := range components {
		for _, query := range []await.Query{{Kind: component.GVK()}, testbed.OperandsOf(component)} {
			err := r.Await(ctx, query, await.Gone)
			if err != nil {
				return fmt.Errorf("waiting for %s to be removed: %w", component.Kind, err)
			}
		}
	}
	return nil
}
