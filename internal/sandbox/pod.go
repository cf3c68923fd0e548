package sandbox

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/odhsim/odhsim/internal/workspace"
)

// Each connection to a pod's helper starts with a port. This one asks for a container instead.
const containerPort = 0

// A Pod is a network namespace, with a helper of ours in it that starts containers and passes connections on to them.
type Pod struct {
	socket string
	helper *workspace.Child
}

// A Container says what to run, and what it sees.
type Container struct {
	// Image is the folder with the image's files. What the container writes over them stays in memory, and goes with it.
	Image string
	// Stage is an empty folder to assemble its files in.
	Stage    string
	ReadOnly bool
	Mounts   []Mount

	Args, Env   []string
	Dir         string
	User, Group int
	// Beside is the PID of a running container, whose files the program sees in place of those above.
	Beside int
}

// A Mount shows a file or folder of this machine at a path in the container.
type Mount struct {
	Source, Path string
	ReadOnly     bool
}

// An event is what the helper tells of a container: first its PID or why it has none, then output, and last its exit code.
type event struct {
	PID      int    `json:",omitempty"`
	Failure  string `json:",omitempty"`
	Output   []byte `json:",omitempty"`
	ExitCode *int   `json:",omitempty"`
}

// StartPod starts a helper, as a child of the workspace. The name must be unique.
func (s *Sandbox) StartPod(space *workspace.Workspace, name, hostname string, address netip.Addr) (*Pod, error) {
	pod := &Pod{socket: s.inwardSocket(name)}
	// The socket is opened here, so that connections can wait for the helper.
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: pod.socket})
	if err != nil {
		return nil, fmt.Errorf("opening the socket into the pod: %w", err)
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	inherited, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer inherited.Close()
	cmd := exec.Command(s.binary, Command, podRole, s.dir, strings.Join(s.ports, ","), hostname, address.String())
	cmd.ExtraFiles = []*os.File{inherited}
	cmd.SysProcAttr = podAttributes()
	pod.helper, err = space.Start(name, cmd)
	if err != nil {
		return nil, errors.Join(err, os.Remove(pod.socket))
	}
	return pod, nil
}

// Stop kills the pod's containers, and ends its namespace.
func (p *Pod) Stop() {
	p.helper.Kill()
	_ = os.Remove(p.socket)
}

func (p *Pod) connect(ctx context.Context, port int) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", p.socket)
	if err != nil {
		return nil, err
	}
	if err := binary.Write(conn, binary.BigEndian, uint16(port)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// Dial connects to a port at the pod's address.
func (p *Pod) Dial(ctx context.Context, port int) (net.Conn, error) {
	refused := fmt.Errorf("port %d: %w", port, syscall.ECONNREFUSED)
	if port == containerPort {
		return nil, refused
	}
	conn, err := p.connect(ctx, port)
	if err != nil {
		return nil, err
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()
	// The helper sends one byte once it has connected.
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		_ = conn.Close()
		return nil, refused
	}
	return conn, nil
}

// A Process is a container that has started.
type Process struct {
	// PID is the ID that it has on this machine.
	PID int

	conn   net.Conn
	events *json.Decoder
}

// Start returns once a container's program runs. The caller must call Wait.
func (p *Pod) Start(ctx context.Context, container Container) (*Process, error) {
	conn, err := p.connect(ctx, containerPort)
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()
	process := &Process{conn: conn, events: json.NewDecoder(conn)}
	// If this fails, so does the read.
	_ = json.NewEncoder(conn).Encode(container)
	var first event
	if err := process.events.Decode(&first); err != nil {
		_ = conn.Close()
		return nil, p.explain(ctx, err)
	}
	if first.Failure != "" {
		_ = conn.Close()
		return nil, errors.New(first.Failure)
	}
	process.PID = first.PID
	return process, nil
}

// explain is for a lost connection, which means that the helper is ending. Its last words say why.
func (p *Pod) explain(ctx context.Context, lost error) error {
	select {
	case <-p.helper.Done():
		return p.helper.Explain(errors.New("stopped"))
	case <-ctx.Done():
		return lost
	}
}

// Signal sends a signal to the container's first process.
func (p *Process) Signal(signal syscall.Signal) { _ = json.NewEncoder(p.conn).Encode(signal) }

// Wait copies the container's output until it ends, and returns its exit code.
func (p *Process) Wait(output io.Writer) int {
	defer p.conn.Close()
	for {
		var next event
		if err := p.events.Decode(&next); err != nil {
			// The helper has gone, and the kernel kills its containers then.
			return exitCodeFor(syscall.SIGKILL)
		}
		if next.ExitCode != nil {
			return *next.ExitCode
		}
		_, _ = output.Write(next.Output)
	}
}

// exitCodeFor follows the convention of shells and container runtimes.
func exitCodeFor(signal syscall.Signal) int { return 128 + int(signal) }

// CheckPods tries out all that a container needs of the kernel, in a pod with nothing to run. dir must be private.
func (s *Sandbox) CheckPods(ctx context.Context, space *workspace.Workspace, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pod, err := s.StartPod(space, "trial-pod", "trial", netip.MustParseAddr("10.0.0.1"))
	if err != nil {
		return err
	}
	defer pod.Stop()
	process, err := pod.Start(ctx, Container{Image: dir, Stage: dir, Dir: "/"})
	if err != nil {
		return err
	}
	process.Wait(io.Discard)
	return nil
}
