package controlplane

// These are F_OFD_SETLK and F_OFD_GETLK, which golang.org/x/sys does not name for macOS.
const (
	setLock = 90
	getLock = 92
)
