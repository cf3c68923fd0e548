package workspace

import (
	"fmt"
	"syscall"
)

// fewestOpenFiles is what etcd needs. It keeps 150 for itself, and the API server opens a connection to it for each kind, about 150
// at the start. With fewer, etcd accepts no more connections, and requests fail with a time-out that says nothing of the cause.
const fewestOpenFiles = 512

func checkOpenFileLimit() error {
	// Go has already raised the soft limit as far as it can, and so will each child.
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("reading the limit on open files: %w", err)
	}
	if limit.Cur < fewestOpenFiles {
		const tooFew = "too few file descriptors: the limit on open files is %d, and a cluster needs %d; raise it with ulimit -n"
		return fmt.Errorf(tooFew, limit.Cur, fewestOpenFiles)
	}
	return nil
}
