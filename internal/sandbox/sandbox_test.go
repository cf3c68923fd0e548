package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// TestMain lets the test binary play odhsim's hidden subcommand, and the program inside the sandbox.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == Command {
		exit(Main(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == "read-ports" {
		for _, port := range os.Args[2:] {
			fmt.Println(readFrom(net.Dial("tcp", "127.0.0.1:"+port)))
		}
		exit(nil)
	}
	os.Exit(m.Run())
}

func exit(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

// readFrom returns all that a new connection sends, or "unreachable".
func readFrom(conn net.Conn, err error) string {
	if err != nil {
		return "unreachable"
	}
	defer conn.Close()
	text, _ := io.ReadAll(conn)
	return string(text)
}

// serve sends text to each connection of a new listener.
func serve(t *testing.T, network, address, text string) net.Listener {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, text)
			_ = conn.Close()
		}
	}()
	return listener
}

func servePort(t *testing.T, text string) int {
	t.Helper()
	return serve(t, "tcp", Loopback(0), text).Addr().(*net.TCPAddr).Port
}

// socketDir is shorter than t.TempDir, which can pass the limit on the path of a socket.
func socketDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "box")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestAProgramReachesOnlyTheGivenPorts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has network namespaces")
	}
	probe := exec.Command("/bin/sh", "-c", ":")
	probe.SysProcAttr = namespaceAttributes()
	if err := probe.Run(); err != nil {
		t.Skipf("this system allows no network namespace: %v", err)
	}
	given := strconv.Itoa(servePort(t, "given"))
	withheld := strconv.Itoa(servePort(t, "withheld"))
	box, err := New(t.Context(), os.Args[0], socketDir(t), given)
	if err != nil {
		t.Fatal(err)
	}
	program := exec.Command(os.Args[0], "read-ports", given, withheld)
	box.Enclose(program, "reader")
	output, err := program.Output()
	if err != nil || string(output) != "given\nunreachable\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestDialReachesThePortThatItNames(t *testing.T) {
	box := &Sandbox{dir: socketDir(t)}
	if err := relayInward(box.inwardSocket("program")); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"first", "second"} {
		got := readFrom(box.Dial(t.Context(), "program", servePort(t, text)))
		if got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
	if got := readFrom(box.Dial(t.Context(), "another", servePort(t, "third"))); got != "unreachable" {
		t.Errorf("a program that is not running sent %q", got)
	}
}

func TestAPortThatIsTakenIsReported(t *testing.T) {
	taken := strconv.Itoa(servePort(t, ""))
	err := relayOutward(socketDir(t), []string{taken})
	if err == nil || !strings.HasPrefix(err.Error(), "listening inside the sandbox") {
		t.Errorf("got %v", err)
	}
}

func TestMainRefusesTooFewArguments(t *testing.T) {
	err := Main([]string{"socket"})
	if err == nil || !strings.Contains(err.Error(), "own use") {
		t.Errorf("got %v", err)
	}
}
