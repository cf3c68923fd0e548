package job

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"github.com/odhsim/odhsim/internal/fuzz"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/suite"
)

// newTestJob returns a job with two settings, and all that it prints.
func newTestJob(t *testing.T) (*Job, *bytes.Buffer) {
	settings := &Settings{Flags: pflag.NewFlagSet("test", pflag.ContinueOnError)}
	settings.Flags.StringVar(&settings.Defects, "defects", "known", "")
	settings.Flags.StringSliceVar(&settings.Prerequisites, "operators", nil, "")
	output := &bytes.Buffer{}
	return &Job{Command: "run", Settings: settings, Out: filepath.Join(t.TempDir(), "out"), Stdout: output, Stderr: output}, output
}

// performWith has a job find these outcomes, and then end with failure.
func performWith(j *Job, failure error, outcomes ...reports.Outcome) error {
	return j.perform(func() error {
		j.result.Subject.Name = "target"
		for _, outcome := range outcomes {
			j.result.Cases = append(j.result.Cases, reports.Case{Suite: "F", Name: "S", Outcome: outcome})
		}
		return failure
	}, j.printText)
}

func verdictIn(t *testing.T, dir string) string {
	result, err := reports.Load(dir)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return result.Verdict()
}

func TestTheErrorAndTheStoredVerdictAgree(t *testing.T) {
	for _, row := range []struct {
		outcome      reports.Outcome
		failure      error
		err, verdict string
	}{
		{reports.Passed, nil, "", "Passed"},
		{reports.Known, nil, "", "Only known defects"},
		{reports.Failed, nil, "findings", "Failed"},
		{reports.Errored, nil, "1 cases could not be run", "Failed"},
		{reports.Skipped, nil, "nothing was tested", "Incomplete"},
		{reports.Passed, ErrInterrupted, "interrupted", "Incomplete"},
	} {
		g := NewWithT(t)
		j, _ := newTestJob(t)
		err := performWith(j, row.failure, row.outcome)
		if row.err == "" {
			g.Expect(err).NotTo(HaveOccurred())
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(row.err)))
		}
		g.Expect(verdictIn(t, j.Out)).To(Equal(row.verdict))
	}
}

func TestBadInputWithdrawsTheEarlierPass(t *testing.T) {
	ctx := t.Context()
	for want, command := range map[string]func(*Job) error{
		"no-such.feature":    func(j *Job) error { return j.Run(ctx, RunOptions{Paths: []string{"no-such.feature"}}) },
		"no-such.yaml":       func(j *Job) error { return j.Check(ctx, CheckOptions{Paths: []string{"no-such.yaml"}}) },
		"no-such-crds":       func(j *Job) error { return j.Fuzz(ctx, fuzz.Options{Rounds: 1, CRDPath: "no-such-crds"}) },
		"must be at least 1": func(j *Job) error { return j.Bench(ctx, BenchOptions{}) },
		"no-such-baseline": func(j *Job) error {
			return j.Bench(ctx, BenchOptions{Rounds: 1, Scale: 1, Threshold: 1, Against: "no-such-baseline"})
		},
		"no-such-shard": func(j *Job) error { return j.Merge([]string{"no-such-shard"}) },
		"no-such-target": func(j *Job) error {
			j.Settings.Target = "no-such-target"
			return j.Certify(ctx, 0)
		},
		"unknown defect": func(j *Job) error {
			j.Settings.Defects = "BUG-0"
			return j.Run(ctx, RunOptions{Tags: "@crds"})
		},
	} {
		g := NewWithT(t)
		earlier, _ := newTestJob(t)
		g.Expect(performWith(earlier, nil, reports.Passed)).To(Succeed())
		j, _ := newTestJob(t)
		j.Out = earlier.Out
		g.Expect(command(j)).To(MatchError(ContainSubstring(want)))
		g.Expect(verdictIn(t, j.Out)).To(Equal("Incomplete"), want)
	}
}

func TestShardsCoverTheWorkOnceAndMerge(t *testing.T) {
	g := NewWithT(t)
	all, err := suite.Select(nil, "")
	g.Expect(err).NotTo(HaveOccurred())
	seen := map[string]int{}
	var folders []string
	for _, part := range []string{"1/3", "2/3", "3/3"} {
		j, _ := newTestJob(t)
		g.Expect(j.Shard.Set(part)).To(Succeed())
		for _, check := range j.Shard.shareOf(all) {
			seen[check.Title()]++
		}
		g.Expect(performWith(j, nil, reports.Skipped)).To(Succeed(), "one shard may rightly test nothing")
		folders = append(folders, j.Out)
	}
	g.Expect(seen).To(And(HaveLen(len(all)), HaveEach(1)))
	merging, _ := newTestJob(t)
	g.Expect(merging.Merge(folders)).To(MatchError(ContainSubstring("nothing was tested")))
	g.Expect(new(Shard).Set("4/3")).NotTo(Succeed())
}

func TestAComparisonFailsOnlyIfSomethingGotWorse(t *testing.T) {
	g := NewWithT(t)
	passed, _ := newTestJob(t)
	failed, _ := newTestJob(t)
	g.Expect(performWith(passed, nil, reports.Passed)).To(Succeed())
	g.Expect(performWith(failed, nil, reports.Failed)).To(MatchError(ErrFindings))

	j, output := newTestJob(t)
	g.Expect(j.Compare(failed.Out, passed.Out, reports.Text)).To(Succeed())
	g.Expect(output.String()).To(ContainSubstring("0 regressed, 1 fixed"))
	g.Expect(j.Compare(passed.Out, failed.Out, "junit")).To(MatchError(ErrFindings))
	g.Expect(output.String()).To(ContainSubstring("<failure"))
	g.Expect(passed.Compare(passed.Out, failed.Out, reports.Text)).To(MatchError(ContainSubstring("would replace")))
	g.Expect(j.Render(passed.Out, "markdown")).To(Succeed())
	g.Expect(verdictIn(t, j.Out)).To(Equal("Passed"))
}

func TestARerunGetsTheEarlierSettingsUnlessOthersAreGiven(t *testing.T) {
	g := NewWithT(t)
	earlier := &reports.Result{Settings: map[string]string{"defects": "none", "operators": "jobset,kueue"}}
	j, _ := newTestJob(t)
	g.Expect(j.Settings.restore(earlier)).To(BeFalse())
	g.Expect(j.Settings.asWords()).To(Equal("--defects=none --operators=jobset,kueue"))

	j, _ = newTestJob(t)
	g.Expect(j.Settings.Flags.Set("defects", "BUG-1")).To(Succeed())
	g.Expect(j.Settings.restore(earlier)).To(BeTrue())
	g.Expect(j.Settings.Defects).To(Equal("BUG-1"))

	j, _ = newTestJob(t)
	unrecorded := &reports.Result{Cases: []reports.Case{{Rerun: "odhsim run a.feature:2 --target=mine.yaml"}}}
	g.Expect(j.Settings.restore(unrecorded)).Error().To(MatchError(HaveSuffix("--target=mine.yaml")))
}

func TestARerunFindsAScenarioThatHasMovedOrBeenRenamed(t *testing.T) {
	g := NewWithT(t)
	file := filepath.Join(t.TempDir(), "a.feature")
	const feature = "Feature: F\n\nScenario: moved\nThen it is admitted\n@id:x\nScenario: renamed\nThen it is admitted\n"
	g.Expect(os.WriteFile(file, []byte(feature), 0o600)).To(Succeed())
	earlier := &reports.Result{Cases: []reports.Case{
		{Suite: "F", Name: "moved", File: file, Line: 99, Outcome: reports.Failed},
		{ID: "x", Suite: "F", Name: "its old name", File: file, Outcome: reports.Skipped, Unfinished: true},
		{Suite: "F", Name: "gone, but it passed", File: file, Outcome: reports.Passed},
	}}
	g.Expect(failedIn(earlier, nil)).To(HaveExactElements(HaveField("Line", 3), HaveField("Line", 6)))
	earlier.Cases[2].Outcome = reports.Failed
	g.Expect(failedIn(earlier, nil)).Error().To(MatchError(ContainSubstring("no longer has the scenario")))
}

func TestARerunKeepsPassesOnlyForTheSameTarget(t *testing.T) {
	g := NewWithT(t)
	earlier := []reports.Case{{Name: "a", Outcome: reports.Passed}, {Name: "b", Outcome: reports.Failed}}
	rerun := []reports.Case{{Name: "b", Outcome: reports.Passed}}
	g.Expect(withRerun(earlier, rerun, false)).To(Equal([]reports.Case{{Name: "a", Outcome: reports.Passed, Kept: true}, rerun[0]}))
	g.Expect(withRerun(earlier, rerun, true)).To(HaveExactElements(HaveField("Outcome", reports.Skipped), rerun[0]))
}

func TestTheLogAppearsAtTheFirstWriteAndStopsAtItsLimit(t *testing.T) {
	g := NewWithT(t)
	log := &boundedLog{path: filepath.Join(t.TempDir(), "target.log")}
	g.Expect(log.path).NotTo(BeAnExistingFile())
	_, err := log.Write([]byte("first\n"))
	log.written = logLimit
	_, later := log.Write([]byte("too much\n"))
	g.Expect(errors.Join(err, later)).To(Succeed())
	log.close()
	text, _ := os.ReadFile(log.path)
	g.Expect(string(text)).To(And(ContainSubstring("first"), ContainSubstring("reached its limit"), Not(ContainSubstring("too much"))))
}

func TestProgressIsALineForEachCaseOutsideATerminal(t *testing.T) {
	var output strings.Builder
	newProgress(&output, 2).add(reports.Case{Suite: "F", Name: "S", Outcome: reports.Known, Defects: []string{"BUG-1"}})
	NewWithT(t).Expect(output.String()).To(Equal("[1/2] known BUG-1: F: S (0.0s)\n"))
}
