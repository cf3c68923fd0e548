package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

// resultAt returns a result of a real operator, whose run began at that hour and took two minutes.
func resultAt(hour int, cases ...reports.Case) *reports.Result {
	return &reports.Result{
		Version:  reports.FormatVersion,
		Command:  "run",
		Started:  time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC),
		Seconds:  120,
		Subject:  reports.Subject{Name: "operator", Kind: "process", Release: "3.4.0", Flavour: "odh", Implements: []string{"odh"}},
		Settings: map[string]string{"target": "/private/target.yaml"},
		Cases:    cases,
	}
}

func saved(t *testing.T, result *reports.Result) string {
	dir := t.TempDir()
	NewWithT(t).Expect(reports.Save(dir, reports.File{Name: reports.ResultFile, Write: result.WriteJSON})).To(Succeed())
	return dir
}

func TestResultsBecomeARowOfTheTable(t *testing.T) {
	g := NewWithT(t)
	whole := saved(t, resultAt(1,
		reports.Case{ID: "mended", Outcome: reports.Failed, Message: "see /private/log"},
		reports.Case{ID: "dropped", Outcome: reports.Failed},
		reports.Case{ID: "no-verdict", Outcome: reports.Errored},
		reports.Case{ID: "skipped", Outcome: reports.Skipped, StandIns: []string{"module a"}},
		reports.Case{Suite: "Old", Name: "It has no ID", Outcome: reports.Known, Defects: []string{"D3", "BUG-10", "BUG-2"}},
	))
	again := saved(t, resultAt(2, reports.Case{ID: "mended", Outcome: reports.Passed, StandIns: []string{"module a"}}))
	var stored bytes.Buffer
	g.Expect(run([]string{"record", "-program", "op", "-scope", "All", "-outdated", "dropped", again, whole}, &stored)).To(Succeed())
	g.Expect(stored.String()).NotTo(ContainSubstring("/private"))

	records := t.TempDir()
	pages := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(records, "op.json"), stored.Bytes(), 0o600)).To(Succeed())
	g.Expect(run([]string{"table", records, pages}, nil)).To(Succeed())
	page, err := os.ReadFile(filepath.Join(pages, "real-runs.md"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(page)).To(And(
		ContainSubstring("| ODH 3.4.0 | op | [All](../evidence/op.json), in 2 runs | 1 | 1 | 1 | 1 | 1 | 4 | BUG-2, BUG-10, D3 |\n"),
		ContainSubstring("- op: `dropped`, whose outcome was \"failed\".\n"),
	))
}

func TestRowsAreInTheOrderOfReleases(t *testing.T) {
	page := table([]*record{
		{Project: "kmm", Release: "2.6.0"},
		{Project: "odh", Release: "3.10.0"},
		{Project: "odh", Release: "3.4.0"},
		{Project: "odh", Release: "3.4.0-ea.1"},
	})
	NewWithT(t).Expect(page).To(MatchRegexp(`(?s)ODH 3.4.0-ea.1 .*ODH 3.4.0 .*ODH 3.10.0 .*KMM 2.6.0 `))
}

func TestWhatIsNoEvidenceIsRefused(t *testing.T) {
	for complaint, spoil := range map[string]func(*reports.Result, *description){
		"no real program": func(r *reports.Result, _ *description) { r.Subject.Kind = "reference" },
		"is incomplete":   func(r *reports.Result, _ *description) { r.Incomplete = "interrupted" },
		"two targets":     func(r *reports.Result, _ *description) { r.Subject.Flavour = "rhoai" },
		"no result has":   func(_ *reports.Result, d *description) { d.outdated = []string{"misspelt"} },
		"is no version":   func(_ *reports.Result, d *description) { d.release = "latest" },
	} {
		var about description
		second := resultAt(2)
		spoil(second, &about)
		_, err := newRecord(about, []*reports.Result{resultAt(1), second})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(complaint)))
	}
}

func TestARecordOfAnotherFormatIsRefused(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "later.json"), []byte(`{"version": 2}`), 0o600)).To(Succeed())
	_, err := loadRecords(dir)
	g.Expect(err).To(MatchError(ContainSubstring("later.json: the format's version is 2")))
}
