package reports_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

// benchmarked returns a result in which the target takes twice as long as the other side.
func benchmarked() *reports.Result {
	side := func(ms float64) *reports.Measurement {
		round := reports.Round{Latencies: []float64{ms - 1, ms + 1}, Seconds: 0.5, Changes: 2, Reads: 8, Writes: 6, CPUSeconds: 0.03}
		return &reports.Measurement{Rounds: []reports.Round{round}, IdleWrites: 1, PeakBytes: 64 << 20}
	}
	load := reports.LoadResult{Name: "inject", Size: 2, Target: side(200), Against: side(100)}
	bench := &reports.Bench{Machine: "m", Against: "old", Notes: []string{"A note."}, Loads: []reports.LoadResult{load}}
	return &reports.Result{Bench: bench}
}

func TestEachFormatHasTheFiguresOfBothSides(t *testing.T) {
	g := NewWithT(t)
	result := benchmarked()
	words := strings.Join(strings.Fields(render(t, result.WriteText)), " ")
	g.Expect(words).To(ContainSubstring("inject 2 target 200.0 - - 4.0 4.0 3.0 1 30 64 2.00x inject 2 against 100.0"))
	g.Expect(words).To(ContainSubstring("Against: old A note."))
	g.Expect(render(t, result.WriteMarkdown)).To(ContainSubstring("| inject | against | 100.0 | - | 3.0 |"))

	folder := reports.Folder(t.TempDir())
	g.Expect(folder.Store(result, nil)).To(Succeed())
	g.Expect(contentOf(folder, "bench.txt")).To(HaveSuffix("BenchmarkLoads/inject/size=2 1 200000000 ns/op 4.00 reads/op 3.00 writes/op\n"))
	g.Expect(contentOf(folder, "bench-against.txt")).To(ContainSubstring(" 100000000 ns/op"))
}

func TestTheChartPlacesLatenciesOnALogarithmicAxis(t *testing.T) {
	g := NewWithT(t)
	page := render(t, benchmarked().WriteHTML)
	g.Expect(page).To(ContainSubstring(`<text x="523" y="36" dy="16" text-anchor="middle">100 ms</text>`))
	g.Expect(page).To(ContainSubstring(`<text x="730" y="36" dy="16" text-anchor="middle">1 s</text>`))
	g.Expect(page).To(ContainSubstring(`<circle class="against" cx="523" cy="22"`))
	g.Expect(page).To(ContainSubstring(`<circle class="target" cx="585" cy="11"`))
}

func TestHalfOfTheRoundsLieOnEachSideOfTheMedian(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for rounds := 1; rounds < 40; rounds++ {
		m := &reports.Measurement{}
		for range rounds {
			m.Rounds = append(m.Rounds, reports.Round{Latencies: []float64{random.ExpFloat64()}})
		}
		below := 0
		above := 0
		for _, ms := range m.Medians() {
			if ms < m.Median() {
				below++
			} else if ms > m.Median() {
				above++
			}
		}
		NewWithT(t).Expect([]int{below, above}).To(HaveEach(rounds/2), "%d rounds", rounds)
	}
}
