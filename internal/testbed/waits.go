package testbed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

// This file holds every way to wait for a target, and every length of time that they use. Each wait builds on the one before:
//
//	WaitForSilence       the target has made no request for some time
//	WaitUntilIdle        it is silent, and is not using the processor either
//	WaitUntilSteady      it is idle, and the pods that it asked for are ready
//	WaitUntilReconciled  it has written a status for one object's latest change

// The defaults of Target.Timeout and Target.Settle, for the reference and for other targets.
const (
	ReferenceTimeout = 30 * time.Second
	ReferenceSettle  = 120 * time.Millisecond
	ForeignTimeout   = 2 * time.Minute
	ForeignSettle    = 2 * time.Second
)

// A Silence is a time without requests, as a multiple of Target.Settle.
type Silence float64

// The silences that mean something.
const (
	// hearing is how long the news of a change may take to reach the target's queues.
	hearing Silence = 1.0 / 8
	// EndOfSweep shows that the target is creating no more objects while a session is undone.
	EndOfSweep Silence = 1.0 / 6
	// BetweenRetries shows that a target whose writes fail has backed off.
	BetweenRetries Silence = 0.5
	// Done shows that the target has finished its work.
	Done Silence = 1
	// GivingUp shows that a target with a known defect will not do better by waiting.
	GivingUp Silence = 3
	// SlowStart allows for a target that has only just started, or is about to retry, and so is silent before it gets to work.
	SlowStart Silence = 5
	// resting is how long a target is watched for writes that nothing has asked for. By default it outlasts a timer of 30 seconds.
	resting Silence = 16
)

const (
	// shortestSlowStart is the least time that a target gets to begin on a new object.
	shortestSlowStart = 2 * time.Second
	// A program that takes more than busyShare of a processor during busyWindow is at work, even if it asks for nothing.
	busyWindow = 200 * time.Millisecond
	busyShare  = 0.2
	// slowRead is far longer than a server that is keeping up takes over one read.
	slowRead = 100 * time.Millisecond
	// mostSlowReads keeps a server that is always slow from being taken for a target that never rests.
	mostSlowReads = 5
	// timeToNoticeADeath is how long after a lost connection the end of the server's process may be reported.
	timeToNoticeADeath = time.Second
	// accountTimeout is far longer than the controller manager takes to give a namespace its service account.
	accountTimeout = time.Minute
	// timeoutsToUndo is how many of the target's time-outs the undoing of a session may take.
	timeoutsToUndo = 2
)

var (
	// ErrNeverIdle is the failure of a target that goes on working past its time-out.
	ErrNeverIdle = errors.New("the target does not come to rest")
	// ErrIgnored is the failure of a target that has gone idle without reconciling an object.
	ErrIgnored = errors.New("the operator never picks it up")
)

// Activity is what a back end can see of the target at work.
type Activity interface {
	// SilentFor returns the time since the target's last request.
	SilentFor() time.Duration
	// NoteWork counts as a request, for something that the target may be about to act on.
	NoteWork()
	// CPUSeconds returns the processor time that the target's own programs have had. known is false if it has none.
	CPUSeconds(ctx context.Context) (seconds float64, known bool)
	// IsOutOfWork reports whether the target's own metrics show that its queues are empty, that it is reconciling nothing,
	// and that it has put nothing off for later during the last lookBack. It is false if they cannot be read.
	IsOutOfWork(ctx context.Context, lookBack time.Duration) bool
}

// WaitForSilence returns once the target has made no request for this long, or has shown that it is not going to.
func (s *Session) WaitForSilence(ctx context.Context, silence Silence) error {
	// A program that has only just started has empty queues too, and the reference's own silences are short.
	if silence > GivingUp || s.Target.Kind != Process {
		return s.waitForSilenceOf(ctx, s.lengthOf(silence))
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	var early sync.WaitGroup
	early.Go(func() {
		s.waitUntilOutOfWork(waiting, s.lengthOf(silence))
		stop()
	})
	_ = s.waitForSilenceOf(waiting, s.lengthOf(silence))
	stop()
	early.Wait()
	return context.Cause(ctx)
}

// waitUntilOutOfWork asks for the target's metrics after each short silence, since those cannot be watched.
func (s *Session) waitUntilOutOfWork(ctx context.Context, lookBack time.Duration) {
	length := s.lengthOf(hearing)
	for s.waitForSilenceOf(ctx, length) == nil {
		if s.activity.IsOutOfWork(ctx, lookBack) && s.activity.SilentFor() >= length {
			return
		}
	}
}

// RestingTime is how long a target must write nothing to count as being at rest.
func (s *Session) RestingTime() time.Duration { return s.lengthOf(resting) }

func (s *Session) lengthOf(silence Silence) time.Duration {
	return time.Duration(float64(silence) * float64(s.Target.Settle))
}

func (s *Session) waitForSilenceOf(ctx context.Context, length time.Duration) error {
	slowReads := 0
	for remaining := length; remaining > 0; remaining = length - s.activity.SilentFor() {
		if err := await.Pause(ctx, remaining); err != nil {
			return err
		}
		// A starved server is silent too, and may still owe the operators their news.
		if s.activity.SilentFor() >= length && s.serverIsSlow(ctx) && slowReads < mostSlowReads {
			slowReads++
			s.activity.NoteWork()
		}
	}
	return context.Cause(ctx)
}

func (s *Session) serverIsSlow(ctx context.Context) bool {
	asked := time.Now()
	_ = s.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceDefault}, api.Object(api.Namespace, "", ""))
	return time.Since(asked) > slowRead
}

// UntilTimeout returns a context that ends with ErrNeverIdle after the target's time-out.
func (s *Session) UntilTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.Target.Timeout, fmt.Errorf("%w within %v", ErrNeverIdle, s.Target.Timeout))
}

// WaitUntilIdle returns once the target seems to be done, or with ErrNeverIdle if it is not done in time.
func (s *Session) WaitUntilIdle(ctx context.Context) error {
	ctx, cancel := s.UntilTimeout(ctx)
	defer cancel()
	for {
		if err := s.WaitForSilence(ctx, Done); err != nil {
			return err
		}
		// Rendering manifests takes seconds, and makes no request.
		before, known := s.activity.CPUSeconds(ctx)
		if !known {
			return nil
		}
		began := time.Now()
		if err := await.Pause(ctx, busyWindow); err != nil {
			return err
		}
		after, _ := s.activity.CPUSeconds(ctx)
		watched := time.Since(began)
		stayedSilent := s.activity.SilentFor() >= min(watched, s.Target.Settle)
		if after-before < busyShare*busyWindow.Seconds() && stayedSilent {
			return nil
		}
	}
}

// WaitUntilSteady waits until the target is idle and the pods that it asked for are ready. An idle target may only be waiting for those.
func (s *Session) WaitUntilSteady(ctx context.Context) error {
	if len(s.Target.OwnCRDs) > 0 {
		// Such a target's Deployments have no label that is known, and may rightly stay unavailable.
		_, err := s.waitUntilIdleWatching(ctx, await.Query{Kind: api.Deployment})
		return err
	}
	for {
		available, err := s.waitUntilIdleWatching(ctx, Operands)
		if err != nil {
			return err
		}
		if available && await.Now(ctx, s.Client, Operands, Available) == nil {
			return nil
		}
		if err := s.Await(ctx, Operands, Available); err != nil {
			return err
		}
	}
}

// waitUntilIdleWatching counts a change of an operand as work, since the target has yet to answer it.
// It reports whether they were all available when they last changed.
func (s *Session) waitUntilIdleWatching(ctx context.Context, operands await.Query) (available bool, err error) {
	watching, stop := context.WithCancel(ctx)
	available = true
	var watcher sync.WaitGroup
	watcher.Go(func() {
		_ = await.Until(watching, s.Client, operands, func(deployments []unstructured.Unstructured) error {
			available = Available(deployments) == nil
			s.activity.NoteWork()
			return errKeepWatching
		})
	})
	err = s.WaitUntilIdle(ctx)
	stop()
	watcher.Wait()
	return available, err
}

var errKeepWatching = errors.New("the watch goes on")

// WaitUntilReconciled returns an object once it has conditions for its current generation. If the target falls silent
// first, it returns the object as it is, with ErrIgnored.
func (s *Session) WaitUntilReconciled(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return s.waitUnlessSilent(ctx, obj, checkReconciled)
}

func (s *Session) waitUnlessSilent(
	ctx context.Context, obj *unstructured.Unstructured, check func(*unstructured.Unstructured) error,
) (*unstructured.Unstructured, error) {
	untilSilent, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_ = s.waitForSilenceOf(untilSilent, max(shortestSlowStart, s.lengthOf(SlowStart)))
		stop()
	}()
	var live *unstructured.Unstructured
	var lacking error
	err := await.Until(untilSilent, s.Client, await.For(obj), await.One(func(seen *unstructured.Unstructured) error {
		live = seen
		lacking = check(seen)
		return lacking
	}))
	if err != nil && lacking != nil && ctx.Err() == nil {
		return live, fmt.Errorf("%w: %w", ErrIgnored, lacking)
	}
	return live, err
}

func checkReconciled(obj *unstructured.Unstructured) error {
	if len(api.StatusOf(obj).Conditions) == 0 {
		return errors.New("it has no conditions")
	}
	return api.Current(obj, "Ready")
}

// Await waits, as long as the target is allowed, for a check to pass.
func (s *Session) Await(ctx context.Context, query await.Query, check await.Check) error {
	ctx, cancel := context.WithTimeout(ctx, s.Target.Timeout)
	defer cancel()
	return await.Until(ctx, s.Client, query, check)
}

// AwaitDefaultAccount returns once a new namespace can have pods: admission refuses them until it has this service account.
func (i *Info) AwaitDefaultAccount(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, accountTimeout)
	defer cancel()
	account := await.Query{Kind: api.Kind("v1", "ServiceAccount"), Namespace: namespace, Name: "default"}
	if err := await.Until(ctx, i.Client, account, await.Exists); err != nil {
		return fmt.Errorf("waiting for namespace %q to be ready for pods: %w", namespace, err)
	}
	return nil
}
