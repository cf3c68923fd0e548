package bench

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// measured returns rounds whose latencies rise slightly from ms.
func measured(rounds int, ms float64, writes int) *reports.Measurement {
	m := &reports.Measurement{}
	for i := range rounds {
		m.Rounds = append(m.Rounds, reports.Round{Latencies: []float64{ms + float64(i)/100}, Changes: 1, Writes: writes})
	}
	return m
}

func compared(target, against *reports.Measurement) Comparison {
	return Comparison{LoadResult: reports.LoadResult{Target: target, Against: against}, SameWork: true, SameMachine: true}
}

// uneven returns a slower target, and another side whose stray rounds hide that.
func uneven(rounds int) Comparison {
	against := measured(rounds, 100, 6)
	for i := range rounds/2 - 1 {
		against.Rounds[i].Latencies[0] = 300
	}
	return compared(measured(rounds, 150, 6), against)
}

func TestTheGate(t *testing.T) {
	usual := func(ms float64, writes int) Comparison {
		return compared(measured(DefaultRounds, ms, writes), measured(DefaultRounds, 100, 6))
	}
	otherMachine := func(c *Comparison) { c.SameMachine = false }
	tests := []struct {
		name       string
		comparison Comparison
		edit       func(*Comparison)
		want       reports.Outcome
		says       string
	}{
		{"the same", usual(100, 6), nil, reports.Passed, "median 100.0 ms, 6.0 writes per change; against 100.0 ms and 6.0"},
		{"within the thresholds", usual(124, 9), nil, reports.Passed, "median"},
		{"faster", usual(10, 1), nil, reports.Passed, "median"},
		{"slower", usual(126, 6), nil, reports.Failed, "latency is 1.26 times"},
		{"more writes", usual(100, 10), nil, reports.Failed, "writes per change rose from 6.0 to 10.0"},
		{"one frugal round", usual(100, 12), func(c *Comparison) { c.Target.Rounds[0].Writes = 6 }, reports.Passed, "median"},
		{"one idle write", usual(100, 6), func(c *Comparison) { c.Target.IdleWrites = 1 }, reports.Passed, "median"},
		{"two idle writes", usual(100, 6), func(c *Comparison) { c.Target.IdleWrites = 2 }, reports.Failed, "writes while idle"},
		{"slower on another machine", usual(500, 6), otherMachine, reports.Passed, "median"},
		{"more writes on another machine", usual(500, 12), otherMachine, reports.Failed, "writes per change"},
		{"different work", usual(500, 12), func(c *Comparison) { c.SameWork = false }, reports.Skipped, "the sides do different work"},
		{"no stored load", usual(100, 6), func(c *Comparison) { c.Against = nil }, reports.Skipped, "the baseline has no such load"},
		{"slower within the noise", compared(measured(8, 6, 6), measured(8, 2, 6)), nil, reports.Passed, "median"},
		{"the fewest rounds", compared(measured(MinRounds, 150, 6), measured(MinRounds, 100, 6)), nil, reports.Failed, "latency is 1.50"},
		{"too few rounds", compared(measured(8, 500, 6), measured(MinRounds-1, 100, 6)), nil, reports.Skipped, "latency is gated only"},
		{"more writes in one round", compared(measured(1, 100, 12), measured(1, 100, 6)), nil, reports.Failed, "writes per change"},
		{"uneven rounds", uneven(DefaultRounds), nil, reports.Skipped, tooUneven},
	}
	for _, test := range tests {
		if test.edit != nil {
			test.edit(&test.comparison)
		}
		outcome, message := test.comparison.judge(Regression(DefaultThreshold), true)
		g := NewWithT(t)
		g.Expect(outcome).To(Equal(test.want), test.name)
		g.Expect(message).To(HavePrefix(test.says), test.name)
	}
}

func TestTheGateTellsASlowdownFromJitter(t *testing.T) {
	g := NewWithT(t)
	random := rand.New(rand.NewPCG(1, 2))
	jittery := func(ms float64) *reports.Measurement {
		m := measured(DefaultRounds, ms, 6)
		for _, round := range m.Rounds {
			round.Latencies[0] *= 0.9 + 0.2*random.Float64()
		}
		return m
	}
	gate := Regression(DefaultThreshold)
	for range 100 {
		ms := 20 + 1000*random.Float64()
		g.Expect(gate(compared(jittery(ms), jittery(ms)))).To(BeEmpty())
		g.Expect(gate(compared(jittery(2*ms), jittery(ms)))).To(HaveLen(1))
	}
}

func TestGenerousAllowsMoreForDifferentWork(t *testing.T) {
	tests := []struct {
		times    float64
		sameWork bool
		faults   int
	}{{50, true, 0}, {51, true, 1}, {500, false, 0}, {501, false, 1}}
	for _, test := range tests {
		comparison := compared(measured(1, test.times, 1), measured(1, 1, 1))
		comparison.SameWork = test.sameWork
		NewWithT(t).Expect(Generous(comparison)).To(HaveLen(test.faults), "%+v", test)
	}
}

func TestMoreRoundsAreTakenOnlyWhileTheyCanHelp(t *testing.T) {
	options := Options{Rounds: 8, Gate: Regression(DefaultThreshold)}
	alreadyFailed := uneven(8)
	alreadyFailed.Target.IdleWrites = 9
	tests := map[string]struct {
		comparison Comparison
		want       bool
	}{
		"none yet":          {compared(measured(0, 1, 1), nil), true},
		"within a batch":    {compared(measured(7, 1, 1), nil), true},
		"no other side":     {compared(measured(8, 1, 1), nil), false},
		"a clear verdict":   {compared(measured(8, 1, 1), measured(8, 1, 1)), false},
		"a short baseline":  {compared(measured(8, 1, 1), measured(2, 1, 1)), false},
		"uneven":            {uneven(8), true},
		"uneven to the end": {uneven(8 * maxBatches), false},
		"uneven but failed": {alreadyFailed, false},
	}
	for name, test := range tests {
		NewWithT(t).Expect(options.needsAnotherRound(test.comparison)).To(Equal(test.want), name)
	}
}

func TestTheSidesTakeTurnsAtGoingFirst(t *testing.T) {
	orders := [][]int{turnOrder(0, 2), turnOrder(1, 2), turnOrder(2, 2), turnOrder(1, 1)}
	NewWithT(t).Expect(orders).To(Equal([][]int{{0, 1}, {1, 0}, {0, 1}, {0}}))
}

func TestABaselineCountsOnlyForTheSameLoadSizeAndMachine(t *testing.T) {
	g := NewWithT(t)
	stored := measured(8, 100, 6)
	options := Options{Baseline: &reports.Result{
		Started: time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC),
		Subject: reports.Subject{Name: "old", Kind: string(testbed.Process)},
		Bench:   &reports.Bench{MachineID: "here", Loads: []reports.LoadResult{{Name: "inject", Size: 25, Target: stored}}},
	}}
	target := &testbed.Info{Target: testbed.Target{Kind: testbed.Process}}
	other := options.describeOtherSide(target, "here")
	g.Expect(other.name).To(Equal("old, as stored on 2026-03-04"))
	g.Expect(other.notes()).To(BeEmpty())
	g.Expect(other.comparisonFor(loadNamed(t, "inject"), 1).Against).To(BeIdenticalTo(stored))
	g.Expect(other.comparisonFor(loadNamed(t, "inject"), 2).Against).To(BeNil())
	g.Expect(other.comparisonFor(loadNamed(t, "admission"), 0.5).Against).To(BeNil())

	other = options.describeOtherSide(target, "elsewhere")
	g.Expect(other.notes()).To(HaveExactElements(ContainSubstring("another machine")))
	g.Expect(other.comparisonFor(loadNamed(t, "inject"), 1).SameMachine).To(BeFalse())
}

func TestOnlyLoadsThatDeployDifferBetweenKindsOfTarget(t *testing.T) {
	g := NewWithT(t)
	reference := &simulated.Cluster{Info: &testbed.Info{Target: testbed.Target{Name: "reference", Kind: testbed.Reference}}}
	other := Options{Against: reference}.describeOtherSide(&testbed.Info{Target: testbed.Target{Kind: testbed.Process}}, "")
	g.Expect(other.notes()).To(HaveExactElements(ContainSubstring("different work"), ContainSubstring("inside odhsim")))
	g.Expect(other.comparisonFor(loadNamed(t, "toggle"), 1).SameWork).To(BeFalse())
	g.Expect(other.comparisonFor(loadNamed(t, "inject"), 1).SameWork).To(BeTrue())
}
