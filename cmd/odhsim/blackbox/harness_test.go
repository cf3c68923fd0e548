// Package blackbox tests the odhsim binary as its users meet it. It does not link Kubernetes itself.
package blackbox

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/reports"
)

const patience = 3 * time.Minute

var (
	binary string
	// snapshots is shared by the users, so that each kind of cluster is started from nothing only once.
	snapshots string
)

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: these tests build and run the binary")
		return
	}
	var err error
	binary, err = controlplane.BuildBinary(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	snapshots, err = os.MkdirTemp("", "shared-snapshots")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(snapshots) }()
	m.Run()
}

// A user has a working folder, and a temporary folder that must be empty when the test ends.
type user struct {
	*WithT
	t         *testing.T
	dir, temp string
	env       []string
}

func newUser(t *testing.T) *user {
	// t.TempDir is too long for odhsim to put sockets in.
	temp, err := os.MkdirTemp("/tmp", "blackbox")
	u := &user{WithT: NewWithT(t), t: t, dir: t.TempDir(), temp: temp}
	u.Expect(err).NotTo(HaveOccurred())
	u.SetDefaultEventuallyTimeout(patience)
	home := t.TempDir()
	cache := filepath.Join(home, ".cache", "odhsim")
	u.Expect(os.MkdirAll(cache, 0o700)).To(Succeed())
	u.Expect(os.Symlink(snapshots, filepath.Join(cache, "snapshots"))).To(Succeed())
	u.env = []string{"TMPDIR=" + temp, "HOME=" + home, "PATH=" + os.Getenv("PATH")}
	t.Cleanup(func() {
		defer func() { _ = os.RemoveAll(temp) }()
		u.expectNothingLeft()
	})
	return u
}

// processes returns those that odhsim has started for this user: each runs in, or is told of, the temporary folder.
func (u *user) processes() map[string]*process.Process {
	found := map[string]*process.Process{}
	all, _ := process.Processes()
	for _, p := range all {
		words, _ := p.CmdlineSlice()
		if dir, _ := p.Cwd(); len(words) > 0 && strings.Contains(dir+strings.Join(words, " "), u.temp) {
			found[filepath.Base(words[0])] = p
		}
	}
	return found
}

func (u *user) expectNothingLeft() {
	u.t.Helper()
	u.Eventually(u.processes).WithTimeout(20 * time.Second).Should(BeEmpty())
	u.Expect(os.ReadDir(u.temp)).To(BeEmpty())
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) write(name, content string) string {
	u.t.Helper()
	u.Expect(os.MkdirAll(filepath.Dir(u.path(name)), 0o700)).To(Succeed())
	u.Expect(os.WriteFile(u.path(name), []byte(content), 0o700)).To(Succeed())
	return name
}

func (u *user) read(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(u.path(name))
	u.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir = u.dir
	cmd.Env = u.env
	return cmd
}

func (u *user) launch(cmd *exec.Cmd) *gexec.Session {
	u.t.Helper()
	session, err := gexec.Start(cmd, nil, nil)
	u.Expect(err).NotTo(HaveOccurred())
	u.t.Cleanup(func() { <-session.Kill().Exited })
	return session
}

func (u *user) start(args ...string) *gexec.Session { return u.launch(u.command(args...)) }

// finish waits for a status, and returns all the output.
func (u *user) finish(session *gexec.Session, status int) string {
	u.t.Helper()
	u.Eventually(session.Exited).Should(BeClosed())
	output := string(session.Out.Contents()) + string(session.Err.Contents())
	u.Expect(session.ExitCode()).To(Equal(status), output)
	return output
}

func (u *user) run(status int, args ...string) string {
	u.t.Helper()
	return u.finish(u.start(args...), status)
}

func (u *user) up(args ...string) *gexec.Session {
	u.t.Helper()
	session := u.start(append([]string{"up", "--kubeconfig-out", "kubeconfig"}, args...)...)
	u.Eventually(session.Err).Should(gbytes.Say("Use it with"))
	return session
}

func (u *user) result(dir string) *reports.Result {
	u.t.Helper()
	result, err := reports.Load(u.path(dir))
	u.Expect(err).NotTo(HaveOccurred())
	return result
}
