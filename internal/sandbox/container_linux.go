package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// becomeContainer is the first process of a container. It reads a Container from its input, and turns into the program.
func becomeContainer() error {
	// Rights belong to a thread, and the program gets those of the one that starts it.
	runtime.LockOSThread()
	unix.CloseOnExec(failureFile)
	err := enterAndRun()
	if err != nil {
		_, _ = os.NewFile(failureFile, "failure").WriteString(err.Error())
	}
	return err
}

func enterAndRun() error {
	var container Container
	if err := json.NewDecoder(os.Stdin).Decode(&container); err != nil {
		return err
	}
	enter := enterOwnFiles
	if container.Beside != 0 {
		enter = enterNeighboursFiles
	}
	if err := enter(container); err != nil {
		return err
	}
	if err := os.Chdir(container.Dir); err != nil {
		return err
	}
	if err := dropRights(); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	// A trial has nothing to run.
	if len(container.Args) == 0 {
		return nil
	}
	return run(container)
}

func enterNeighboursFiles(Container) error {
	defer unix.Close(besideFile)
	if err := unix.Fchdir(besideFile); err != nil {
		return err
	}
	return unix.Chroot(".")
}

// dropRights leaves no capability, and no way to gain one, even to a container whose user is root.
func dropRights() error {
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) {
			// The kernel knows no more of them.
			break
		}
		if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// This too belongs to a thread. With it, a program that leaves its process group still ends with the pod's helper.
	return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
}

func run(container Container) error {
	for _, entry := range container.Env {
		if search, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			_ = os.Setenv("PATH", search)
		}
	}
	program, err := exec.LookPath(container.Args[0])
	if err != nil {
		return err
	}
	err = unix.Exec(program, container.Args, container.Env)
	return fmt.Errorf("exec %s: %w", program, err)
}
