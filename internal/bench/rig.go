package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

const (
	// pace is the time between the writes of one round, whether or not the earlier ones have been answered.
	pace        = 20 * time.Millisecond
	idlePeriod  = time.Second
	memoryEvery = 500 * time.Millisecond
)

// A change is the timed work of one round.
type change struct {
	writes  []testbed.Request
	restart bool
	// The round ends when shows has been true of as many objects as effects, at least one. Without it, answers are timed.
	watch   await.Query
	shows   func(*object) bool
	effects int
}

// A Rig is a cluster that is set up for one load.
type Rig struct {
	*testbed.Session
	cluster *simulated.Cluster
	reports.Measurement
	load        Load
	size, round int
}

// Prepare sets a cluster up. The rig is to be closed even after an error, unless it is nil.
func Prepare(ctx context.Context, cluster *simulated.Cluster, load Load, size int) (*Rig, error) {
	session, err := cluster.NewSession(ctx)
	if err != nil {
		return nil, err
	}
	r := &Rig{Session: session, cluster: cluster, load: load, size: size, Measurement: reports.Measurement{Metrics: map[string]float64{}}}
	if load.prepare != nil {
		err = load.prepare(ctx, r)
	}
	return r, err
}

// count returns a function that stops counting, and gives the target's requests until then.
func (r *Rig) count() func() (reads, writes int) {
	var read, written atomic.Int64
	stop := r.cluster.Plane.Audit.Observe(func(request controlplane.Request) {
		if r.cluster.Operators.IsFromTarget(request) && request.IsWrite() {
			written.Add(1)
		} else if r.cluster.Operators.IsFromTarget(request) {
			read.Add(1)
		}
	})
	return func() (int, int) {
		stop()
		return int(read.Load()), int(written.Load())
	}
}

// Round measures the load once more.
func (r *Rig) Round(ctx context.Context) (round reports.Round, err error) {
	work, err := r.load.change(ctx, r)
	if r.round++; err == nil {
		err = r.WaitUntilSteady(ctx)
	}
	if err != nil {
		return round, err
	}
	metrics, requests := r.cluster.Operators.Metrics(ctx), r.count()
	cpuBefore, _ := r.cluster.Operators.Usage(ctx)
	stopSampling := r.sampleMemory(ctx)
	if round, err = r.time(ctx, work); err == nil {
		err = r.WaitUntilSteady(ctx)
	}
	stopSampling()
	round.Reads, round.Writes = requests()
	cpu, _ := r.cluster.Operators.Usage(ctx)
	// A program that has restarted counts from zero again.
	if work.restart && r.Target.Kind == testbed.Process {
		cpuBefore, metrics = 0, nil
	}
	for name, total := range r.cluster.Operators.Metrics(ctx) {
		r.Measurement.Metrics[name] += total - metrics[name]
	}
	round.CPUSeconds = cpu - cpuBefore
	r.Rounds = append(r.Rounds, round)
	return round, err
}

func (r *Rig) sampleMemory(ctx context.Context) (stop func()) {
	done := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(memoryEvery):
			}
			_, resident := r.cluster.Operators.Usage(ctx)
			r.PeakBytes = max(r.PeakBytes, resident)
		}
	})
	return func() { close(done); sampler.Wait() }
}

// time counts each latency from when its write was due, so that a slow server cannot hide its queue.
func (r *Rig) time(ctx context.Context, work change) (reports.Round, error) {
	group, ctx := errgroup.WithContext(ctx)
	answered, shown := make([]time.Time, len(work.writes)), map[string]time.Time{}
	watching := make(chan struct{})
	listed := sync.OnceFunc(func() { close(watching) })
	group.Go(func() error {
		defer listed()
		if work.shows == nil {
			return nil
		}
		patience, cancel := context.WithTimeout(ctx, r.Target.Timeout+time.Duration(len(work.writes))*pace)
		defer cancel()
		return await.Until(patience, r.Client, work.watch, func(objects []object) error {
			now := time.Now()
			listed()
			for i := range objects {
				if key := objects[i].GetNamespace() + "/" + objects[i].GetName(); shown[key].IsZero() && work.shows(&objects[i]) {
					shown[key] = now
				}
			}
			if wanted := max(1, work.effects); len(shown) < wanted {
				return fmt.Errorf("%d of %d effects have shown", len(shown), wanted)
			}
			return nil
		})
	})
	<-watching
	start := time.Now()
	if work.restart {
		if err := r.cluster.RestartTarget(ctx); err != nil {
			group.Go(func() error { return err })
		}
	}
	due := func(i int) time.Time { return start.Add(time.Duration(i) * pace) }
	for i, write := range work.writes {
		_ = await.Pause(ctx, time.Until(due(i)))
		group.Go(func() error {
			defer func() { answered[i] = time.Now() }()
			return r.Do(ctx, write).Err
		})
	}
	err := group.Wait()
	round := reports.Round{Seconds: time.Since(start).Seconds(), Changes: len(work.writes)}
	if work.shows != nil {
		// Objects are numbered in the order of their writes.
		answered = nil
		for _, key := range slices.Sorted(maps.Keys(shown)) {
			answered = append(answered, shown[key])
		}
	}
	for i, at := range answered {
		round.Latencies = append(round.Latencies, float64(at.Sub(due(min(i, len(work.writes)-1))).Microseconds())/1000)
	}
	return round, err
}

// Idle counts the target's writes while nothing changes.
func (r *Rig) Idle(ctx context.Context) error {
	requests := r.count()
	err := await.Pause(ctx, max(idlePeriod, r.Target.Settle))
	_, r.IdleWrites = requests()
	return err
}
