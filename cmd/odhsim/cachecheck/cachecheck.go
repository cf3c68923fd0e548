// Package cachecheck gives a message in place of a panic, on a machine where odhsim can write nowhere.
//
// A package of envtest's makes a folder while it is initialised, in the user's cache folder or else in the temporary one, and
// panics if it can do neither. Go initialises this package first, since its path sorts earlier and it imports no more than that one.
package cachecheck

import (
	"fmt"
	"os"
	"path/filepath"
)

const (
	envtestFolder   = "kubebuilder-envtest"
	exitCouldNotRun = 2
)

func init() {
	if err := check(); err != nil {
		fmt.Fprintln(os.Stderr, "odhsim:", err)
		os.Exit(exitCouldNotRun)
	}
}

func check() error {
	cache, inCache := os.UserCacheDir()
	if inCache == nil {
		inCache = os.MkdirAll(filepath.Join(cache, envtestFolder), 0o750)
	}
	if inCache == nil {
		return nil
	}
	inTemporary := os.MkdirAll(filepath.Join(os.TempDir(), envtestFolder), 0o750)
	if inTemporary == nil {
		return nil
	}
	const nowhere = "neither the home folder (%w) nor the temporary folder (%w) can be written to: set TMPDIR to a folder that can"
	return fmt.Errorf(nowhere, inCache, inTemporary)
}
