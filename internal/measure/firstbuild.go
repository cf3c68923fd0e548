package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// firstBuild compares builds for which the modules have been downloaded, and nothing has been compiled.
func (s speedTest) firstBuild(ctx context.Context) ([]comparison, error) {
	released, err := s.released.timeFirstBuild(ctx)
	if err != nil {
		return nil, err
	}
	today, err := s.today.timeFirstBuild(ctx)
	if err != nil {
		return nil, err
	}
	return []comparison{{
		measure:  "The first build, from an empty cache",
		unit:     "%.1f min",
		released: released.Minutes(),
		today:    today.Minutes(),
		atMost:   1.2,
	}}, nil
}

// timeFirstBuild uses a cache of its own, and leaves the user's alone.
func (p program) timeFirstBuild(ctx context.Context) (elapsed time.Duration, err error) {
	folder := filepath.Join(p.out, "build")
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	cmd := exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(folder, "odhsim"), "./cmd/odhsim")
	cmd.Dir = p.source
	cmd.Env = append(cmd.Environ(), "GOCACHE="+filepath.Join(folder, "cache"))
	began := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("building in %s: %w\n%s", p.source, err, output)
	}
	return time.Since(began), nil
}
