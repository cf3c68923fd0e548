package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/measure/faults"
	"github.com/odhsim/odhsim/internal/reports"
)

func TestAWrongCommandLineGetsTheUsage(t *testing.T) {
	for _, args := range [][]string{nil, {"odhsim"}, {"odhsim", "weight"}} {
		NewWithT(t).Expect(run(t.Context(), args, io.Discard)).To(MatchError(HavePrefix("usage:")), "%v", args)
	}
}

func TestNineteenOfTwentyFaultsMustBeCaught(t *testing.T) {
	// Each fault is named after what becomes of it.
	findCheck := func(fault faults.Fault) (string, error) {
		switch fault.Name {
		case "hidden":
			return "", nil
		case "crash":
			return "a check", errors.New("no cluster")
		}
		return "a check", nil
	}
	tests := []struct {
		names  string
		words  []string
		prints string
		passes bool
	}{
		{strings.Repeat("plain ", 19) + "hidden", nil, "MISSED  hidden\n19 of 20 ", true},
		{strings.Repeat("plain ", 18) + "hidden", nil, "18 of 19 ", false},
		{"plain crash", nil, "no cluster\n1 of 2 ", false},
		{"plain hidden crash", []string{"lai", "other"}, "a check\n1 of 1 ", true},
	}
	for _, test := range tests {
		var all []faults.Fault
		for name := range strings.FieldsSeq(test.names) {
			all = append(all, faults.Fault{Name: name})
		}
		var out strings.Builder
		err := request{words: test.words, out: &out}.reportCatches(t.Context(), all, findCheck)
		g := NewWithT(t)
		g.Expect(out.String()).To(ContainSubstring(test.prints))
		g.Expect(err == nil).To(Equal(test.passes), test.names)
	}
}

func TestAnInterruptedSearchGivesNoFigure(t *testing.T) {
	g := NewWithT(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var out strings.Builder
	err := request{out: &out}.reportCatches(ctx, faults.All, func(faults.Fault) (string, error) {
		interrupt()
		return "a check", nil
	})
	g.Expect(err).To(MatchError(context.Canceled))
	g.Expect(out.String()).To(BeEmpty())
}

func TestTheGateMustBeRightInEveryRun(t *testing.T) {
	g := NewWithT(t)
	report := func(withoutFault, withFault int, err error) error {
		return request{out: io.Discard}.reportAlarms(func(fault faults.Fault) (int, error) {
			if fault.Name == "no fault" {
				return withoutFault, err
			}
			return withFault, err
		})
	}
	g.Expect(report(0, gateRuns, nil)).To(Succeed())
	g.Expect(report(1, gateRuns, nil)).To(MatchError("no fault: there should be 0"))
	g.Expect(report(0, gateRuns-1, nil)).To(MatchError(ContainSubstring(faults.DoubledWrites.Name + ": there should be 10")))
	g.Expect(report(0, gateRuns, errors.New("no cluster"))).To(MatchError("no fault: no cluster"))
}

func TestStartsAreComparedByTheirMedians(t *testing.T) {
	NewWithT(t).Expect(describeStarts([]float64{3, 90, 1}, []float64{2, 0.1, 7})).To(HavePrefix("3.00 s, stock envtest 2.00 s: 1.50x"))
}

// fakeOdhsim returns a program that accepts the assets command, and runs a script for any other, with its output folder in $out.
func fakeOdhsim(t *testing.T, script string) string {
	path := filepath.Join(t.TempDir(), "odhsim")
	text := "#!/bin/sh\n[ $1 = assets ] && exit\nfor out; do :; done\n" + script
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o700)).To(Succeed())
	return path
}

// copyResult returns a script that gives a result with three cases, and one round that took some seconds.
func copyResult(t *testing.T, seconds float64) string {
	measured := &reports.Measurement{Rounds: []reports.Round{{Latencies: []float64{1400, 1600}, Seconds: seconds}}}
	result := &reports.Result{
		Version: reports.FormatVersion,
		Seconds: 42,
		Cases:   make([]reports.Case, 3),
		Bench:   &reports.Bench{Loads: []reports.LoadResult{{Target: measured}}},
	}
	dir := t.TempDir()
	NewWithT(t).Expect(reports.Save(dir, reports.File{Name: reports.ResultFile, Write: result.WriteJSON})).To(Succeed())
	return fmt.Sprintf(`cp %q "$out"`, filepath.Join(dir, reports.ResultFile))
}

func TestSpeedTakesItsFiguresFromTheResultsAndLeavesNoFolder(t *testing.T) {
	g := NewWithT(t)
	binary := fakeOdhsim(t, fmt.Sprintf(`case "$*" in *--scale=10*) %s;; *) %s;; esac`, copyResult(t, 16), copyResult(t, 2)))
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	var out strings.Builder
	g.Expect(run(t.Context(), []string{binary, "speed", "suite", "install", "tenfold"}, &out)).To(Succeed())
	g.Expect(strings.Split(strings.TrimSpace(out.String()), "\n")).To(HaveExactElements(
		HavePrefix("suite    3 cases in 42 s"),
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
		g.Expect(out.String()).To(BeEmpty())
	}
}

func TestThePodsFillTheFleetsGPUsExactly(t *testing.T) {
	deployment := gpuDeployment()
	perPod := deployment.Spec.Template.Spec.Containers[0].Resources.Limits[gpu]
	perNode := gpuNode(0).Status.Allocatable[gpu]
	NewWithT(t).Expect(perPod.Value() * int64(*deployment.Spec.Replicas)).To(Equal(perNode.Value() * nodes))
}
