package server

import (
	"context"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/odhsim/odhsim/internal/kueue"
)

const (
	// handOver is far longer than one of Kueue's parts takes to pick up work from another.
	handOver = 50 * time.Millisecond
	// fruitlessCycles show that a backlog will stay. The scheduler tries one workload of each queue in a cycle, and makes no
	// request if that still does not fit.
	fruitlessCycles = 3
	// standstill shows that the scheduler itself is waiting, as it does for pods to be ready under gang scheduling.
	standstill = 2 * time.Second
	// lookEvery paces the looks at the scheduler's backlog, which cannot be watched.
	lookEvery = 20 * time.Millisecond
)

// An activity tells odhsim whether Kueue is busy, so that nobody who waits for an idle cluster reads too early.
// Kueue is busy while it makes a request or answers one, after news from a watch, and while its backlog shrinks.
type activity struct {
	reports io.Writer
	// wake gets a value when Kueue turns busy.
	wake chan struct{}

	mu       sync.Mutex
	isBusy   bool
	underWay int
	// lastSign is when work was last seen.
	lastSign time.Time
	// leastBacklog is the smallest backlog since the last request or news.
	leastBacklog int
	// cyclesThen is the count of cycles at which the backlog came down to that.
	cyclesThen int
}

// A progress is what one look at Kueue shows.
type progress struct {
	backlog      int
	cycles       int
	slowestTimer time.Duration
}

// A scheduling is what an activity needs to know of Kueue.
type scheduling interface {
	look(context.Context) progress
	updateStatuses(context.Context)
}

func newActivity(reports io.Writer) *activity {
	a := &activity{reports: reports, wake: make(chan struct{}, 1), isBusy: true}
	a.wake <- struct{}{}
	return a
}

// note records a sign of work, and a change in the number of tasks that are under way.
func (a *activity) note(change int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.underWay += change
	a.lastSign = time.Now()
	a.leastBacklog = math.MaxInt
	if !a.isBusy {
		a.isBusy = true
		_, _ = a.reports.Write([]byte{kueue.Busy})
		a.wake <- struct{}{}
	}
}

// begin counts as work until end is called.
func (a *activity) begin() (end func()) {
	a.note(+1)
	return func() { a.note(-1) }
}

// report waits for the end of each spell of work, until ctx ends.
func (a *activity) report(ctx context.Context, k scheduling) {
	a.note(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.wake:
			a.awaitIdle(ctx, k)
		}
	}
}

func (a *activity) awaitIdle(ctx context.Context, k scheduling) {
	looks := time.NewTicker(lookEvery)
	defer looks.Stop()
	for ctx.Err() == nil {
		<-looks.C
		lastSign, isQuiet := a.quietSince(k.look(ctx))
		if !isQuiet {
			continue
		}
		k.updateStatuses(ctx)
		if a.turnIdle(lastSign) {
			return
		}
	}
}

// quietSince returns the time of the last sign of work, and whether that is long enough ago. A backlog need not come to
// nothing: the scheduler tries the head of a StrictFIFO queue for ever.
func (a *activity) quietSince(now progress) (lastSign time.Time, isQuiet bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.backlog < a.leastBacklog {
		a.leastBacklog = now.backlog
		a.cyclesThen = now.cycles
		a.lastSign = time.Now()
	}
	silence := time.Since(a.lastSign)
	backlogStays := now.backlog == 0 || now.cycles-a.cyclesThen >= fruitlessCycles || silence >= standstill
	return a.lastSign, a.underWay == 0 && backlogStays && silence >= now.slowestTimer+handOver
}

// turnIdle does so unless there has been a sign of work since lastSign.
func (a *activity) turnIdle(lastSign time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.lastSign.Equal(lastSign) {
		return false
	}
	a.isBusy = false
	_, _ = a.reports.Write([]byte{kueue.Idle})
	return true
}

// watchCalls counts the calls of the webhooks as work.
func (a *activity) watchCalls(webhooks http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		end := a.begin()
		defer end()
		webhooks.ServeHTTP(w, request)
	})
}

// watchRequests counts requests to the API server as work, and so whatever a watch brings.
func (a *activity) watchRequests(next http.RoundTripper) http.RoundTripper {
	return watchedTransport{next: next, activity: a}
}

type watchedTransport struct {
	next     http.RoundTripper
	activity *activity
}

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// The scheduler sends an event each time that a workload does not fit, and nothing follows from it.
	if strings.HasSuffix(request.URL.Path, "/events") || strings.Contains(request.URL.Path, "/events/") {
		return t.next.RoundTrip(request)
	}
	end := t.activity.begin()
	defer end()
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = watchedBody{ReadCloser: response.Body, activity: t.activity}
	}
	return response, err
}

type watchedBody struct {
	io.ReadCloser
	activity *activity
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.activity.note(0)
	}
	return n, err
}
