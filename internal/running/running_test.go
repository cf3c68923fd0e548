package running

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
)

// ownBase gives a test a temporary folder of its own. t.TempDir is too long to be one.
func ownBase(t *testing.T) string {
	base, err := os.MkdirTemp("/tmp", "running")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = os.RemoveAll(base) })
	t.Setenv("TMPDIR", base)
	return base
}

func host(t *testing.T, name string) *Host {
	h, err := Open(HostOptions{Name: name})
	if err != nil {
		t.Error(err)
		return nil
	}
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func TestANameIsNeededOnlyWhileSeveralClustersRun(t *testing.T) {
	g := NewWithT(t)
	ownBase(t)
	g.Expect(Find("")).Error().To(MatchError(ErrNone))
	first := host(t, "")
	g.Expect(Find("")).To(HaveField("Name", "odh"))
	_, _, err := FindReady(t.Context(), "")
	g.Expect(err).To(MatchError("cluster odh is still starting"))

	host(t, "mine")
	g.Expect(Find("")).Error().To(MatchError(ContainSubstring("name one of them: mine, odh")))
	g.Expect(Find("mine")).To(HaveField("Name", "mine"))
	g.Expect(Find("other")).Error().To(MatchError(ContainSubstring("choose from mine, odh")))
	g.Expect(Open(HostOptions{Name: "mine"})).Error().To(MatchError(ContainSubstring("a cluster named mine is running")))
	g.Expect(Open(HostOptions{Name: "../up"})).Error().To(MatchError(ContainSubstring("lower-case letters")))

	g.Expect(first.Close()).To(Succeed())
	g.Expect(Find("")).To(HaveField("Name", "mine"))
}

func TestClustersThatStartTogetherGetNamesOfTheirOwn(t *testing.T) {
	ownBase(t)
	var starting sync.WaitGroup
	for range 6 {
		starting.Go(func() { host(t, "") })
	}
	starting.Wait()
	var names []string
	for _, cluster := range List() {
		names = append(names, cluster.Name)
	}
	NewWithT(t).Expect(names).To(ConsistOf("odh", "odh-2", "odh-3", "odh-4", "odh-5", "odh-6"))
}

func TestTheKernelSaysWhoAnswersOnTheSocket(t *testing.T) {
	g := NewWithT(t)
	ownBase(t)
	host(t, "")
	cluster := List()[0]
	g.Expect(cluster.Describe(t.Context())).To(HaveField("Name", "odh"))
	g.Expect(cluster.pid.Load()).To(BeEquivalentTo(os.Getpid()))
	g.Expect(cluster.call(t.Context(), "/v2/status", nothing{}, &nothing{})).To(MatchError(ContainSubstring("another version")))
}

func TestTheLogKeepsItsNewestLinesInBoundedSpace(t *testing.T) {
	g := NewWithT(t)
	path := filepath.Join(t.TempDir(), "log")
	log, err := newRollingLog(path, 10)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = log.close() }()
	for i := range 100 {
		fmt.Fprintf(log, "%03d\n", i)
	}
	g.Expect(os.ReadFile(path + ".1")).To(BeEquivalentTo("096\n097\n"))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("098\n099\n"))
	fmt.Fprint(log, strings.Repeat("x", 50)+"end")
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("xxxxxxxend"))
}

func TestDetachReturnsWhenTheCommandLetsGoOrSaysHowItEnded(t *testing.T) {
	for script, want := range map[string]OmegaMatcher{
		"echo said >&2; echo path; exec sleep 600 >&- 2>&-": Succeed(),
		"echo said >&2; exit 2":                             MatchError(ErrReported),
		"echo said >&2":                                     MatchError("the cluster was stopped before it was ready"),
		"echo said >&2; kill -9 $$":                         MatchError(ContainSubstring("signal: killed")),
	} {
		g := NewWithT(t)
		var stderr strings.Builder
		cmd := exec.Command("/bin/sh", "-c", script)
		printed, err := Detach(t.Context(), cmd, &stderr)
		if err == nil {
			g.Expect(printed).To(BeEquivalentTo("path\n"))
			g.Expect(cmd.Process.Kill()).To(Succeed())
			_ = cmd.Wait()
		}
		g.Expect(err).To(want, script)
		g.Expect(stderr.String()).To(Equal("said\n"))
	}
}

func TestAnInterruptedDetachEndsTheCommand(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	cmd := exec.Command("/bin/sleep", "600")
	g := NewWithT(t)
	g.Expect(Detach(ctx, cmd, os.Stderr)).Error().To(MatchError(context.Canceled))
	g.Expect(cmd.ProcessState.String()).To(Equal("signal: terminated"))
}

func TestLastWordsAreToldOnce(t *testing.T) {
	g := NewWithT(t)
	base := ownBase(t)
	LeaveLastWords("odh", errors.New("etcd stopped"))
	g.Expect(TakeLastWords()).To(ConsistOf("cluster odh has ended by itself: etcd stopped"))
	g.Expect(os.ReadDir(base)).To(BeEmpty())
}
