package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

func TestARowIsJudgedByItsRatio(t *testing.T) {
	for want, c := range map[string]comparison{
		"a | 10 | 7 | 0.70 | at most 0.7 | met":                    {released: 10, today: 7, atMost: 0.7},
		"a | 10 | 8 | 0.80 | at most 0.7 | missed":                 {released: 10, today: 8, atMost: 0.7},
		"a | 10 | 15 | 1.50 | at least 2 | missed":                 {released: 10, today: 15, atLeast: 2},
		"a | 10 | 20 | 2.00 | at least 2 | met":                    {released: 10, today: 20, atLeast: 2},
		"a, which takes 4 | 10 | 5 | 1.25 | at most 0.75 | missed": {stock: 4, released: 10, today: 5, atMost: 0.75},
	} {
		c.measure = "a"
		c.unit = "%.0f"
		NewWithT(t).Expect(c.String()).To(Equal(want))
	}
}

func TestOneSlowTurnDoesNotMoveTheMedian(t *testing.T) {
	NewWithT(t).Expect(median([]float64{3, 90, 1})).To(Equal(3.0))
}

func TestAScenarioThatTodaysSuiteLacksStopsTheComparison(t *testing.T) {
	g := NewWithT(t)
	scenarios, err := suite.Load()
	g.Expect(err).NotTo(HaveOccurred())
	first := scenarios[0]
	moved := reports.Case{File: "elsewhere.feature", Suite: first.Feature, Name: first.Name}
	noScenario := reports.Case{Name: "the CRDs"}
	g.Expect(placesToday([]reports.Case{moved, noScenario})).To(ConsistOf(fmt.Sprint(first.File, ":", first.Line)))
	gone := reports.Case{File: "a.feature", Suite: first.Feature, Name: "gone"}
	g.Expect(placesToday([]reports.Case{moved, gone})).Error().To(MatchError(ContainSubstring("lacks the scenario")))
}

// fakeOdhsim returns a program that accepts the assets command, and runs a script for any other, with its output folder in $out.
// It stands for the first release too.
func fakeOdhsim(t *testing.T, script string) string {
	checkout := t.TempDir()
	t.Setenv(releasedVariable, checkout)
	path := filepath.Join(checkout, "bin", "odhsim")
	text := "#!/bin/sh\n[ $1 = assets ] && exit\nfor out; do :; done\n" + script
	NewWithT(t).Expect(os.Mkdir(filepath.Dir(path), 0o700)).To(Succeed())
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o700)).To(Succeed())
	return path
}

// copyResult returns a script that gives a result with one round that took some seconds.
func copyResult(t *testing.T, seconds float64) string {
	measured := &reports.Measurement{Rounds: []reports.Round{{Latencies: []float64{1400, 1600}, Seconds: seconds}}}
	result := &reports.Result{Version: reports.FormatVersion, Bench: &reports.Bench{Loads: []reports.LoadResult{{Target: measured}}}}
	dir := t.TempDir()
	NewWithT(t).Expect(reports.Save(dir, reports.File{Name: reports.ResultFile, Write: result.WriteJSON})).To(Succeed())
	return fmt.Sprintf(`cp %q "$out"`, filepath.Join(dir, reports.ResultFile))
}

func TestSpeedTakesItsFiguresFromTheResultsAndLeavesNoFolder(t *testing.T) {
	g := NewWithT(t)
	binary := fakeOdhsim(t, fmt.Sprintf(`case "$*" in *--scale=10*) %s;; *) %s;; esac`, copyResult(t, 16), copyResult(t, 2)))
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("ODH_BINARY", "")
	var out strings.Builder
	g.Expect(run(t.Context(), []string{binary, "speed", "fifth", "install", "tenfold"}, &out)).To(Succeed())
	g.Expect(out.String()).To(HavePrefix(tableHeading))
	g.Expect(strings.Split(strings.TrimSpace(strings.TrimPrefix(out.String(), tableHeading)), "\n")).To(HaveExactElements(
		MatchRegexp(`^\| fifth \| ODH_BINARY.* \| not measured \|$`),
		HavePrefix("install  13 components Ready in 1.50 s"),
		MatchRegexp("ca-bundle: 8.0x the time.*inject: 8.0x the time.*preflight: 8.0x the time"),
	))
	g.Expect(os.ReadDir(temporary)).To(BeEmpty())
}

func TestACommandThatFailsGivesNoFigure(t *testing.T) {
	for script, want := range map[string]string{
		copyResult(t, 1) + "; exit 1": "suite: running odhsim run: exit status 1",
		"true":                        "suite: reading the result of odhsim run",
	} {
		g := NewWithT(t)
		var out strings.Builder
		err := run(t.Context(), []string{fakeOdhsim(t, script), "speed", "suite"}, &out)
		g.Expect(err).To(MatchError(HavePrefix(want)))
		g.Expect(out.String()).To(Equal(tableHeading))
	}
}

func TestThePodsFillTheFleetsGPUsExactly(t *testing.T) {
	deployment := gpuDeployment()
	perPod := deployment.Spec.Template.Spec.Containers[0].Resources.Limits[gpu]
	NewWithT(t).Expect(perPod.Value() * int64(*deployment.Spec.Replicas)).To(BeEquivalentTo(gpusPerNode * nodes))
}
