package reports_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

// withFleet returns a check whose first node has one held, one free and one unhealthy GPU. name is the text that a user has chosen.
func withFleet(name string, nodes int) *reports.Result {
	holder := reports.Ref{Kind: "Notebook", Namespace: "team", Name: name}
	gpus := reports.Usage{Resource: "nvidia.com/gpu", Total: 3, Used: 1, Free: 1, Unhealthy: 1}
	pool := reports.Pool{Name: name, Totals: []reports.Usage{gpus, {Resource: "memory", Total: 3 << 29}}}
	for i := range nodes {
		devices := reports.Devices{Usage: reports.Usage{Resource: gpus.Resource, Total: 3, Free: 3}, Unit: reports.WholeGPU}
		if i == 0 {
			devices.Usage = gpus
			devices.Holders = []reports.Holder{{Workload: holder, Count: 1}}
		}
		pool.Nodes = append(pool.Nodes, reports.Node{Name: fmt.Sprint("gpu-", i), Devices: []reports.Devices{devices}})
	}
	capacity := &reports.Capacity{
		Pools: []reports.Pool{pool},
		Queues: []reports.Queue{{
			Name:    "main",
			Quotas:  []reports.Quota{{Flavor: "h100", Resource: "cpu", Nominal: 2000, Used: 2500, Borrowed: 500}},
			Waiting: []reports.Waiter{{Workload: holder, Pods: 4}},
		}},
		Workloads: []reports.Workload{{
			Ref: holder, Running: 1, Wanted: 5, Places: []reports.Place{{Node: "gpu-0", Pods: 1}},
			Reason: &reports.Reason{Cause: reports.CauseQuota, Text: name},
		}},
	}
	return &reports.Result{Command: "check", Inputs: []reports.Input{{Name: "prod", Capacity: capacity}}}
}

func written(t *testing.T, format reports.Format, result *reports.Result) string {
	t.Helper()
	var text strings.Builder
	NewWithT(t).Expect(format.Write(&text, result)).To(Succeed())
	return text.String()
}

func TestEachFormatHasTheTotals(t *testing.T) {
	wanted := map[reports.Format][]string{
		"text":     {`1 of 5 +gpu-0`, `nvidia.com/gpu +1 +1 +3 +1\n`, `main +0 +4 +h100 +cpu +2.5 +2 +0.5\n`, `1.5Gi`},
		"markdown": {`1 of 5 \| gpu-0`, `nvidia.com/gpu \| 1 \| 1 \| 3 \| 1`, `h100 \| cpu \| 2.5 \| 2 \| 0.5`},
		"json":     {`"wanted": ?5`, `"borrowed": ?500`, `"unhealthy": ?1`},
		"html":     {`title="Notebook team/lab">1</span><span class="cell free"[^>]*></span><span class="cell unhealthy"`, `0.5 borrowed`},
	}
	for format, patterns := range wanted {
		text := written(t, format, withFleet("lab", 1))
		for _, pattern := range patterns {
			NewWithT(t).Expect(text).To(MatchRegexp(pattern), string(format))
		}
	}
}

func TestANameInTheFleetStaysText(t *testing.T) {
	g := NewWithT(t)
	result := withFleet("\"><img src=x>\nforged\x1b[2J", 20)
	g.Expect(written(t, "html", result)).NotTo(ContainSubstring("<img"))
	g.Expect(written(t, "markdown", result)).NotTo(MatchRegexp(`[^\\]<img`))
	g.Expect(written(t, "text", result)).NotTo(MatchRegexp("\nforged|\x1b"))
}

func TestALargePoolIsAMapWhoseIdleNodesShareACard(t *testing.T) {
	g := NewWithT(t)
	page := written(t, "html", withFleet("lab", 600))
	g.Expect(strings.Count(page, `<span class="tile"`)).To(Equal(600))
	g.Expect(page).To(ContainSubstring("and 598 more, all idle"))
	g.Expect(strings.Count(written(t, "html", withFleet("lab", 5000)), `<span class="tile"`)).To(Equal(2))
}
