// Package bench measures how quickly, and at what cost, a target answers changes, and compares it with another.
package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
	"github.com/odhsim/odhsim/internal/testbed"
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

// Run returns the figures and a case for each load. After an error it returns what it had by then.
func Run(ctx context.Context, cluster *simulated.Cluster, o Options) (*reports.Bench, []reports.Case, error) {
	ctx, cancel := cluster.Bind(ctx)
	defer cancel()
	report, clusters := newReport(), []*simulated.Cluster{cluster}
	other, comparison := suite.Describe(cluster.Info), Comparison{SameMachine: true}
	if o.Against != nil {
		clusters, other = append(clusters, o.Against), suite.Describe(o.Against.Info)
		report.Against = other.String()
	} else if o.Baseline != nil {
		other, comparison.SameMachine = o.Baseline.Subject, o.Baseline.Bench.MachineID == report.MachineID
		report.Against = fmt.Sprintf("%s, as stored on %s", other, o.Baseline.Started.Format("2006-01-02"))
	}
	standIns := other.Kind != string(cluster.Target.Kind)
	report.Notes = notes(comparison.SameMachine, standIns, cluster.Target.Kind == testbed.Reference || o.Against != nil && o.Against.Target.Kind == testbed.Reference)
	var cases []reports.Case
	for _, load := range o.Loads {
		if cluster.Target.Kind != testbed.Reference && !slices.Contains(cluster.Target.Implements, load.Project) {
			continue
		}
		if o.Progress != nil {
			o.Progress("measuring " + load.Name)
		}
		comparison.SameWork = !standIns || !load.Deploys
		measured, failure, err := measure(ctx, clusters, load, o, comparison)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return report, cases, err
		}
		c := reports.Case{ID: load.ID(), Suite: Suite, Name: load.Name, Outcome: reports.Failed}
		if failure != nil {
			c.Message, c.Evidence = failure.Error(), &reports.Evidence{Log: cluster.Log.Tail(logLines)}
		} else {
			comparison.LoadResult = measured
			c.Outcome, c.Message = comparison.judge(o.Gate, report.Against != "")
			report.Loads = append(report.Loads, measured)
		}
		cases = append(cases, c)
	}
	return report, cases, nil
}

const logLines = 20

func notes(sameMachine, standIns, reference bool) (all []string) {
	if !sameMachine {
		all = append(all, "The baseline is from another machine, so only counts are gated.")
	}
	if standIns {
		all = append(all, "The sides do different work in the loads that deploy: real manifests on one, the reference's stand-ins on the other.")
	}
	if reference {
		all = append(all, "The reference runs inside odhsim, so its processor time and memory include the harness's.")
	}
	return all
}

func newReport() *reports.Bench {
	machine := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if processors, _ := cpu.Info(); len(processors) > 0 {
		machine += ", " + processors[0].ModelName
	}
	host, _ := os.Hostname()
	return &reports.Bench{Machine: machine, MachineID: fmt.Sprintf("%.6x", sha256.Sum256([]byte(host+machine))), Loads: []reports.LoadResult{}}
}

func stored(baseline *reports.Result, like reports.LoadResult) *reports.Measurement {
	if baseline != nil {
		for _, load := range baseline.Bench.Loads {
			if load.Name == like.Name && load.Size == like.Size {
				return load.Target
			}
		}
	}
	return nil
}

// measure takes the sides in turn, and swaps who goes first, so that a change in the machine's pace falls on both.
// failure is a load that the target did not complete, and err any other trouble.
func measure(ctx context.Context, clusters []*simulated.Cluster, load Load, o Options, comparison Comparison) (measured reports.LoadResult, failure, err error) {
	measured = reports.LoadResult{Name: load.Name, Size: 1}
	if load.Size > 1 {
		measured.Size = max(1, int(float64(load.Size)*cmp.Or(o.Scale, 1)))
	}
	blame := func(rig *Rig, fault error) (_ reports.LoadResult, failure, err error) {
		if rig.cluster == clusters[0] {
			return measured, fault, nil
		}
		return measured, nil, fmt.Errorf("the other side, %s, could not do %s: %w", rig.Target.Name, load.Name, fault)
	}
	var rigs []*Rig
	defer func() {
		for _, rig := range rigs {
			err = errors.Join(err, rig.Close(ctx))
		}
	}()
	for _, cluster := range clusters {
		rig, unready := Prepare(ctx, cluster, load, measured.Size)
		if rig == nil {
			return measured, nil, unready
		}
		if rigs = append(rigs, rig); unready != nil {
			return blame(rig, fmt.Errorf("setting up: %w", unready))
		}
	}
	if measured.Target, measured.Against = &rigs[0].Measurement, stored(o.Baseline, measured); len(rigs) > 1 {
		measured.Against = &rigs[1].Measurement
	}
	comparison.LoadResult = measured
	// The first round warms caches and connections, and is not kept.
	for round := 0; round == 0 || o.wantsMore(comparison); round++ {
		for i := range rigs {
			rig := rigs[(i+round)%len(rigs)]
			if _, err := rig.Round(ctx); err != nil {
				return blame(rig, err)
			} else if round == 0 {
				rig.Measurement = reports.Measurement{Metrics: map[string]float64{}}
			}
		}
	}
	for _, rig := range rigs {
		err = cmp.Or(err, rig.Idle(ctx))
	}
	return measured, nil, err
}

// mostBatches bounds how often the rounds are taken, while a few stray ones hide whether there is a regression.
const mostBatches = 4

func (o Options) wantsMore(c Comparison) bool {
	done := len(c.Target.Rounds)
	if done == 0 || done%o.Rounds != 0 {
		return true
	} else if c.Against == nil || done >= mostBatches*o.Rounds {
		return false
	}
	faults, undecided := o.Gate(c)
	return len(faults) == 0 && undecided == unclear
}
