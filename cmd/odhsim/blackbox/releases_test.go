//go:build thorough

package blackbox

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/release"
)

// differingScenarios returns a tag expression for what sets a release apart from the baseline.
func differingScenarios(r *release.Release) string {
	baseline := release.Baseline()
	tags := []string{"@crds"}
	for capability := range release.Capabilities() {
		if r.Has(capability) != baseline.Has(capability) {
			tags = append(tags, "@needs:"+string(capability), "@lacks:"+string(capability))
		}
	}
	for _, defect := range defects.Table {
		if r.HasDefect(defect.ID) != baseline.HasDefect(defect.ID) {
			tags = append(tags, "@defect:"+string(defect.ID))
		}
	}
	return strings.Join(tags, " or ")
}

func TestEachReleaseOfKMMPassesWithoutItsDefects(t *testing.T) {
	for _, k := range release.KMMs() {
		u := newUser(t)
		u.Expect(u.run(0, "run", "--kmm", k.Name, "--defects", "none", "--tags", "@preflight")).NotTo(ContainSubstring("Known defects"))
	}
}

// The conformance package runs the whole suite on the baseline, in the other flavour.
func TestEachReleasePassesItsScenarios(t *testing.T) {
	for _, r := range release.All() {
		if r == release.Baseline() {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			u := newUser(t)
			u.SetDefaultEventuallyTimeout(10 * time.Minute)
			args := []string{"run", "--release", r.Name, "--flavour", api.RHOAI.Name}
			if r != release.Newest() {
				args = append(args, "--tags", differingScenarios(r))
			}
			u.run(0, args...)
			u.Expect(u.result("odhsim-report").Subject).To(HaveField("Release", r.Version.String()))
		})
	}
}
