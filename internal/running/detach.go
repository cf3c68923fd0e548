package running

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/odhsim/odhsim/internal/workspace"
)

// ErrReported is the failure of a start whose process has already said why.
var ErrReported = errors.New("the cluster did not start")

// Detach starts a command that serves a cluster, in a session of its own. It returns what the command has printed on
// standard output once that leaves its Terminal, and shows its standard error until then. If ctx ends first, so does the command.
func Detach(ctx context.Context, cmd *exec.Cmd, stderr io.Writer) ([]byte, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	announcement, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	messages, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the cluster's own process: %w", err)
	}
	disarm := context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })
	// The announcement is one short line, which waits in its pipe meanwhile.
	if _, err := io.Copy(stderr, messages); err != nil {
		_, _ = io.Copy(io.Discard, messages)
	}
	printed, _ := io.ReadAll(announcement)
	interrupted := !disarm()
	if !interrupted && bytes.HasSuffix(printed, []byte("\n")) {
		return printed, nil
	}
	_ = cmd.Wait()
	switch {
	case interrupted:
		return nil, context.Cause(ctx)
	case cmd.ProcessState.ExitCode() > 0:
		return nil, ErrReported
	case cmd.ProcessState.Success():
		return nil, errors.New("the cluster was stopped before it was ready")
	}
	return nil, fmt.Errorf("the cluster's own process ended before it was ready: %v", cmd.ProcessState)
}

// A Terminal is all that a detached process has been handed by the user's shell.
type Terminal struct{ inherited []int }

// TakeTerminal keeps the files that this process has inherited from the programs that it will start. They stay open until
// Leave, since a manifest may be one of them.
func TakeTerminal() Terminal {
	var terminal Terminal
	// Where the open files cannot be listed, the standard streams are still left.
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		descriptor, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0)
		// Go opens all of its own files with this flag.
		if descriptor > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.CloseOnExec(descriptor)
			terminal.inherited = append(terminal.inherited, descriptor)
		}
	}
	return terminal
}

// Leave closes the inherited files, so that no script waits on a pipe or a lock for as long as the cluster runs. It then
// lets go of the standard streams, which tells Detach that the cluster is ready.
func (t Terminal) Leave() error {
	for _, descriptor := range t.inherited {
		_ = unix.Close(descriptor)
	}
	nowhere, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer nowhere.Close()
	for _, stream := range []int{unix.Stdin, unix.Stdout, unix.Stderr} {
		if err := unix.Dup2(int(nowhere.Fd()), stream); err != nil {
			return fmt.Errorf("leaving the terminal: %w", err)
		}
	}
	return nil
}

const lastWordsPattern = "odhsim-ended-*"

// LeaveLastWords keeps why a detached cluster has failed, since its log goes with it and nobody is watching.
func LeaveLastWords(name string, cause error) {
	// If this fails there is nobody left to tell.
	file, err := os.CreateTemp(workspace.Base(), lastWordsPattern)
	if err != nil {
		return
	}
	defer file.Close()
	fmt.Fprintf(file, "cluster %s has ended by itself: %v", name, cause)
}

// TakeLastWords returns what failed clusters have left, once.
func TakeLastWords() []string {
	var all []string
	for _, path := range workspace.Private(lastWordsPattern) {
		words, err := os.ReadFile(path)
		if err == nil && len(words) > 0 && os.Remove(path) == nil {
			all = append(all, string(words))
		}
	}
	return all
}
