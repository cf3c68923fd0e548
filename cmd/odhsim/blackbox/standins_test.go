package blackbox

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestStandInsAreNamedWhereTheyAnswered(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	target := strings.TrimSpace(u.run(0, "reference", "export", "target", "--release", "3.5"))
	feature, err := filepath.Abs("testdata/stand-ins.feature")
	u.Expect(err).NotTo(HaveOccurred())
	const named = "module widget, webhook hooks.odhsim.svc/admit"
	u.Expect(u.run(0, "run", "--target", target, feature)).To(ContainSubstring(named))

	ran := func(outcome reports.Outcome, standIns ...string) OmegaMatcher {
		return And(HaveField("Outcome", outcome), HaveField("StandIns", ConsistOf(standIns)))
	}
	u.Expect(u.result("odhsim-report").Cases).To(HaveExactElements(
		ran(reports.Passed),
		ran(reports.Passed, "webhook hooks.odhsim.svc/admit"),
		ran(reports.Passed, "module widget"),
		ran(reports.Skipped),
	))
	for _, report := range []string{"report.html", "summary.md", "junit.xml"} {
		u.Expect(u.read("odhsim-report/"+report)).To(ContainSubstring("module widget"), report)
	}
}
