package controlplane

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/client-go/rest"
)

// Two runs that claim a path at the same instant each see the other, so both step back and try again.
const (
	claimAttempts = 4
	claimBackoff  = 20 * time.Millisecond
)

// A Claim keeps other runs away from the path of a kubeconfig, from before the file is written until it is released.
//
// The file cannot carry the lock, since its appearing says that the cluster is ready, and a lock file would outlast kill -9.
// So the lock is on one byte of the folder, chosen by the file's name. The kernel drops it however the run ends.
type Claim struct {
	path   string
	folder *os.File
	// written is what Write last wrote.
	written *rest.Config
}

// ClaimKubeconfig reserves a path. It refuses one that another run has, or that holds something that odhsim did not write.
func ClaimKubeconfig(path string) (*Claim, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("making the kubeconfig's folder: %w", err)
	}
	// Finding this out now saves a whole start.
	if err := unix.Access(filepath.Dir(path), unix.W_OK); err != nil {
		return nil, fmt.Errorf("the folder of the kubeconfig %s cannot be written to: %w", path, err)
	}
	folder, err := lockName(path)
	if err != nil {
		return nil, err
	}
	if err := removeStale(path); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return &Claim{path: path, folder: folder}, nil
}

// removeStale removes the file of a killed run, which would tell those who wait for it that this cluster is ready.
func removeStale(path string) error {
	if err := checkKubeconfigPath(path); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("removing an earlier run's kubeconfig: %w", err)
	}
	return nil
}

// lockName returns the path's open folder, which holds the lock until it is closed.
func lockName(path string) (*os.File, error) {
	for range claimAttempts {
		folder, err := os.Open(filepath.Dir(path))
		if err != nil {
			return nil, fmt.Errorf("reserving %s: %w", path, err)
		}
		alone, err := lockByte(folder, filepath.Base(path))
		if alone {
			return folder, nil
		}
		_ = folder.Close()
		if err != nil {
			return nil, fmt.Errorf("reserving %s: %w", path, err)
		}
		time.Sleep(rand.N(claimBackoff))
	}
	return nil, fmt.Errorf("%s is in use by another odhsim that is still running: stop that, or choose another path", path)
}

// lockByte locks a name's byte, and reports whether nobody else has. A folder can only take shared locks, so that is a
// separate question: would an exclusive lock be refused?
func lockByte(folder *os.File, name string) (alone bool, err error) {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	lock := unix.Flock_t{Type: unix.F_RDLCK, Start: int64(hash.Sum64() >> 2), Len: 1}
	if err := unix.FcntlFlock(folder.Fd(), setLock, &lock); err != nil {
		return false, err
	}
	lock.Type = unix.F_WRLCK
	if err := unix.FcntlFlock(folder.Fd(), getLock, &lock); err != nil {
		return false, err
	}
	return lock.Type == unix.F_UNLCK, nil
}

// Path is the path that was claimed.
func (c *Claim) Path() string { return c.path }

// Write writes the kubeconfig.
func (c *Claim) Write(config *rest.Config) error {
	c.written = config
	return WriteKubeconfig(c.path, config)
}

// Withdraw removes the kubeconfig, if it still leads to the cluster that was written and to nothing else.
func (c *Claim) Withdraw() {
	if c.written != nil && leadsOnlyTo(c.path, c.written) {
		_ = os.Remove(c.path)
	}
}

// Release lets other runs have the path.
func (c *Claim) Release() error { return c.folder.Close() }
