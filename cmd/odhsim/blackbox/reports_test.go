package blackbox

import (
	"fmt"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/odhsim/odhsim/internal/reports"
)

func verdicts(result *reports.Result) (all []string) {
	for _, c := range result.Cases {
		all = append(all, c.Title()+" "+string(c.Outcome))
	}
	return all
}

func TestShardsMergedEqualTheWholeRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	run := []string{"run", "--tags", "@crds or @ADM-16 or @ADM-8 or @defect:BUG-2 or @defect:BUG-3"}
	u.run(0, append(run, "--out", "whole")...)
	for i := range 3 {
		u.run(0, append(run, "--shard", fmt.Sprint(i, "/3"), "--out", fmt.Sprint(i))...)
	}
	u.Expect(u.run(2, "report", "merge", "0", "2")).To(ContainSubstring("shard 1/3 is missing"))
	u.run(0, "report", "merge", "2", "0", "1", "--out", "merged")
	u.Expect(verdicts(u.result("merged"))).To(Equal(verdicts(u.result("whole"))))
	u.Expect(u.run(0, "report", "whole", "merged")).To(HavePrefix("0 regressed, 0 fixed, 0 new"))
}

func TestAFailureCanBeKeptAndRerun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const feature = "Feature: F\nScenario: sound\nThen the Namespace \"default\" exists\n" +
		"Scenario: wrong\nThen the Namespace %q already exists\n"
	session := u.start("run", "--keep", u.write("f.feature", fmt.Sprintf(feature, "none")))
	u.Eventually(session.Err).Should(gbytes.Say("Use it with kubectl"))
	u.Expect(u.path("odhsim-report/kubeconfig")).To(BeARegularFile())
	u.finish(session.Interrupt(), 1)
	u.Expect(u.result("odhsim-report").Incomplete).To(Equal("interrupted"))
	u.Expect(u.read("odhsim-report/report.html")).To(ContainSubstring("<h1>Incomplete"))

	u.write("f.feature", "\n"+fmt.Sprintf(feature, "default"))
	u.run(0, "run", "--rerun-failed")
	u.Expect(verdicts(u.result("odhsim-report"))).To(Equal([]string{"F: sound passed", "F: wrong passed"}))
}

func TestABaselineIsCompared(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, "bench", "toggle", "--rounds", "2", "--out", "base")
	u.Expect(u.read("base/bench.txt")).To(MatchRegexp(`BenchmarkLoads/toggle/size=1 1 \d+ ns/op`))
	frugal := u.result("base")
	for i := range frugal.Bench.Loads[0].Target.Rounds {
		frugal.Bench.Loads[0].Target.Rounds[i].Writes = 1
	}
	u.Expect(reports.Save(u.path("base"), frugal.Files()...)).To(Succeed())
	u.Expect(u.run(1, "bench", "toggle", "--rounds", "2", "--against", "base")).To(ContainSubstring("writes per change rose from 1.0"))
}

func TestTheDocumentedJobIsAccepted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	job, err := filepath.Abs("../../../docs/examples/indexed-job.yaml")
	u.Expect(err).NotTo(HaveOccurred())
	u.finish(u.up("--apply", job).Interrupt(), 0)
}
