// Package sandbox runs a program in a network namespace that has only loopback. Unix sockets carry a few ports of
// this machine in, and odhsim's own connections to the program.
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

// A Sandbox encloses programs, each in a namespace of its own.
type Sandbox struct {
	binary, dir string
	ports       []string
}

// New returns a sandbox whose programs reach the given ports of this machine's loopback, and nothing else.
// binary is odhsim's, and dir a private folder. It fails where the system allows no such namespace.
func New(ctx context.Context, binary, dir string, ports ...string) (*Sandbox, error) {
	s := &Sandbox{binary, dir, ports}
	trial := exec.CommandContext(ctx, "/bin/sh", "-c", ":")
	if s.Enclose(trial, "trial"); trial.SysProcAttr == nil {
		return nil, errors.New("only Linux has network namespaces")
	}
	if output, err := trial.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w %s", err, strings.TrimSpace(string(output)))
	}
	for _, port := range ports {
		listener, err := net.Listen("unix", outward(dir, port))
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		go relay(listener, func(net.Conn) (net.Conn, error) { return net.Dial("tcp", "127.0.0.1:"+port) })
	}
	return s, nil
}

func outward(dir, port string) string { return filepath.Join(dir, "out-"+port) }

func (s *Sandbox) inward(name string) string {
	return filepath.Join(s.dir, fmt.Sprintf("in-%08x", crc32.ChecksumIEEE([]byte(name))))
}

// Enclose changes cmd to run in a new namespace, which Dial knows by name.
func (s *Sandbox) Enclose(cmd *exec.Cmd, name string) {
	cmd.Args = append([]string{s.binary, Command, s.inward(name), strings.Join(s.ports, ","), cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.SysProcAttr = s.binary, namespaceAttributes()
}

// Dial connects to a port inside a namespace. If nothing listens there, the connection ends at once.
func (s *Sandbox) Dial(ctx context.Context, name string, port int) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", s.inward(name))
	if err != nil {
		return nil, err
	}
	if err := binary.Write(conn, binary.BigEndian, uint16(port)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// Main is the inside of the namespace, given the arguments after Command. It returns when the program does.
func Main(args []string) error {
	if len(args) < 3 {
		return errors.New("this command is for odhsim's own use")
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bringing loopback up: %w", err)
	}
	inward := args[0]
	for port := range strings.SplitSeq(args[1], ",") {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		go relay(listener, func(net.Conn) (net.Conn, error) { return net.Dial("unix", outward(filepath.Dir(inward), port)) })
	}
	_ = os.Remove(inward)
	listener, err := net.Listen("unix", inward)
	if err != nil {
		return err
	}
	go relay(listener, func(conn net.Conn) (net.Conn, error) {
		var port uint16
		if err := binary.Read(conn, binary.BigEndian, &port); err != nil {
			return nil, err
		}
		return net.Dial("tcp", Loopback(int(port)))
	})
	program := exec.Command(args[2], args[3:]...)
	program.Stdout, program.Stderr = os.Stdout, os.Stderr
	return program.Run()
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
