// Package bench measures how quickly, and at what cost, a target answers changes, and compares it with another.
package bench

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// Suite is the name that the cases are grouped under.
const Suite = "Latency and load"

// Options configure a run.
type Options struct {
	// Loads that the target's projects have no part in are left out.
	Loads []Load
	// Rounds is at least 1.
	Rounds int
	// Scale multiplies the size of the loads that have one.
	Scale float64
	// Against is a live cluster to interleave with, and Baseline a stored result. Both may be nil.
	Against  *simulated.Cluster
	Baseline *reports.Result
	// Gate judges each load that has two sides.
	Gate Gate
	// Progress is told what happens; it may be nil.
	Progress func(string)
}

// logLines is how much of the target's log a failed load keeps.
const logLines = 20

// Run returns the figures and a case for each load. After an error it returns what it had by then.
func Run(ctx context.Context, cluster *simulated.Cluster, o Options) (*reports.Bench, []reports.Case, error) {
	ctx, cancel := cluster.Bind(ctx)
	defer cancel()
	report := newReport()
	other := o.describeOtherSide(cluster.Info, report.MachineID)
	report.Against = other.name
	report.Notes = other.notes()

	var cases []reports.Case
	for _, load := range o.Loads {
		if !load.appliesTo(cluster.Target) {
			continue
		}
		if o.Progress != nil {
			o.Progress("measuring " + load.Name)
		}
		comparison := other.comparisonFor(load, o.Scale)
		standIns := cluster.StandIns.Follow()
		failure, err := o.measure(ctx, cluster, load, &comparison)
		if ctx.Err() != nil {
			return report, cases, context.Cause(ctx)
		}
		if err != nil {
			return report, cases, err
		}
		c := reports.Case{ID: load.ID(), Suite: Suite, Name: load.Name, StandIns: standIns()}
		if failure != nil {
			c.Outcome = reports.Failed
			c.Message = failure.Error()
			c.Evidence = &reports.Evidence{Log: cluster.Log.Tail(logLines)}
		} else {
			c.Outcome, c.Message = comparison.judge(o.Gate, other.name != "")
			report.Loads = append(report.Loads, comparison.LoadResult)
		}
		cases = append(cases, c)
	}
	return report, cases, nil
}

// newReport returns a report that describes this machine and has no loads yet.
func newReport() *reports.Bench {
	machine := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	processors, _ := cpu.Info()
	if len(processors) > 0 {
		machine += ", " + processors[0].ModelName
	}
	// Only a digest of the host's name is stored, since results are shared.
	host, _ := os.Hostname()
	digest := sha256.Sum256([]byte(host + machine))
	return &reports.Bench{Machine: machine, MachineID: fmt.Sprintf("%.6x", digest), Loads: []reports.LoadResult{}}
}
