package testbed

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/shirou/gopsutil/v4/process"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/target"
)

// ByTarget reports whether a request is the target's own, and not that of a reference that runs beside it.
func (c *Cluster) ByTarget(request controlplane.Request) bool {
	return c.Target.Kind == Reference || slices.ContainsFunc(c.Processes(), func(p *target.Process) bool { return strings.HasSuffix(request.User, ":"+p.Name) })
}

// Usage returns the processor time that the target's programs have had, and their resident memory. The reference runs
// in the caller's process, so its figures include the caller's.
func (c *Cluster) Usage(ctx context.Context) (cpuSeconds float64, residentBytes uint64) {
	var all []*process.Process
	if c.Target.Kind == Reference {
		all = append(all, &process.Process{Pid: int32(os.Getpid())})
	}
	for _, program := range c.Processes() {
		root := &process.Process{Pid: int32(program.PID())}
		children, _ := root.ChildrenWithContext(ctx)
		if program.Sandboxed() {
			all = append(all, children...)
		} else {
			all = append(append(all, root), children...)
		}
	}
	for _, p := range all {
		if times, err := p.TimesWithContext(ctx); err == nil {
			cpuSeconds += times.User + times.System
		}
		if memory, err := p.MemoryInfoWithContext(ctx); err == nil {
			residentBytes += memory.RSS
		}
	}
	return cpuSeconds, residentBytes
}

// Metrics returns the totals of controller-runtime's reconcile counters and timers, from the programs that serve them.
func (c *Cluster) Metrics(ctx context.Context) map[string]float64 {
	var families []*dto.MetricFamily
	if c.Target.Kind == Reference {
		families, _ = metrics.Registry.Gather()
	}
	for _, program := range c.Processes() {
		if program.Metrics != "" {
			text, _ := program.Get(ctx, program.Metrics)
			parser := expfmt.NewTextParser(model.UTF8Validation)
			parsed, _ := parser.TextToMetricFamilies(bytes.NewReader(text))
			for _, family := range parsed {
				families = append(families, family)
			}
		}
	}
	totals := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if strings.HasPrefix(family.GetName(), "controller_runtime_reconcile_") {
				totals[family.GetName()] += metric.GetCounter().GetValue() + metric.GetHistogram().GetSampleSum()
			}
		}
	}
	return totals
}
