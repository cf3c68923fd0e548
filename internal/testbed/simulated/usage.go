package simulated

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/shirou/gopsutil/v4/process"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/testbed"
)

// activity shows the target at work, through the API server's audit log and the programs' processor time.
type activity struct{ cluster *Cluster }

func (a activity) SilentFor() time.Duration { return a.cluster.Plane.Audit.Idle() }
func (a activity) NoteWork()                { a.cluster.Plane.Audit.Touch() }

func (a activity) CPUSeconds(ctx context.Context) (seconds float64, known bool) {
	if a.cluster.Operators.targetIsReference() {
		return 0, false
	}
	seconds, _ = a.cluster.Operators.Usage(ctx)
	return seconds, true
}

func (o *Operators) targetIsReference() bool { return o.cluster.Target.Kind == testbed.Reference }

// IsFromTarget reports whether a request is the target's own, and not that of a reference that runs beside it.
func (o *Operators) IsFromTarget(request controlplane.Request) bool {
	isSender := func(p *target.Process) bool { return strings.HasSuffix(request.User, ":"+p.Name) }
	return o.targetIsReference() || slices.ContainsFunc(o.programs, isSender) || o.cluster.Pods.RunsAs(request.User)
}

// Usage returns the processor time that the target's programs have had, and their resident memory. The reference runs
// in the caller's process, so its figures include the caller's.
func (o *Operators) Usage(ctx context.Context) (cpuSeconds float64, residentBytes uint64) {
	for _, p := range o.processes(ctx) {
		if times, err := p.TimesWithContext(ctx); err == nil {
			cpuSeconds += times.User + times.System
		}
		if memory, err := p.MemoryInfoWithContext(ctx); err == nil {
			residentBytes += memory.RSS
		}
	}
	return cpuSeconds, residentBytes
}

func (o *Operators) processes(ctx context.Context) []*process.Process {
	if o.targetIsReference() {
		return []*process.Process{{Pid: int32(os.Getpid())}}
	}
	var all []*process.Process
	for _, program := range o.programs {
		root := &process.Process{Pid: int32(program.PID())}
		// In a sandbox, the first process is a helper of ours.
		if !program.Sandboxed() {
			all = append(all, root)
		}
		children, _ := root.ChildrenWithContext(ctx)
		all = append(all, children...)
	}
	for _, pid := range o.cluster.Pods.PIDs() {
		all = append(all, &process.Process{Pid: int32(pid)})
	}
	return all
}

// Metrics returns the totals of controller-runtime's reconcile counters and timers, from the programs that serve them.
func (o *Operators) Metrics(ctx context.Context) map[string]float64 {
	totals := map[string]float64{}
	for _, family := range o.gather(ctx) {
		if !strings.HasPrefix(family.GetName(), "controller_runtime_reconcile_") {
			continue
		}
		for _, metric := range family.GetMetric() {
			totals[family.GetName()] += metric.GetCounter().GetValue() + metric.GetHistogram().GetSampleSum()
		}
	}
	return totals
}

func (o *Operators) gather(ctx context.Context) []*dto.MetricFamily {
	var families []*dto.MetricFamily
	if o.targetIsReference() {
		families, _ = metrics.Registry.Gather()
	}
	for _, program := range o.programs {
		if program.Metrics == "" {
			continue
		}
		text, _ := program.Get(ctx, program.Metrics)
		parser := expfmt.NewTextParser(model.UTF8Validation)
		parsed, _ := parser.TextToMetricFamilies(bytes.NewReader(text))
		for _, family := range parsed {
			families = append(families, family)
		}
	}
	return families
}
