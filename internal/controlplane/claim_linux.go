package controlplane

import "golang.org/x/sys/unix"

// These locks belong to an open file and not to the process, so reading the folder elsewhere does not drop them.
const (
	setLock = unix.F_OFD_SETLK
	getLock = unix.F_OFD_GETLK
)
