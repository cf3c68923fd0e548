package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// releasedVariable names a checkout of the first release, with its binary in bin. The Makefile makes one.
const releasedVariable = "ODHSIM_RELEASED"

// A speedTest times today's odhsim, mostly beside the first release.
type speedTest struct {
	today, released program
	// stockAssets holds the control plane's binaries. They are the first release's, which has changed nothing in them.
	stockAssets string
	// dir is a temporary folder.
	dir string
}

func measureSpeed(ctx context.Context, r request) (err error) {
	dir, err := os.MkdirTemp("", "odhsim-speed")
	if err != nil {
		return fmt.Errorf("making a folder to work in: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	s, err := newSpeedTest(ctx, r.binary, dir)
	if err != nil {
		return err
	}
	err = s.printComparisons(ctx, r)
	if err != nil {
		return err
	}
	return s.printOwnFigures(ctx, r)
}

func newSpeedTest(ctx context.Context, binary, dir string) (speedTest, error) {
	released := os.Getenv(releasedVariable)
	if released == "" {
		return speedTest{}, fmt.Errorf("%s must name a checkout of the first release: use make speed", releasedVariable)
	}
	s := speedTest{
		today:       program{source: ".", binary: binary, out: filepath.Join(dir, "today")},
		released:    program{source: released, binary: filepath.Join(released, "bin", "odhsim"), out: filepath.Join(dir, "released")},
		stockAssets: filepath.Join(dir, "assets"),
		dir:         dir,
	}
	err := errors.Join(os.Mkdir(s.today.out, 0o700), os.Mkdir(s.released.out, 0o700))
	if err != nil {
		return s, err
	}
	err = exec.CommandContext(ctx, s.released.binary, "assets", s.stockAssets).Run()
	if err != nil {
		return s, fmt.Errorf("writing the control plane's binaries: %w", err)
	}
	return s, nil
}

// printComparisons prints each row as soon as it has been measured, since some take most of an hour.
func (s speedTest) printComparisons(ctx context.Context, r request) error {
	rows := []struct {
		name    string
		measure func(context.Context) ([]comparison, error)
	}{
		{"start", s.start},
		{"suite", s.suite},
		{"fifth", s.fifth},
		{"certify", s.certify},
		{"fleet", s.fleet},
		{"mutations", s.mutations},
		{"build", s.firstBuild},
	}
	heading := tableHeading
	for _, row := range rows {
		if !r.wants(row.name) {
			continue
		}
		fmt.Fprint(r.out, heading)
		heading = ""
		compared, err := row.measure(ctx)
		if errors.Is(err, errNoOperator) {
			fmt.Fprintf(r.out, "| %s | %v | | | | | not measured |\n", row.name, err)
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		for _, line := range compared {
			fmt.Fprintf(r.out, "| %s | %s |\n", row.name, line)
		}
	}
	return nil
}

// printOwnFigures prints the rows that compare today's odhsim with nothing but itself.
func (s speedTest) printOwnFigures(ctx context.Context, r request) error {
	rows := []struct {
		name    string
		measure func(context.Context) (string, error)
	}{
		{"install", s.install},
		{"tenfold", s.tenfold},
		{"overlays", s.overlays},
		{"upgrade", s.rehearsals},
	}
	for _, row := range rows {
		if !r.wants(row.name) {
			continue
		}
		figures, err := row.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		fmt.Fprintf(r.out, "%-8s %s\n", row.name, figures)
	}
	return nil
}
