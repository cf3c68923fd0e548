package launch

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
)

// ExplainOwnBinary returns the real cause of a failed start, if that is a binary which this machine cannot run by itself.
// That happens under an emulator that was called by hand: the programs of a cluster are started by the kernel, which must know of it.
func ExplainOwnBinary(binary string, failure error) error {
	if binary == "" {
		return failure
	}
	err := exec.Command(binary, "--version").Run()
	if !errors.Is(err, syscall.ENOEXEC) {
		return failure
	}
	return fmt.Errorf("odhsim starts itself again for each part of a cluster, and this machine cannot start a binary for %s: "+
		"take the archive for its own processor, or register the emulator with binfmt_misc: %w", runtime.GOARCH, err)
}
