package conformance_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/bench"
	"github.com/odhsim/odhsim/internal/fuzz"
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
			runner, err := bench.Prepare(b.Context(), cluster, load, load.Size)
			g.Expect(err).NotTo(HaveOccurred())
			for b.Loop() {
				g.Expect(runner.Round(b.Context())).Error().NotTo(HaveOccurred())
			}
			b.ReportMetric(runner.Median()*1e6, "ns/op")
			b.ReportMetric(runner.Writes(), "writes/op")
			g.Expect(runner.Close(b.Context())).To(Succeed())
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
