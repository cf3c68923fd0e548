package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/measure/faults"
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
