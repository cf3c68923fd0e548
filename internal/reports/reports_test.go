package reports_test

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

const markup = "<img src=x onerror=\"document.title='owned'\"><script>document.title='owned'</script>|[a](b)\x00\x1b[31m\n::error::x"

func sample() *reports.Result {
	result := &reports.Result{Version: reports.FormatVersion, Command: "run", Subject: reports.Subject{Name: markup}}
	for _, outcome := range reports.Outcomes {
		result.Cases = append(result.Cases, reports.Case{
			Suite: "suite", Name: string(outcome) + markup, Outcome: outcome, Message: markup, Tags: []string{markup},
			Steps:    []reports.Step{{Keyword: "Then", Text: markup, Outcome: reports.Passed}},
			Evidence: &reports.Evidence{Diff: markup, Log: markup, Timeline: []reports.Change{{Object: markup}}},
		})
	}
	result.Cases[3].Defects = []string{"BUG-1"}
	return result
}

func render(t *testing.T, write func(io.Writer) error) string {
	var text strings.Builder
	NewWithT(t).Expect(write(&text)).To(Succeed())
	return text.String()
}

func TestJUnitKeepsOutcomesApartAndSurvivesControlCharacters(t *testing.T) {
	g := NewWithT(t)
	result := sample()
	result.Incomplete = "interrupted"
	type problem struct {
		Message string `xml:"message,attr"`
	}
	var parsed struct {
		Failures []problem `xml:"testsuite>testcase>failure"`
		Errors   []problem `xml:"testsuite>testcase>error"`
		Skips    []problem `xml:"testsuite>testcase>skipped"`
	}
	g.Expect(xml.Unmarshal([]byte(render(t, result.WriteJUnit)), &parsed)).To(Succeed())
	g.Expect(parsed.Failures).To(HaveLen(1))
	g.Expect(parsed.Errors).To(HaveExactElements(HaveField("Message", HavePrefix("<img")), problem{"incomplete: interrupted"}))
	g.Expect(parsed.Skips).To(HaveExactElements(problem{"known defect BUG-1"}, HaveField("Message", HavePrefix("<img"))))
}

func TestUsersTextStaysText(t *testing.T) {
	g := NewWithT(t)
	result := sample()
	g.Expect(render(t, result.WriteHTML)).NotTo(MatchRegexp(`<img|<script>document|\x1b`))
	g.Expect(render(t, result.WriteMarkdown)).NotTo(MatchRegexp(`[^\\]<img|[^\\]\[a|\x1b`))
	g.Expect(render(t, result.WriteText)).NotTo(ContainSubstring("\x1b"))
	result.Subject.Name = "target"
	result.Cases[1].Remarks = []reports.Remark{{Level: reports.Error, File: "a,b.yaml", Line: 3, Text: markup}}
	g.Expect(render(t, result.WriteGitHub)).To(And(HavePrefix("::error file=a%2Cb.yaml,line=3,"), Not(ContainSubstring("\n::"))))
}

func TestCucumberCarriesEachOutcome(t *testing.T) {
	text := render(t, sample().WriteCucumber)
	for status, count := range map[string]int{"passed": 1, "failed": 2, "pending": 1, "skipped": 1} {
		NewWithT(t).Expect(strings.Count(text, `"status":"`+status+`"`)).To(Equal(count), status)
	}
}

func TestAFailedWriteLeavesEarlierReportsWhole(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	result := sample()
	g.Expect(reports.Save(dir, result.Files()...)).To(Succeed())
	before, _ := os.ReadDir(dir)
	broken := reports.File{Name: "junit.xml", Write: func(io.Writer) error { return errors.New("disk full") }}
	g.Expect(reports.Save(dir, append((&reports.Result{}).Files(), broken)...)).To(MatchError(ContainSubstring("disk full")))
	g.Expect(reports.Load(dir)).To(Equal(result))
	g.Expect(os.ReadDir(dir)).To(HaveLen(len(before)))

	g.Expect(os.WriteFile(filepath.Join(dir, reports.ResultFile), []byte(`{"version": 99}`), 0o600)).To(Succeed())
	g.Expect(reports.Load(dir)).Error().To(MatchError(ContainSubstring("format version 99")))
}

func TestMergeRefusesMissingDuplicateAndMismatchedShards(t *testing.T) {
	g := NewWithT(t)
	shard := func(index int, plan string) *reports.Result {
		return &reports.Result{Shard: &reports.Shard{Index: index, Count: 3, Plan: plan}, Cases: []reports.Case{{Line: index}}}
	}
	inOrder := []reports.Case{{Line: 0}, {Line: 1}, {Line: 2}}
	g.Expect(reports.Merge(shard(2, "p"), shard(0, "p"), shard(1, "p"))).To(HaveField("Cases", inOrder))
	g.Expect(reports.Merge(shard(0, "p"), shard(1, "p"))).Error().To(MatchError("shard 2/3 is missing"))
	g.Expect(reports.Merge(shard(0, "p"), shard(2, "p"))).Error().To(MatchError("shard 1/3 is missing"))
	g.Expect(reports.Merge(shard(0, "p"), shard(1, "p"), shard(1, "p"))).Error().To(MatchError("shard 1/3 is a duplicate"))
	g.Expect(reports.Merge(shard(0, "p"), shard(1, "p"), shard(2, "q"))).Error().To(MatchError(ContainSubstring("mismatched")))
	g.Expect(reports.Merge(sample())).Error().To(HaveOccurred())
}

func TestCompare(t *testing.T) {
	older := &reports.Result{Cases: []reports.Case{
		{Name: "a", Outcome: reports.Known},
		{Name: "b", Outcome: reports.Passed},
		{Name: "c", Outcome: reports.Failed},
		{Name: "d", Outcome: reports.Passed},
	}}
	newer := &reports.Result{Cases: []reports.Case{
		{Name: "a", Outcome: reports.Passed},
		{Name: "b", Outcome: reports.Failed},
		{Name: "c", Outcome: reports.Skipped},
		{Name: "e", Outcome: reports.Passed},
	}}
	var kinds []string
	for _, d := range reports.Compare(older, newer).Differences {
		kinds = append(kinds, d.Kind)
	}
	NewWithT(t).Expect(kinds).To(Equal([]string{"regressed", "fixed", "new", "gone", "changed"}))
}

func TestAPercentileNeedsEnoughSamples(t *testing.T) {
	g := NewWithT(t)
	m := &reports.Measurement{Rounds: []reports.Round{{}}}
	for ms := range 100 {
		m.Rounds[0].Latencies = append(m.Rounds[0].Latencies, float64(100-ms))
	}
	g.Expect(m.Percentile(50)).To(Equal("50.5 (40.0 to 61.0)"))
	g.Expect(m.Percentile(99)).To(Equal("-"))
}

func TestAFormatIsChosenByName(t *testing.T) {
	g := NewWithT(t)
	var format reports.Format
	g.Expect(format.Set("pdf")).To(MatchError("choose from cucumber, github, gitlab, html, json, junit, markdown, sarif, text"))
	for name := range strings.SplitSeq(reports.FormatNames(), ", ") {
		g.Expect(format.Set(name)).To(Succeed())
		var result, comparison strings.Builder
		g.Expect(format.Write(&result, sample())).To(Succeed())
		g.Expect(result.String()).To(ContainSubstring("failed"), name)
		g.Expect(format.WriteComparison(&comparison, reports.Compare(passedRun(), sample()))).To(Succeed())
		g.Expect(comparison.String()).To(ContainSubstring("new"), name)
	}
}

func TestACertificatesTextSaysWhyACheckDidNotPass(t *testing.T) {
	result := certified(reports.Failure)
	core := reports.Tally{Passed: 2, Failed: []string{"a"}, Waived: []string{"b"}, NotRun: []string{"c", "d"}}
	result.Certificate.Profiles = []reports.Profile{{Name: "olm", Result: reports.Failure, Core: core, Defects: []string{"BUG-1"}}}
	result.Certificate.Checks = []reports.Check{{Name: "a", Note: "why"}, {Name: "b", Note: "excused"}}
	want := "core: 2 passed, 1 failed, 1 waived, 2 not run; extended: none (BUG-1)\n    a: why\nSelf-issued certificate"
	NewWithT(t).Expect(render(t, result.WriteText)).To(ContainSubstring(want))
}

func TestDefectsSortByTheirNumbers(t *testing.T) {
	sorted := reports.SortDefects([]string{"D2", "BUG-10", "BUG-2", "BUG-10"})
	NewWithT(t).Expect(sorted).To(Equal([]string{"BUG-2", "BUG-10", "D2"}))
}

func TestABenchWithNoLoadPrintsNoTable(t *testing.T) {
	var text strings.Builder
	result := &reports.Result{Bench: &reports.Bench{Against: "reference"}}
	NewWithT(t).Expect(result.WriteText(&text)).To(Succeed())
	NewWithT(t).Expect(text.String()).NotTo(ContainSubstring("LOAD"))
}
