package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const binaryVariable = "ODHSIM_BINARY"

// findBinary returns the path of the odhsim to run. One that the user has named must exist.
func findBinary(ctx context.Context, named string) (string, error) {
	setting := "Options.Binary"
	if named == "" {
		setting = binaryVariable
		named = os.Getenv(binaryVariable)
	}
	if named != "" {
		binary, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("finding the odhsim that %s names: %w", setting, err)
		}
		return binary, nil
	}
	binary, err := exec.LookPath("odhsim")
	if err == nil {
		return binary, nil
	}
	from, err := ownSource(ctx)
	if err == nil {
		binary, err = install(ctx, from)
	}
	if err != nil {
		return "", fmt.Errorf("installing odhsim, since neither %s nor PATH has one: %w", binaryVariable, err)
	}
	return binary, nil
}

// install returns the binary in the user's cache folder, which it builds if need be. sim.Start uses the same files.
func install(ctx context.Context, from source) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "odhsim", "bin", from.cacheKey())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	held, err := lock(ctx, filepath.Join(dir, "lock"))
	if err != nil {
		return "", fmt.Errorf("waiting for another installation: %w", err)
	}
	defer held.Close()

	binary := filepath.Join(dir, "odhsim")
	works := exec.CommandContext(ctx, binary, "version").Run() == nil
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	// A published version never changes. A source folder can, so go install must look at it each time.
	if works && from.version != "" {
		return binary, nil
	}
	if !works {
		// go install looks only at the start of the file, and would keep one that has been cut short.
		_ = os.Remove(binary)
	}
	return binary, goInstall(ctx, from, dir)
}

// lock takes a lock that ends when the file is closed or this process dies.
func lock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(err, file.Close())
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), file.Close())
		case <-time.After(pollInterval):
		}
	}
}

func goInstall(ctx context.Context, from source, dir string) error {
	pkg := "./cmd/odhsim"
	if from.version != "" {
		pkg = rootModule + "/cmd/odhsim@" + from.version
	}
	scratch, err := privateFolder()
	if err != nil {
		return err
	}
	cmd := supervised(installScript, scratch, "go", "install", pkg)
	cmd.Dir = from.folder
	// The caller's flags, such as -mod=vendor, are for its own module. An empty GOFLAGS would let in those of go env -w.
	cmd.Env = append(cmd.Environ(), "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOBIN="+dir, "GOTMPDIR="+scratch, "TMPDIR="+scratch)
	build, err := startProcess(cmd, scratch, nil)
	if err != nil {
		return fmt.Errorf("starting go install %s: %w", pkg, err)
	}
	select {
	case <-build.ended:
		err = build.failure
	case <-ctx.Done():
		_ = build.stop()
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("go install %s: %w", pkg, build.withOutput(err))
	}
	return nil
}
