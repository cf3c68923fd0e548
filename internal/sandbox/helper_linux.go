package sandbox

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The files that a helper and a container's first process inherit.
const (
	listenerFile = 3
	failureFile  = 3
	besideFile   = 4
)

// servePod is a pod's helper. It takes the folder of the sockets, the ports to carry in, the host name and the address.
func servePod(args []string) error {
	dir := args[0]
	ports := strings.Split(args[1], ",")
	hostname := args[2]
	address, err := netip.ParseAddr(args[3])
	if err != nil {
		return err
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bringing loopback up: %w", err)
	}
	if err := addToLoopback(address); err != nil {
		return fmt.Errorf("giving the pod its address: %w", err)
	}
	if err := unix.Sethostname([]byte(hostname)); err != nil {
		return fmt.Errorf("setting the host name: %w", err)
	}
	// This holds for the pod's namespace alone. Without it, only ports from 1024 can be opened.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	if err := relayOutward(dir, ports); err != nil {
		return err
	}
	inherited := os.NewFile(listenerFile, "listener")
	listener, err := net.FileListener(inherited)
	if err != nil {
		return err
	}
	// No container may inherit it.
	_ = inherited.Close()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go answer(conn, address)
	}
}

func answer(conn net.Conn, address netip.Addr) {
	defer conn.Close()
	var port uint16
	if err := binary.Read(conn, binary.BigEndian, &port); err != nil {
		return
	}
	if port == containerPort {
		serveContainer(conn)
		return
	}
	Splice(conn, func() (net.Conn, error) {
		inner, err := net.Dial("tcp", netip.AddrPortFrom(address, port).String())
		if err == nil {
			_, _ = conn.Write([]byte{1})
		}
		return inner, err
	})
}

// serveContainer runs one container for as long as the connection lasts.
func serveContainer(conn net.Conn) {
	// The kernel kills the container when the thread that started it ends, so that thread must be kept.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	requests := json.NewDecoder(conn)
	events := json.NewEncoder(conn)
	var container Container
	if err := requests.Decode(&container); err != nil {
		return
	}
	cmd, output, err := startContainer(container)
	if err != nil {
		_ = events.Encode(event{Failure: err.Error()})
		return
	}
	_ = events.Encode(event{PID: cmd.Process.Pid})
	go passSignals(requests, cmd.Process)
	_, _ = io.Copy(outputEvents{events}, output)
	_ = cmd.Wait()
	code := cmd.ProcessState.ExitCode()
	if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		code = exitCodeFor(status.Signal())
	}
	_ = events.Encode(event{ExitCode: &code})
}

func passSignals(requests *json.Decoder, process *os.Process) {
	var signal syscall.Signal
	for requests.Decode(&signal) == nil {
		_ = process.Signal(signal)
	}
	_ = process.Kill()
}

type outputEvents struct{ events *json.Encoder }

func (o outputEvents) Write(p []byte) (int, error) { return len(p), o.events.Encode(event{Output: p}) }

// startContainer runs odhsim once more, in the container's own namespaces, and returns when that has become the program.
func startContainer(container Container) (*exec.Cmd, io.Reader, error) {
	description, err := json.Marshal(container)
	if err != nil {
		return nil, nil, err
	}
	failures, failuresInput, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer failures.Close()
	defer failuresInput.Close()
	cmd := exec.Command("/proc/self/exe", Command, containerRole)
	cmd.Env = []string{}
	cmd.Stdin = bytes.NewReader(description)
	cmd.ExtraFiles = []*os.File{failuresInput}
	cmd.SysProcAttr = containerAttributes(container)
	if container.Beside != 0 {
		root, err := os.Open(fmt.Sprintf("/proc/%d/root", container.Beside))
		if err != nil {
			return nil, nil, err
		}
		defer root.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, root)
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, nil, fmt.Errorf("making the container's namespaces: %w", err)
	}
	// The other end closes by itself when the program starts.
	_ = failuresInput.Close()
	failure, _ := io.ReadAll(failures)
	if len(failure) > 0 {
		_ = cmd.Wait()
		return nil, nil, errors.New(string(failure))
	}
	return cmd, output, nil
}

// containerAttributes make the helper's user appear as the container's, and lend it the rights to assemble its files.
func containerAttributes(container Container) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: container.User, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: container.Group, HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE},
		Pdeathsig:   syscall.SIGKILL,
	}
}
