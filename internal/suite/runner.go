package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workspace"
)

// A Runner runs checks. Its zero value is ready for use.
type Runner struct {
	// Flags are added to the command that reruns a scenario.
	Flags string
	// Done is told of each scenario as it ends, one at a time.
	Done func(reports.Case)
	// OnFailure is called before a failed scenario is undone.
	OnFailure func(testbed.Cluster, reports.Case)
}

// Run runs one scenario and undoes it. An error means that the cluster can take no more.
func (r Runner) Run(ctx context.Context, cluster testbed.Cluster, scenario Scenario) (reports.Case, error) {
	ctx, cancel := cluster.Bind(ctx)
	defer cancel()
	e := newExecution(cluster, scenario)
	place := fmt.Sprint(scenario.File, ":", scenario.Line)
	e.result.Rerun = strings.TrimSpace("odhsim run " + workspace.Quote(place) + " " + r.Flags)
	if r.OnFailure != nil {
		e.onFailure = func(c reports.Case) { r.OnFailure(cluster, c) }
	}

	started := time.Now()
	e.begin(ctx)
	for e.undecided() && e.next < len(scenario.Steps) {
		e.runNextStep(ctx)
	}
	notUndone := e.end(ctx)
	e.result.Seconds = time.Since(started).Seconds()

	if !e.result.Wrong() && e.result.Outcome != reports.Known {
		e.result.Rerun = ""
	}
	if ended := whyEnded(ctx, cluster, notUndone); ended != nil {
		return e.result, ended
	}
	return e.result, notUndone
}

// RunCheck is Run for either kind of check.
func (r Runner) RunCheck(ctx context.Context, cluster testbed.Cluster, check Check) ([]reports.Case, error) {
	if check.ComparesCRDs {
		return crdcheck.Cases(ctx, cluster.About())
	}
	c, err := r.Run(ctx, cluster, check.Scenario)
	return []reports.Case{c}, err
}

// RunAll shares the checks among the clusters, and returns the cases in the checks' order. After an error, the scenarios
// that it did not come to are marked as unfinished.
func (r Runner) RunAll(ctx context.Context, clusters []testbed.Cluster, checks []Check) ([]reports.Case, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	queue := make(chan int, len(checks))
	cases := make([][]reports.Case, len(checks))
	for i, check := range checks {
		queue <- i
		cases[i] = []reports.Case{check.unfinished()}
	}
	close(queue)
	var workers sync.WaitGroup
	var telling sync.Mutex
	for _, cluster := range clusters {
		workers.Go(func() {
			for i := range queue {
				if ctx.Err() != nil {
					return
				}
				ran, err := r.RunCheck(ctx, cluster, checks[i])
				if len(ran) > 0 {
					cases[i] = ran
				}
				if r.Done != nil && !checks[i].ComparesCRDs {
					telling.Lock()
					r.Done(ran[0])
					telling.Unlock()
				}
				if err != nil {
					stop(err)
				}
			}
		})
	}
	workers.Wait()
	return slices.Concat(cases...), context.Cause(ctx)
}
