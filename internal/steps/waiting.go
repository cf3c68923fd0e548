package steps

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

// A timing says when an expectation must be met. Its values are the words of the steps.
type timing string

const (
	// eventually is at some moment before the time-out.
	eventually timing = ""
	// still is from now until the target has settled.
	still timing = "still"
	// already is now.
	already timing = "already"
)

// expect checks what a query selects, and keeps what it saw as evidence.
func (w *World) expect(ctx context.Context, when timing, query await.Query, check await.Check) error {
	w.judgedKind = query.Kind.Kind
	w.lastQuery = query
	var showsSymptom atomic.Bool
	noteAndCheck := func(objects []unstructured.Unstructured) error {
		w.noteSeen(objects)
		complaint := check(objects)
		showsSymptom.Store(complaint != nil && len(w.Explain(complaint)) > 0)
		return complaint
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	switch when {
	case already:
		return await.Now(ctx, w.Client, query, noteAndCheck)
	case still:
		return await.Throughout(ctx, w.Client, query, noteAndCheck, w.whenSettled(ctx))
	}
	if len(w.Excuses) > 0 && w.simulator != nil {
		// An idle target that shows an expected symptom will not do better by the time-out.
		go func() {
			w.waitUntilIdleWith(ctx, &showsSymptom)
			cancel()
		}()
	}
	return await.Until(ctx, w.Client, query, noteAndCheck)
}

// whenSettled returns a channel that is closed once the target is idle. For one that never rests, that is after half the time-out.
func (w *World) whenSettled(ctx context.Context) <-chan struct{} {
	limited, cancel := context.WithTimeout(ctx, w.timeout/2)
	go func() {
		_ = w.WaitForSilence(limited, testbed.Done)
		cancel()
	}()
	return limited.Done()
}

// waitUntilIdleWith returns once the target is idle while the flag is set, or ctx has ended.
func (w *World) waitUntilIdleWith(ctx context.Context, flag *atomic.Bool) {
	for {
		err := w.WaitForSilence(ctx, testbed.GivingUp)
		if err != nil || flag.Load() {
			return
		}
	}
}

// changesKept bounds the timeline.
const changesKept = 200

// noteSeen remembers the first of the objects, and adds the changes of its conditions to the timeline.
func (w *World) noteSeen(objects []unstructured.Unstructured) {
	if len(objects) == 0 {
		w.lastObject = nil
		return
	}
	w.lastObject = &objects[0]
	name := w.lastObject.GetKind() + " " + w.lastObject.GetName()
	for _, condition := range api.StatusOf(w.lastObject).Conditions {
		change := reports.Change{Object: name, Type: condition.Type, Status: string(condition.Status), Reason: condition.Reason}
		// A condition with a severity is only for information.
		worthShowing := condition.Type != "" && condition.Severity == ""
		if worthShowing && w.isNew(change) && len(w.timeline) < changesKept {
			change.Seconds = time.Since(w.started).Seconds()
			w.timeline = append(w.timeline, change)
		}
	}
}

// isNew reports whether a condition differs from its last entry in the timeline.
func (w *World) isNew(change reports.Change) bool {
	for _, earlier := range slices.Backward(w.timeline) {
		if earlier.Object == change.Object && earlier.Type == change.Type {
			return earlier.Status != change.Status || earlier.Reason != change.Reason
		}
	}
	return true
}
