package conformance_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/fuzz"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/sim"
)

func clusterFor(b *testing.B) *simulated.Cluster {
	cluster, err := sim.Start(b.Context(), options.Cluster)
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	b.Cleanup(func() { _ = cluster.Stop() })
	return testbed.Unwrap(cluster).(*simulated.Cluster)
}

// BenchmarkLoads reports each load's latency as ns/op. Give it a count, as in -benchtime 8x.
func BenchmarkLoads(b *testing.B) {
	cluster := clusterFor(b)
	for _, load := range bench.Loads {
		b.Run(load.Name, func(b *testing.B) {
			g := NewWithT(b)
			rig, err := bench.Prepare(b.Context(), cluster, load, load.Size)
			g.Expect(err).NotTo(HaveOccurred())
			for b.Loop() {
				g.Expect(rig.Round(b.Context())).Error().NotTo(HaveOccurred())
			}
			b.ReportMetric(rig.Median()*1e6, "ns/op")
			b.ReportMetric(rig.Writes(), "writes/op")
			g.Expect(rig.Close(b.Context())).To(Succeed())
		})
	}
}

func BenchmarkTiers(b *testing.B) {
	for b.Loop() {
		campaign, _, err := fuzz.Run(b.Context(), clusterFor(b), fuzz.Options{Seed: 1, Rounds: 7})
		NewWithT(b).Expect(err).NotTo(HaveOccurred())
		rates := campaign.Rates()
		b.ReportMetric(rates[0].Rate(), "in-process/s")
		b.ReportMetric(rates[1].Rate(), "dry-runs/s")
		b.ReportMetric(rates[2].Rate(), "stored-writes/s")
		b.ReportMetric(rates[3].Rate()*3600, "reconciled/h")
	}
}

func TestTheGate(t *testing.T) {
	side := func(ms float64, writes int) *reports.Measurement {
		m := &reports.Measurement{}
		for i := range bench.DefaultRounds {
			m.Rounds = append(m.Rounds, reports.Round{Latencies: []float64{ms + float64(i)}, Changes: 1, Writes: writes})
		}
		return m
	}
	for name, row := range map[string]struct {
		target      *reports.Measurement
		sameMachine bool
		faults      int
	}{
		"the same": {side(100, 6), true, 0}, "within the threshold": {side(115, 7), true, 0}, "faster": {side(10, 1), true, 0},
		"slower": {side(150, 6), true, 1}, "more writes": {side(100, 12), true, 1},
		"slower on another machine": {side(500, 6), false, 0}, "more writes on another machine": {side(500, 12), false, 1},
	} {
		comparison := bench.Comparison{LoadResult: reports.LoadResult{Target: row.target, Against: side(100, 6)}, SameWork: true, SameMachine: row.sameMachine}
		faults, _ := bench.Regression(bench.DefaultThreshold)(comparison)
		NewWithT(t).Expect(faults).To(HaveLen(row.faults), name)
	}

	uneven := side(100, 6)
	uneven.Rounds[0].Latencies[0], uneven.Rounds[1].Latencies[0] = 300, 300
	comparison := bench.Comparison{LoadResult: reports.LoadResult{Target: side(150, 6), Against: uneven}, SameWork: true, SameMachine: true}
	faults, undecided := bench.Regression(bench.DefaultThreshold)(comparison)
	NewWithT(t).Expect(faults).To(BeEmpty())
	NewWithT(t).Expect(undecided).To(ContainSubstring("vary too much"))
}
