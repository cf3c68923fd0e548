//go:build !linux

package sandbox

import (
	"errors"
	"syscall"
)

func namespaceAttributes() *syscall.SysProcAttr { return nil }

func raiseLoopback() error { return errors.ErrUnsupported }

func podAttributes() *syscall.SysProcAttr { return nil }

func servePod([]string) error { return errors.ErrUnsupported }

func becomeContainer() error { return errors.ErrUnsupported }
