package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

// ownBase gives a test a temporary folder of its own. t.TempDir is too long to be one.
func ownBase(t *testing.T) string {
	base, err := os.MkdirTemp("/tmp", "sweep")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = os.RemoveAll(base) })
	t.Setenv("TMPDIR", base)
	return base
}

// deadWorkspace makes what a power cut leaves.
func deadWorkspace(g *WithT, dir string) string {
	g.Expect(os.MkdirAll(filepath.Join(dir, "pids"), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, ownerLock), nil, 0o600)).To(Succeed())
	return dir
}

func TestASweepEndsADeadWorkspacesProcessesAndNoStrangerWithTheirID(t *testing.T) {
	g := NewWithT(t)
	base := ownBase(t)
	alive, err := New()
	g.Expect(err).NotTo(HaveOccurred())
	defer alive.Close()
	dead := deadWorkspace(g, filepath.Join(base, "odhsim-run-1"))
	register := func(name, workingFolder string) *exec.Cmd {
		cmd := exec.Command("/bin/sleep", "600")
		cmd.Dir = workingFolder
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		g.Expect(cmd.Start()).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dead, "pids", name), fmt.Appendln(nil, cmd.Process.Pid), 0o600)).To(Succeed())
		return cmd
	}
	orphan := register("orphan", dead)
	stranger := register("stranger", base)

	g.Expect(Sweep()).To(ConsistOf(alive.Dir))
	g.Expect(dead).NotTo(BeADirectory())
	// Each reports the first signal that it got.
	for cmd, ending := range map[*exec.Cmd]string{orphan: "signal: killed", stranger: "signal: terminated"} {
		g.Expect(cmd.Process.Signal(syscall.SIGTERM)).To(Succeed())
		g.Expect(cmd.Wait()).To(MatchError(ending))
	}
}

func TestOnlyThisUsersClosedFoldersAreTrustedOrSwept(t *testing.T) {
	g := NewWithT(t)
	base := ownBase(t)
	open := deadWorkspace(g, filepath.Join(base, "odhsim-run-open"))
	g.Expect(os.Chmod(open, 0o777)).To(Succeed())
	linked := filepath.Join(base, "odhsim-run-link")
	g.Expect(os.Symlink(deadWorkspace(g, filepath.Join(base, "elsewhere")), linked)).To(Succeed())
	untrusted := []string{open, linked}
	// Only root can give a folder away.
	if os.Geteuid() == 0 {
		theirs := deadWorkspace(g, filepath.Join(base, "odhsim-run-theirs"))
		g.Expect(os.Chown(theirs, 65534, 65534)).To(Succeed())
		untrusted = append(untrusted, theirs)
	}
	g.Expect(Private(folderPattern)).To(BeEmpty())
	g.Expect(Sweep()).To(BeEmpty())
	g.Expect(untrusted).To(HaveEach(BeADirectory()))
}
