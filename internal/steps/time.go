package steps

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// shortTimer is long enough for a scenario to see the state before it fires.
const shortTimer = 400 * time.Millisecond

var timeSteps = []Step{
	{
		Phrase:  "the target settles",
		Meaning: "Waits until the target has stopped making requests; it fails if that never happens",
		Example: "the target settles",
		run:     func(ctx context.Context, w *World, _ args) error { return w.WaitUntilIdle(ctx) },
	},
	{
		Phrase:    "the target restarts",
		Meaning:   "Kills the operators and starts them again",
		Example:   "the target restarts",
		Simulated: true,
		run:       func(ctx context.Context, w *World, _ args) error { return w.RestartTarget(ctx) },
	},
	{
		Phrase:  "the clock reaches the next second",
		Meaning: "Makes a new timestamp differ from an old one",
		Example: "the clock reaches the next second",
		run:     func(ctx context.Context, _ *World, _ args) error { return await.NextSecond(ctx) },
	},
	{
		Phrase:    "the simulator's timers are short",
		Meaning:   "Shortens the reference's preflight requeue, and the grace for a lost plugin",
		Example:   "the simulator's timers are short",
		Simulated: true,
		run: func(_ context.Context, w *World, _ args) error {
			w.simulator.setTimers(simulated.Timers{PreflightRequeue: shortTimer, PluginGrace: shortTimer})
			return nil
		},
	},
	{
		Phrase:  "I allow {number} seconds for each expectation",
		Meaning: "Replaces the target's time-out for the rest of the scenario",
		Example: "I allow 200 seconds for each expectation",
		run: func(_ context.Context, w *World, a args) error {
			w.timeout = time.Duration(max(1, a.number())) * time.Second
			return nil
		},
	},
	{
		Phrase:  "I record field {text} of {object}",
		Meaning: "Starts to note each value that a field takes",
		Example: `I record field "status.phase" of the DSCInitialization`,
		run:     record,
	},
	{
		Phrase:  "the recorded values begin with {yaml}",
		Meaning: "The field took these values first, in this order. Repeats are left out, and so is absence",
		Example: `the recorded values begin with [Progressing, Ready]`,
		run:     recordedBeginWith,
	},
}

// A history is the values that one field has had.
type history struct {
	stop    context.CancelFunc
	changed chan struct{}

	mu     sync.Mutex
	values []any
}

func record(ctx context.Context, w *World, a args) error {
	path, err := fieldpath.Parse(a.text(0))
	query, queryErr := w.query(a, 1)
	if err = errors.Join(err, queryErr); err != nil {
		return err
	}
	if w.history != nil {
		w.history.stop()
	}
	recording, stop := context.WithCancel(context.WithoutCancel(ctx))
	h := &history{stop: stop, changed: make(chan struct{}, 1)}
	w.history = h
	ended := make(chan error, 1)
	go func() {
		ended <- await.Until(recording, w.Client, query, func(objects []unstructured.Unstructured) error {
			for _, obj := range objects {
				h.add(path.In(obj.Object))
			}
			select {
			case h.changed <- struct{}{}:
			default:
			}
			return await.ErrAbsent
		})
	}()
	select {
	case <-h.changed:
		return nil
	case err := <-ended:
		return err
	}
}

func (h *history) add(value any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if value != nil && (len(h.values) == 0 || !reflect.DeepEqual(h.values[len(h.values)-1], value)) {
		h.values = append(h.values, value)
	}
}

func (h *history) first(n int) []any {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]any{}, h.values[:min(n, len(h.values))]...)
}

func recordedBeginWith(ctx context.Context, w *World, a args) error {
	value, err := a.value(0)
	want, _ := value.([]any)
	if err != nil || len(want) == 0 || w.history == nil {
		return errors.Join(err, errors.New("this step needs a list, and a field that is being recorded"))
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	for len(w.history.first(len(want))) < len(want) && ctx.Err() == nil {
		select {
		case <-w.history.changed:
		case <-ctx.Done():
		}
	}
	if got := w.history.first(len(want)); !reflect.DeepEqual(got, want) {
		return &mismatch{what: "the order of values", want: want, got: got}
	}
	return nil
}
