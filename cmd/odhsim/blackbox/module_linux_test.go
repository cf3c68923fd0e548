package blackbox

import (
	"os"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/image/imagetest"
	"github.com/odhsim/odhsim/internal/reports"
)

// newModuleAuthor returns a user whose folder is a module's project, with its binary built.
func newModuleAuthor(t *testing.T) *user {
	u := newUser(t)
	// One command runs a dozen scenarios, each with pods.
	u.SetDefaultEventuallyTimeout(3 * patience)
	u.Expect(os.CopyFS(u.dir, os.DirFS("testdata/module"))).To(Succeed())
	u.buildModule("bin/module", "CGO_ENABLED=0")
	return u
}

// initTarget writes target.yaml. The operator is quick, so it is given little time to settle.
func (u *user) initTarget(args ...string) {
	u.t.Helper()
	u.run(0, append([]string{"target", "init"}, args...)...)
	u.write("target.yaml", u.read("target.yaml")+"settle: 100ms\n")
}

// initBundleTarget packs the binary as an image, and writes the target of the bundle.
func (u *user) initBundleTarget() {
	u.t.Helper()
	files := []imagetest.File{{Name: "manager", Content: u.read("bin/module")}, {Name: "opt/manifests/operand"}}
	built := imagetest.New(u.t, v1.Config{Entrypoint: []string{"/manager"}}, files)
	u.Expect(tarball.WriteToFile(u.path("image.tar"), name.MustParseReference("example.test/widgets:v1"), built)).To(Succeed())
	u.initTarget("bundle", "--archive", "image.tar")
}

const bundleFeature = `Feature: A bundle
  Scenario: Its own webhook answers
    When I try to apply:
      """
      {apiVersion: v1, kind: PodTemplate, metadata: {name: a}, template: {spec: {containers: [{name: a, image: a}]}}}
      """
    Then it is refused saying "refused by widgets-"
    And the ClusterServiceVersion "widget-operator.v1.2.3" in "$(home)" has status {phase: Succeeded}
`

func TestAModuleIsCertifiedFromItsCheckout(t *testing.T) {
	t.Parallel()
	u := newModuleAuthor(t)
	u.initTarget(".", "--binary", "bin/module", "--release", "0.1.0")
	u.Expect(u.run(2, "target", "init", ".", "--binary", "bin/module")).To(ContainSubstring("replaces no file"))

	u.Expect(u.run(0, "certify", "--target", "target.yaml")).To(ContainSubstring("Self-issued certificate of example 0.1.0: success"))
	certificate := u.result("odhsim-report").Certificate
	u.Expect(certificate.Profiles).To(ConsistOf(HaveField("Name", "module")))
	u.Expect(certificate.Checks).To(HaveEach(HaveField("Outcome", reports.Passed)))
	u.Expect(certificate.Claim.Images).To(HaveKeyWithValue("example.test/module", HavePrefix("h1:")))
	u.run(0, "verify", "odhsim-report")
}

func TestAModuleThatNoReleaseHasIsInstalledFromItsBundle(t *testing.T) {
	t.Parallel()
	u := newModuleAuthor(t)
	u.initBundleTarget()
	output := u.run(0, "run", "--target", "target.yaml", u.write("bundle.feature", bundleFeature), "builtin:module/removal.feature")
	u.Expect(output).To(ContainSubstring("3 passed"))
}
