// Package workspace gives a run a private folder and child processes that cannot outlive it, even after kill -9.
package workspace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	folderPattern = "odhsim-run-*"
	ownerLock     = "owner.lock"
	// A Unix socket's whole path must fit in 104 bytes.
	longestTempDir = 50
)

// The janitor waits for its input to close, which the kernel does however the owner ends. Renaming the folder of
// process IDs first stops a child that is only just starting: it fails to register, and exits.
const janitorScript = `trap '' HUP INT TERM
read -r _
mv "$1/pids" "$1/ended"
for file in "$1"/ended/*; do read -r pid <"$file" && kill -9 "-$pid"; done
rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }`

// Base returns the folder in which workspaces are made.
func Base() string {
	base, err := filepath.Abs(os.TempDir())
	if err != nil || len(base) > longestTempDir {
		return "/tmp"
	}
	return base
}

// A Workspace is a folder that only this user can enter, and the processes that run in it.
type Workspace struct {
	Dir string

	lock     *flock.Flock
	janitor  *exec.Cmd
	lifeline io.Closer

	mu       sync.Mutex
	closed   bool
	children map[*Child]bool
}

// New makes a workspace, and removes any that an earlier run lost together with its janitor.
func New() (*Workspace, error) {
	if err := checkOpenFileLimit(); err != nil {
		return nil, err
	}
	Sweep()
	dir, err := os.MkdirTemp(Base(), folderPattern)
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder (set TMPDIR to a folder that you can write to): %w", err)
	}
	w := &Workspace{Dir: dir, children: map[*Child]bool{}}
	if err := w.guard(); err != nil {
		return nil, errors.Join(fmt.Errorf("preparing %s: %w", dir, err), os.RemoveAll(dir))
	}
	return w, nil
}

// guard locks the folder, and starts the janitor that removes it when this process ends.
func (w *Workspace) guard() error {
	// The lock gets its name only once held, so that a sweep never takes a new workspace for a lost one.
	w.lock = flock.New(w.Path("new.lock"))
	if err := w.lock.Lock(); err != nil {
		return err
	}
	if err := os.Rename(w.lock.Path(), w.Path(ownerLock)); err != nil {
		return err
	}
	if err := os.Mkdir(w.Path("pids"), 0o700); err != nil {
		return err
	}
	w.janitor = exec.Command("/bin/sh", "-c", janitorScript, "odhsim-janitor", w.Dir)
	w.janitor.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	w.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := w.janitor.StdinPipe()
	if err != nil {
		return err
	}
	w.lifeline = lifeline
	return w.janitor.Start()
}

// Path joins names to the workspace's folder.
func (w *Workspace) Path(names ...string) string {
	return filepath.Join(append([]string{w.Dir}, names...)...)
}

// Close kills the children and removes the folder. They hold nothing worth a graceful stop.
func (w *Workspace) Close() error {
	w.mu.Lock()
	children := w.children
	alreadyClosed := w.closed
	w.children = map[*Child]bool{}
	w.closed = true
	w.mu.Unlock()
	if alreadyClosed {
		return nil
	}
	var stopping sync.WaitGroup
	for child := range children {
		stopping.Go(child.Kill)
	}
	stopping.Wait()
	_ = w.lifeline.Close()
	_ = w.janitor.Wait()
	return errors.Join(os.RemoveAll(w.Dir), w.lock.Close())
}
