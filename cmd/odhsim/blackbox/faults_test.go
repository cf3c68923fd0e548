package blackbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

// operatorTarget returns a target whose one program has a name of its own in the process list.
func (u *user) operatorTarget() string {
	u.run(0, "reference", "export", ".", "--projects", "olm")
	u.Expect(os.Symlink(binary, u.path("operator"))).To(Succeed())
	return u.write("target.yaml", strings.Replace(u.read("target.yaml"), binary, u.path("operator"), 1))
}

func TestWhateverIsKilledTheRunEndsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for victim, blame := range map[string]string{
		"etcd":           "etcd stopped",
		"kube-apiserver": "kube-apiserver stopped",
		"operator":       "program reference-olm stopped",
		"odhsim":         "",
	} {
		begin := func(t *testing.T) (*user, *gexec.Session) {
			t.Parallel()
			u := newUser(t)
			return u, u.start("run", u.write("a.feature", waitsForEver), "--target", u.operatorTarget())
		}
		// find returns what kills the victim, once there is one.
		find := func(u *user, session *gexec.Session) func() {
			if victim == "odhsim" {
				u.Eventually(u.processes).Should(HaveKey("etcd"))
				return func() { session.Kill() }
			}
			u.Eventually(u.processes).Should(HaveKey(victim))
			found := u.processes()[victim]
			return func() { _ = found.Kill() }
		}
		status := 2
		if victim == "odhsim" {
			status = 128 + int(syscall.SIGKILL)
		}
		t.Run(victim+" at the start", func(t *testing.T) {
			u, session := begin(t)
			find(u, session)()
			u.Expect(u.finish(session, status)).To(ContainSubstring(blame))
		})
		t.Run(victim+" in mid-run", func(t *testing.T) {
			u, session := begin(t)
			u.Eventually(session.Err).Should(gbytes.Say(`\[1/2\] passed`))
			find(u, session)()
			u.Expect(u.finish(session, status)).To(ContainSubstring(blame))
			if blame != "" {
				result := u.result("odhsim-report")
				u.Expect(result.Incomplete).To(HavePrefix(blame))
				u.Expect(verdicts(result)).To(ContainElement("Waiting: Done at once passed"))
			}
		})
		t.Run(victim+" at shutdown", func(t *testing.T) {
			u, session := begin(t)
			u.Eventually(session.Err).Should(gbytes.Say(`\[1/2\] passed`))
			kill := find(u, session)
			session.Interrupt()
			kill()
			u.Eventually(session.Exited).Should(BeClosed())
			if blame != "" {
				u.finish(session, status)
				u.Expect(u.result("odhsim-report").Incomplete).NotTo(BeEmpty())
			}
		})
	}
}

const passes = "Feature: F\nScenario: S\nGiven a ready platform with \"ray\" Managed\n"

func TestAnOrdinaryUserNeedsNoHomeAndMayHaveASpaceInTMPDIR(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	spaced := filepath.Join(u.temp, "it's spaced")
	u.Expect(os.Mkdir(spaced, 0o700)).To(Succeed())
	defer func() { u.Expect(os.RemoveAll(spaced)).To(Succeed()) }()
	// The other user can enter neither the test's folders nor the one that the binary is in.
	u.dir = spaced
	u.env = []string{"TMPDIR=" + spaced, "HOME=/dev/null"}
	u.run(0, "assets", "work")
	cmd := exec.Command(u.path("work/odhsim"), "run", u.write("work/a.feature", passes), "--out", "work/out")
	cmd.Dir = u.dir
	cmd.Env = u.env
	if os.Geteuid() == 0 {
		const nobody = 65534
		u.Expect(exec.Command("chown", "-R", "65534", u.temp).Run()).To(Succeed())
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	u.Expect(u.finish(u.launch(cmd), 0)).To(ContainSubstring("1 passed"))
	u.Expect(filepath.Glob(u.path("*"))).To(ConsistOf(u.path("work"), u.path("kubebuilder-envtest")))
}

func TestAFloodedLogIsCutShort(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	target := u.operatorTarget()
	u.Expect(os.Remove(u.path("operator"))).To(Succeed())
	flood := "/usr/bin/yes " + strings.Repeat("flood", 100) + " | /usr/bin/head -c 100000000"
	u.write("operator", "#!/bin/sh\n"+flood+"\necho; echo last words; exit 1\n")
	u.Expect(u.run(2, "run", "--target", target)).To(HaveSuffix("last words\n"))
	log := u.read("odhsim-report/target.log")
	u.Expect(len(log)).To(BeNumerically("<", 65<<20))
	u.Expect(log[len(log)-100:]).To(ContainSubstring("the log has reached its limit"))
}
