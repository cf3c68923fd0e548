// Package sandbox runs a program, or the containers of a pod, in a network namespace that has only loopback. Unix sockets
// carry a few ports of this machine in, and odhsim's own connections to the program.
package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// Command is the hidden subcommand of the odhsim binary that calls Main.
const Command = "sandbox"

// Advice says how to get the namespaces that a sandbox needs.
const Advice = `User namespaces must be allowed:
  Ubuntu 24.04 and later:  sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
                           (or give odhsim an AppArmor profile with the rule "userns,")
  Others:                  sudo sysctl user.max_user_namespaces=10000
  In a container:          run it with --privileged`

// A Sandbox encloses programs, each in a namespace of its own.
type Sandbox struct {
	binary, dir string
	ports       []string
}

// New returns a sandbox whose programs reach the given ports of this machine's loopback, and nothing else.
// binary is odhsim's, and dir a private folder. It fails where the system allows no such namespace.
func New(ctx context.Context, binary, dir string, ports ...string) (*Sandbox, error) {
	s := &Sandbox{binary: binary, dir: dir, ports: ports}
	trial := exec.CommandContext(ctx, "/bin/sh", "-c", ":")
	s.Enclose(trial, "trial")
	if trial.SysProcAttr == nil {
		return nil, fmt.Errorf("only Linux has namespaces: %w", errors.ErrUnsupported)
	}
	if output, err := trial.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w %s", err, strings.TrimSpace(string(output)))
	}
	for _, port := range ports {
		listener, err := net.Listen("unix", outwardSocket(dir, port))
		if err != nil {
			return nil, fmt.Errorf("opening the socket for port %s: %w", port, err)
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		go relay(listener, func(net.Conn) (net.Conn, error) { return net.Dial("tcp", "127.0.0.1:"+port) })
	}
	return s, nil
}

// outwardSocket carries the connections of enclosed programs to a port of this machine.
func outwardSocket(dir, port string) string { return filepath.Join(dir, "out-"+port) }

// inwardSocket carries connections into one namespace. The name is hashed, since the path of a socket must be short.
func (s *Sandbox) inwardSocket(name string) string {
	return filepath.Join(s.dir, fmt.Sprintf("in-%08x", crc32.ChecksumIEEE([]byte(name))))
}

// Enclose changes cmd to run in a new namespace, which Dial knows by name.
func (s *Sandbox) Enclose(cmd *exec.Cmd, name string) {
	wrapper := []string{s.binary, Command, programRole, s.inwardSocket(name), strings.Join(s.ports, ","), cmd.Path}
	cmd.Args = append(wrapper, cmd.Args[1:]...)
	cmd.Path = s.binary
	cmd.SysProcAttr = namespaceAttributes()
}

// Dial connects to a port inside a namespace. If nothing listens there, the connection ends at once.
func (s *Sandbox) Dial(ctx context.Context, name string, port int) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", s.inwardSocket(name))
	if err != nil {
		return nil, err
	}
	// The first two bytes tell the other end which port is meant.
	if err := binary.Write(conn, binary.BigEndian, uint16(port)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// The roles that the odhsim binary plays inside a namespace. One of them follows Command.
const (
	programRole   = "program"
	podRole       = "pod"
	containerRole = "container"
)

// Main runs inside a namespace. Its arguments are those after Command.
func Main(args []string) error {
	switch {
	case len(args) >= 4 && args[0] == programRole:
		return runProgram(args[1:])
	case len(args) == 5 && args[0] == podRole:
		return servePod(args[1:])
	case len(args) == 1 && args[0] == containerRole:
		return becomeContainer()
	}
	return errors.New("this command is for odhsim's own use")
}

// runProgram takes the inward socket, the ports to carry in, and the program with its own arguments. It returns when that does.
func runProgram(args []string) error {
	socket := args[0]
	ports := strings.Split(args[1], ",")
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bringing loopback up: %w", err)
	}
	if err := relayOutward(filepath.Dir(socket), ports); err != nil {
		return err
	}
	if err := relayInward(socket); err != nil {
		return err
	}
	program := exec.Command(args[2], args[3:]...)
	program.Stdout = os.Stdout
	program.Stderr = os.Stderr
	return program.Run()
}

// relayOutward makes each port inside the namespace lead to the same port outside.
func relayOutward(dir string, ports []string) error {
	for _, port := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			return fmt.Errorf("listening inside the sandbox: %w", err)
		}
		go relay(listener, func(net.Conn) (net.Conn, error) { return net.Dial("unix", outwardSocket(dir, port)) })
	}
	return nil
}

// relayInward answers Dial, by connecting to the port that each connection names first.
func relayInward(socket string) error {
	// An earlier run of the same program may have left the socket behind.
	_ = os.Remove(socket)
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return fmt.Errorf("opening the socket into the sandbox: %w", err)
	}
	go relay(listener, func(conn net.Conn) (net.Conn, error) {
		var port uint16
		if err := binary.Read(conn, binary.BigEndian, &port); err != nil {
			return nil, err
		}
		return net.Dial("tcp", Loopback(int(port)))
	})
	return nil
}

// Loopback returns the address of a local port.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func relay(listener net.Listener, dial func(net.Conn) (net.Conn, error)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go Splice(conn, func() (net.Conn, error) { return dial(conn) })
	}
}

// Splice copies both ways between conn and a new connection, and closes both when either ends.
func Splice(conn net.Conn, dial func() (net.Conn, error)) {
	defer conn.Close()
	other, err := dial()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(other, conn)
		_ = other.Close()
	}()
	_, _ = io.Copy(conn, other)
	_ = other.Close()
}
