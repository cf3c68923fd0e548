//go:build !linux

package sandbox

import (
	"errors"
	"syscall"
)

func namespaceAttributes() *syscall.SysProcAttr { return nil }

func raiseLoopback() error { return errors.ErrUnsupported }
