package workspace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	linesInError = 15
	// killTimeout bounds the wait for a killed child whose output a stray descendant holds open.
	killTimeout = 3 * time.Second
)

// A Child is a process that is registered with the workspace's janitor.
type Child struct {
	Name string
	// Log holds the end of its output.
	Log *Log

	pidFile string
	// pid is set if we started the process ourselves. Its file is missing or empty until the child has registered.
	pid    atomic.Int64
	done   chan struct{}
	status error
	killed atomic.Bool
}

func (w *Workspace) newChild(name string) (*Child, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, fmt.Errorf("%s not started: the cluster is stopping", name)
	}
	child := &Child{Name: name, Log: &Log{}, pidFile: w.Path("pids", name), done: make(chan struct{})}
	w.children[child] = true
	return child, nil
}

func (w *Workspace) ended(child *Child, status error) {
	child.status = status
	_ = os.Remove(child.pidFile)
	w.mu.Lock()
	delete(w.children, child)
	w.mu.Unlock()
	close(child.done)
}

// registration is the shell command by which a child tells the janitor its process ID.
func (c *Child) registration() string { return "echo $$ >" + Quote(c.pidFile) + " || exit 1\n" }

// Start runs cmd in a process group of its own, with only the environment in cmd.Env.
// Its output goes to the child's log, and to cmd.Stdout if that is set, with the secrets hidden.
func (w *Workspace) Start(name string, cmd *exec.Cmd, secrets ...string) (*Child, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	child, err := w.newChild(name)
	if err != nil {
		return nil, err
	}
	cmd.Args = append([]string{"sh", "-c", child.registration() + `exec "$@"`, name, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	// A nil environment would mean all of ours.
	cmd.Env = append([]string{}, cmd.Env...)
	cmd.WaitDelay = time.Second
	child.Log.Copy = cmd.Stdout
	output := NewMask(child.Log, secrets)
	cmd.Stdout = output
	cmd.Stderr = output
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		w.ended(child, err)
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	child.pid.Store(int64(cmd.Process.Pid))
	go func() {
		status := cmd.Wait()
		output.Flush()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		w.ended(child, status)
	}()
	return child, nil
}

// A Launcher is a script that another library runs in place of a program, so that the program is our child all the same.
type Launcher struct {
	*Child
	Path string
	// Stderr must become the script's standard error, and be closed once it has started: its end tells of the child's.
	Stderr *os.File
}

// launcherScript takes the registration, the folder, the environment and the program. The inner shell is there because
// env would take a program with "=" in its path for a variable.
const launcherScript = `#!/bin/sh
[ "$1" = --help ] && exit 0
%s
cd %s && exec /usr/bin/env -i %s /bin/sh -c 'exec "$0" "$@"' %s "$@"
`

// Launcher prepares a script that runs program in the workspace's folder, with only the environment in env.
// It answers --help with nothing, which spares envtest a run of the program to look for flags.
func (w *Workspace) Launcher(name, program string, env []string) (*Launcher, error) {
	path := w.Path("launch-" + name)
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	child, err := w.newChild(name)
	if err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	go func() {
		_, _ = io.Copy(child.Log, output)
		_ = output.Close()
		w.ended(child, nil)
	}()
	script := fmt.Sprintf(launcherScript, child.registration(), Quote(w.Dir), Quote(env...), Quote(program))
	// A fork while the script is open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		return nil, errors.Join(err, input.Close())
	}
	return &Launcher{Child: child, Path: path, Stderr: input}, nil
}

// PID returns the process ID, or 0 if the child is not running.
func (c *Child) PID() int {
	select {
	case <-c.done:
		return 0
	default:
	}
	if pid := c.pid.Load(); pid != 0 {
		return int(pid)
	}
	return readPID(c.pidFile)
}

func readPID(file string) int {
	text, _ := os.ReadFile(file)
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return pid
}

// Done is closed when the child has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Kill ends the child's whole process group, and waits for it.
func (c *Child) Kill() {
	c.killed.Store(true)
	pid := c.PID()
	if pid <= 0 {
		return
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	select {
	case <-c.done:
	case <-time.After(killTimeout):
	}
}

// Failure waits for the child to end and says why it did; it is nil after Kill.
func (c *Child) Failure() error {
	<-c.done
	if c.killed.Load() {
		return nil
	}
	if c.status != nil {
		return c.Explain(fmt.Errorf("stopped: %w", c.status))
	}
	return c.Explain(errors.New("stopped"))
}

// stackFrame matches what a Go program prints after the cause of its death, and would push that out of view.
var stackFrame = regexp.MustCompile(`(?m)^.*\n\t.*\.(go|s):\d+.*\n`)

// Explain adds the child's name and the end of its log to an error.
func (c *Child) Explain(err error) error {
	withoutStacks := stackFrame.ReplaceAllString(c.Log.String(), "")
	end := tail(withoutStacks, linesInError)
	if end != "" {
		return fmt.Errorf("%s %w; its log ends:\n%s", c.Name, err, end)
	}
	return fmt.Errorf("%s %w", c.Name, err)
}
