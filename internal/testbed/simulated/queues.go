package simulated

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"
)

// queueState is what a program's metrics say about its controllers, added up over them all.
type queueState struct {
	// shown is set if the program has controller-runtime's metrics, and its controllers have started.
	shown bool
	// work counts the requests that wait, and those that are being reconciled.
	work float64
	// putOff counts the requests that have ever been scheduled for later, after an error or on purpose.
	putOff float64
}

// readQueues picks three metrics out of Prometheus' text. Parsing it all would cost more than the wait that this saves.
func readQueues(metrics string) queueState {
	totals := map[string]float64{}
	for line := range strings.Lines(metrics) {
		name, _, isLabelled := strings.Cut(line, "{")
		if !isLabelled {
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, "}")+1:]), 64)
		if err != nil {
			return queueState{}
		}
		totals[name] += value
	}
	waiting, hasQueues := totals["workqueue_depth"]
	active, hasWorkers := totals["controller_runtime_active_workers"]
	putOff, hasRetries := totals["workqueue_retries_total"]
	return queueState{shown: hasQueues && hasWorkers && hasRetries, work: waiting + active, putOff: putOff}
}

// A queueHistory remembers when the target last put something off, since the metrics do not say whether that is still to come.
type queueHistory struct {
	mu       sync.Mutex
	putOff   float64
	noticeAt time.Time
}

// isOutOfWork takes the states of all the target's programs.
func (h *queueHistory) isOutOfWork(states []queueState, lookBack time.Duration) bool {
	total := queueState{shown: len(states) > 0}
	for _, state := range states {
		total.shown = total.shown && state.shown
		total.work += state.work
		total.putOff += state.putOff
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if total.putOff != h.putOff {
		h.putOff = total.putOff
		h.noticeAt = time.Now()
	}
	return total.shown && total.work == 0 && time.Since(h.noticeAt) >= lookBack
}

// IsOutOfWork is false for a target whose file sets its own settle time, or that runs in pods, which show no metrics.
func (a activity) IsOutOfWork(ctx context.Context, lookBack time.Duration) bool {
	c := a.cluster
	if c.options.File.Settle != 0 || len(c.Pods.Images) > 0 {
		return false
	}
	var states []queueState
	for _, program := range c.Operators.programs {
		if program.Metrics == "" {
			return false
		}
		text, _ := program.Get(ctx, program.Metrics)
		states = append(states, readQueues(string(text)))
	}
	return c.Operators.queues.isOutOfWork(states, lookBack)
}
