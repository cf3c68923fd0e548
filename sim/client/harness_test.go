package client

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	callerVariable = "ODHSIM_TEST_CALLER"
	patience       = time.Minute
)

// fakeOdhsim writes its arguments as the kubeconfig, and serves until its input closes.
const fakeOdhsim = `[ "$1" = version ] && exit
for last; do :; done
path=${last#--kubeconfig-out=}
echo "$@" >"$path.new"
mv "$path.new" "$path"
read -r _
echo stopping >&2
`

// TestMain lets the test binary stand in for a user's test, which holds a cluster until it is killed.
func TestMain(m *testing.M) {
	if os.Getenv(callerVariable) == "" {
		os.Exit(m.Run())
	}
	cluster, err := Start(context.Background(), Options{})
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = cluster.Stop()
}

type caller struct {
	cmd    *exec.Cmd
	output *bufio.Reader
}

func startCaller(t *testing.T) caller {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), callerVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = cmd.Wait()
	})
	return caller{cmd: cmd, output: bufio.NewReader(output)}
}

func (c caller) awaitReady(t *testing.T) {
	t.Helper()
	line, _ := c.output.ReadString('\n')
	if line != "ready\n" {
		rest, _ := io.ReadAll(c.output)
		t.Fatalf("the caller got no cluster: %s%s", line, rest)
	}
}

// kill sends SIGKILL to the caller's whole process group, as a CI runner does.
func (c caller) kill(t *testing.T) {
	t.Helper()
	must(t, syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectText(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want it to contain %q", got, want)
	}
}

// script writes a program into a folder of its own, and returns its path.
func script(t *testing.T, name, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700))
	return path
}

// watchTemp sets TMPDIR to a new folder, and expects nothing to be left of what used it when the test ends.
func watchTemp(t *testing.T) string {
	t.Helper()
	// The first call decides where all of the test's own folders go, and they must not go in the watched one.
	t.TempDir()
	// The test's own folders are too long for odhsim to put sockets in.
	temp, err := os.MkdirTemp("/tmp", "client")
	must(t, err)
	t.Setenv("TMPDIR", temp)
	t.Cleanup(func() {
		defer func() { _ = os.RemoveAll(temp) }()
		eventually(t, func() string { return leftovers(t, temp) })
	})
	return temp
}

// leftovers lists the files in a folder, and the processes whose arguments name it.
func leftovers(t *testing.T, temp string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(temp, "*"))
	must(t, err)
	for _, command := range commandLines(t) {
		if strings.Contains(command, temp) {
			found = append(found, command)
		}
	}
	return strings.Join(found, "\n")
}

func commandLines(t *testing.T) []string {
	t.Helper()
	// Small Linux images have no ps, and macOS has no /proc.
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	if len(files) == 0 {
		output, err := exec.Command("ps", "-axww", "-o", "command").Output()
		must(t, err)
		return strings.Split(string(output), "\n")
	}
	var lines []string
	for _, file := range files {
		line, _ := os.ReadFile(file)
		lines = append(lines, string(line))
	}
	return lines
}

// eventually waits until complaint has nothing to say.
func eventually(t *testing.T, complaint func() string) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for complaint() != "" {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %s", complaint())
		}
		time.Sleep(pollInterval)
	}
}
