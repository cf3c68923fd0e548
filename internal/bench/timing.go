package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/reports"
)

// writeInterval is the time between the writes of one round, whether or not the earlier ones have been answered.
const writeInterval = 20 * time.Millisecond

// timeChange makes a change's writes, and times their effects or, if it has none to watch for, their answers.
func (r *Runner) timeChange(ctx context.Context, work change) (reports.Round, error) {
	group, ctx := errgroup.WithContext(ctx)
	var effectTimes []time.Time
	if work.hasEffect != nil {
		// The clock starts only once the watch is running, so that its start-up is not measured.
		watching := make(chan struct{})
		began := sync.OnceFunc(func() { close(watching) })
		group.Go(func() (err error) {
			defer began()
			effectTimes, err = r.watchEffects(ctx, work, began)
			return err
		})
		<-watching
	}

	start := time.Now()
	if work.restart {
		err := r.cluster.RestartTarget(ctx)
		if err != nil {
			// Failing through the group also ends the watch.
			group.Go(func() error { return fmt.Errorf("restarting the target: %w", err) })
		}
	}
	answerTimes := make([]time.Time, len(work.writes))
	for i, write := range work.writes {
		// If the round has been cancelled, the write reports that.
		_ = await.Pause(ctx, time.Until(dueTime(start, i)))
		group.Go(func() error {
			response := r.Do(ctx, write)
			answerTimes[i] = time.Now()
			return response.Err
		})
	}
	err := group.Wait()

	round := reports.Round{Seconds: time.Since(start).Seconds(), Changes: len(work.writes)}
	ends := answerTimes
	if work.hasEffect != nil {
		ends = effectTimes
	}
	round.Latencies = latencies(start, ends, len(work.writes))
	return round, err
}

// watchEffects returns when each object first had the effect, in the order of the objects' names, which is that of their writes.
// It calls began each time that it has seen the objects.
func (r *Runner) watchEffects(ctx context.Context, work change, began func()) ([]time.Time, error) {
	timeToWrite := time.Duration(len(work.writes)) * writeInterval
	ctx, cancel := context.WithTimeout(ctx, r.Target.Timeout+timeToWrite)
	defer cancel()
	wanted := max(1, work.effects)
	firstSeen := map[string]time.Time{}
	err := await.Until(ctx, r.Client, work.watch, func(objects []object) error {
		now := time.Now()
		began()
		for _, obj := range objects {
			key := obj.GetNamespace() + "/" + obj.GetName()
			if firstSeen[key].IsZero() && work.hasEffect(&obj) {
				firstSeen[key] = now
			}
		}
		if len(firstSeen) < wanted {
			return fmt.Errorf("%d of %d effects have shown", len(firstSeen), wanted)
		}
		return nil
	})
	var times []time.Time
	for _, key := range slices.Sorted(maps.Keys(firstSeen)) {
		times = append(times, firstSeen[key])
	}
	return times, err
}

func dueTime(start time.Time, write int) time.Time {
	return start.Add(time.Duration(write) * writeInterval)
}

// latencies are in milliseconds. Each counts from when its write was due, so that a slow server cannot hide its queue.
// If there are more ends than writes, the rest are effects of the last write.
func latencies(start time.Time, ends []time.Time, writes int) []float64 {
	var milliseconds []float64
	for i, end := range ends {
		due := dueTime(start, min(i, writes-1))
		milliseconds = append(milliseconds, float64(end.Sub(due).Microseconds())/1000)
	}
	return milliseconds
}
