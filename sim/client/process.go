package client

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// A program runs under a shell, which outlives a killed caller and then removes the program's folder. Its standard
// input is a pipe from the caller, which the kernel closes however the caller ends.
const (
	// odhsim up watches the pipe itself.
	serveScript = `trap : HUP INT TERM PIPE
folder=$1
shift
"$@"
status=$?
rm -rf "$folder"
exit $status`

	// go install does not, so a subshell watches it and signals the whole process group. The second rm is for a
	// compiler that wrote one more file as it ended.
	installScript = `trap : HUP INT TERM PIPE
folder=$1
shift
exec 3<&0
{ read -r _ <&3; kill -TERM 0; } >/dev/null 2>&1 &
"$@"
status=$?
kill -KILL $! 2>/dev/null
rm -rf "$folder" || { sleep 1; rm -rf "$folder"; }
exit $status`
)

const (
	// outputGrace bounds the wait for output from children that a program has left running.
	outputGrace = 5 * time.Second
	// keptOutput is how many bytes from the end of the output go into an error.
	keptOutput = 8 << 10
)

// stopGrace is how long a program has to end before it is killed. Tests shorten it.
var stopGrace = time.Minute

// A process is a program that cannot outlive its caller.
type process struct {
	group int
	input io.Closer
	// ended is closed once the process and its folder are gone. Only then may output and failure be read.
	ended   chan struct{}
	output  tail
	failure error
}

// privateFolder makes a temporary folder, and returns a path that stays valid if the caller changes directory.
func privateFolder() (string, error) {
	base, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", fmt.Errorf("finding the temporary folder: %w", err)
	}
	folder, err := os.MkdirTemp(base, "odhsim-client-")
	if err != nil {
		return "", fmt.Errorf("making a temporary folder: %w", err)
	}
	return folder, nil
}

// supervised returns a command that runs a program under one of the scripts above.
func supervised(script, folder, program string, args ...string) *exec.Cmd {
	words := append([]string{"-c", script, "odhsim-client", folder, program}, args...)
	cmd := exec.Command("/bin/sh", words...)
	// In a session of its own, the shell survives a kill of the caller's whole process group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = outputGrace
	return cmd
}

// startProcess starts a supervised command, and takes over its folder. log may be nil.
func startProcess(cmd *exec.Cmd, folder string, log io.Writer) (*process, error) {
	p := &process{ended: make(chan struct{}), output: tail{log: log}}
	cmd.Stdout = &p.output
	cmd.Stderr = &p.output
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = os.RemoveAll(folder)
		return nil, err
	}
	p.input = input
	p.group = cmd.Process.Pid
	go func() {
		p.failure = cmd.Wait()
		// The shell has done this, unless it was killed.
		_ = os.RemoveAll(folder)
		close(p.ended)
	}()
	return p, nil
}

// stop ends the process, and returns its failure if it had one.
func (p *process) stop() error {
	_ = p.input.Close()
	select {
	case <-p.ended:
	case <-time.After(stopGrace):
		_ = syscall.Kill(-p.group, syscall.SIGKILL)
		<-p.ended
	}
	return p.failure
}

// withOutput adds the last output of a process that has ended to an error.
func (p *process) withOutput(err error) error {
	output := bytes.TrimSpace(p.output.last)
	if len(output) == 0 {
		return err
	}
	return fmt.Errorf("%w\n%s", err, output)
}

// A tail keeps the end of what is written to it, and copies all of it to a log.
type tail struct {
	log  io.Writer
	last []byte
}

func (t *tail) Write(data []byte) (int, error) {
	if t.log != nil {
		// A broken log must not cut off the output, which errors need.
		_, _ = t.log.Write(data)
	}
	t.last = append(t.last, data...)
	if len(t.last) > keptOutput {
		t.last = t.last[len(t.last)-keptOutput:]
	}
	return len(data), nil
}
