package workspace

import (
	"os"
	"os/exec"
	"testing"
)

func newWorkspace(t *testing.T) *Workspace {
	t.Helper()
	space, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = space.Close() })
	return space
}

// startSleeper returns once the child has registered itself.
func startSleeper(t *testing.T, space *Workspace) *Child {
	t.Helper()
	heard, said, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer heard.Close()
	defer said.Close()
	cmd := exec.Command("/bin/sh", "-c", "echo >&3; exec /bin/sleep 60")
	cmd.ExtraFiles = []*os.File{said}
	child, err := space.Start("sleeper", cmd)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := heard.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return child
}

func hasEnded(child *Child) bool {
	select {
	case <-child.Done():
		return true
	default:
		return false
	}
}

func TestAChildIsKilledWhileItIsRegistering(t *testing.T) {
	child := startSleeper(t, newWorkspace(t))
	// A shell empties a file before it writes to it.
	if err := os.Truncate(child.pidFile, 0); err != nil {
		t.Fatal(err)
	}
	child.Kill()
	if !hasEnded(child) {
		t.Error("the child still runs")
	}
}

func TestAChildThatHasEndedIsNotTakenForTheNextOfItsName(t *testing.T) {
	space := newWorkspace(t)
	first := startSleeper(t, space)
	first.Kill()
	second := startSleeper(t, space)
	if first.PID() != 0 || second.PID() == 0 {
		t.Errorf("the first has the ID %d, and the second %d", first.PID(), second.PID())
	}
}
