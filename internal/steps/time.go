package steps

import (
	"context"
	"time"

	"github.com/odhsim/odhsim/internal/await"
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
		Phrase:       "the simulator's timers are short",
		Meaning:      "Shortens the reference's preflight requeue, and the grace for a lost plugin",
		Example:      "the simulator's timers are short",
		Simulated:    true,
		WorksUnderUp: true,
		run: func(ctx context.Context, w *World, _ args) error {
			return w.simulator.setTimers(ctx, simulated.Timers{PreflightRequeue: shortTimer, PluginGrace: shortTimer})
		},
	},
	{
		Phrase:  "I allow {seconds:number} seconds for each expectation",
		Meaning: "Replaces the target's time-out for the rest of the scenario",
		Example: "I allow 200 seconds for each expectation",
		run: func(_ context.Context, w *World, a args) error {
			w.timeout = time.Duration(max(1, a.number("seconds"))) * time.Second
			return nil
		},
	},
	{
		Phrase:  "I record field {path:text} of {object}",
		Meaning: "Starts to note each value that a field takes",
		Example: `I record field "status.phase" of the DSCInitialization`,
		run:     recordField,
	},
	{
		Phrase:  "the recorded values begin with {values:yaml}",
		Meaning: "The field took these values first, in this order. Repeats are left out, and so is absence",
		Example: `the recorded values begin with [Progressing, Ready]`,
		run:     expectRecordedValues,
	},
}
