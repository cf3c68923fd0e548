package certify

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestAModuleAnswersForItsContractAloneAndNobodyElseDoes(t *testing.T) {
	g := NewWithT(t)
	claim := &reports.Claim{Implements: []string{"module"}, Setting: reports.Setting{Suite: suiteDigest(), PlatformRelease: "3.5.0"}}
	checks, err := Checks(*claim)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(checks).To(HaveEach(HaveField("Tags", ContainElement("@module"))))
	result := &reports.Result{Claim: claim}
	for _, c := range checks {
		result.Cases = append(result.Cases, reports.Case{ID: c.ID, Outcome: reports.Passed})
	}
	for outcome, want := range map[reports.Outcome]reports.Grade{reports.Passed: reports.Success, reports.Failed: reports.Failure} {
		result.Cases[0].Outcome = outcome
		certificate, err := Issue(result)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(certificate.Profiles).To(ConsistOf(And(HaveField("Name", "module"), HaveField("Result", want))))
		g.Expect(Verify(certificate)).To(Succeed())
	}

	platform, err := Issue(flawless(g))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(platform.Profiles).NotTo(ContainElement(HaveField("Name", "module")))
}
