package reports_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func passedRun() *reports.Result {
	scenario := reports.Case{Suite: "F", Name: "S", File: "a.feature", Outcome: reports.Passed, Steps: []reports.Step{{Text: "a step"}}}
	return &reports.Result{
		Version: reports.FormatVersion,
		Command: "run",
		Subject: reports.Subject{Name: "t"},
		Cases:   []reports.Case{scenario},
	}
}

func certified(grade reports.Grade) *reports.Result {
	result := passedRun()
	result.Command = "certify"
	result.Certificate = &reports.Certificate{Notice: "This report is self-issued: whoever ran odhsim made it.", Result: grade}
	return result
}

func unfinished(command string) *reports.Result {
	return &reports.Result{Version: reports.FormatVersion, Command: command, Incomplete: "not yet"}
}

func contentOf(folder reports.Folder, name string) string {
	data, _ := os.ReadFile(filepath.Join(string(folder), name))
	return string(data)
}

func TestAForeignFileIsNeverReplacedOrDeleted(t *testing.T) {
	for _, name := range []string{
		"result.json", "junit.xml", "summary.md", "report.html", "cucumber.json", "target.log", "bench.txt",
		"certificate.yaml", "certificate.yaml.minisig", "previous-result.json",
	} {
		g := NewWithT(t)
		folder := reports.Folder(t.TempDir())
		g.Expect(os.WriteFile(filepath.Join(string(folder), name), []byte("mine\n"), 0o644)).To(Succeed())
		g.Expect(folder.Check("certify")).To(MatchError(ContainSubstring(name)))
		g.Expect(folder.Begin(unfinished("certify"))).NotTo(Succeed())
		_ = folder.Store(certified(reports.Success), nil)
		g.Expect(contentOf(folder, name)).To(Equal("mine\n"))
	}
}

func TestALinkIsNotFollowed(t *testing.T) {
	g := NewWithT(t)
	elsewhere := reports.Folder(t.TempDir())
	folder := reports.Folder(t.TempDir())
	g.Expect(elsewhere.Store(passedRun(), nil)).To(Succeed())
	g.Expect(os.Symlink(filepath.Join(string(elsewhere), "summary.md"), filepath.Join(string(folder), "summary.md"))).To(Succeed())
	g.Expect(folder.Check("run")).To(MatchError(ContainSubstring("summary.md")))
}

func TestARunThatDoesNotEndLeavesNoEarlierPass(t *testing.T) {
	g := NewWithT(t)
	folder := reports.Folder(t.TempDir())
	g.Expect(folder.Store(passedRun(), nil)).To(Succeed())
	g.Expect(contentOf(folder, "summary.md")).To(ContainSubstring("Passed"))
	// A second failure must not push the last real result out.
	for range 2 {
		g.Expect(folder.Begin(unfinished("run"))).To(Succeed())
	}
	g.Expect(contentOf(folder, "summary.md")).To(And(ContainSubstring("Incomplete"), Not(ContainSubstring("Passed"))))
	g.Expect(contentOf(folder, "junit.xml")).To(ContainSubstring(`errors="1"`))
	g.Expect(contentOf(folder, "cucumber.json")).To(BeEmpty())
	g.Expect(reports.Load(filepath.Join(string(folder), "previous-result.json"))).To(Equal(passedRun()))

	g.Expect(folder.Store(passedRun(), nil)).To(Succeed())
	g.Expect(contentOf(folder, "previous-result.json")).To(BeEmpty())
}

func TestACertificateStaysUntilThereIsANewOne(t *testing.T) {
	g := NewWithT(t)
	folder := reports.Folder(t.TempDir())
	const signature = "untrusted comment: signature from private key: 1\n"
	g.Expect(folder.Store(certified(reports.Success), []byte(signature))).To(Succeed())
	certificate := contentOf(folder, "certificate.yaml")

	g.Expect(folder.Begin(unfinished("certify"))).To(Succeed())
	g.Expect(folder.Store(unfinished("certify"), nil)).To(Succeed())
	g.Expect(folder.Store(certified(reports.Success), nil)).To(Succeed())
	g.Expect(contentOf(folder, "certificate.yaml")).To(Equal(certificate))
	g.Expect(contentOf(folder, "certificate.yaml.minisig")).To(Equal(signature))

	g.Expect(folder.Store(certified(reports.Failure), nil)).To(Succeed())
	g.Expect(contentOf(folder, "certificate.yaml")).To(ContainSubstring("result: failure"))
	g.Expect(contentOf(folder, "certificate.yaml.minisig")).To(BeEmpty())
}
