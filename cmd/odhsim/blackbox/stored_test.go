package blackbox

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/certify"
	"github.com/odhsim/odhsim/internal/target"
)

// withStoredFiles gives a user a copy of what the first release wrote or documented.
func withStoredFiles(t *testing.T) *user {
	u := newUser(t)
	u.Expect(os.CopyFS(u.dir, os.DirFS("testdata/stored/v1"))).To(Succeed())
	return u
}

func TestStoredResultsOpenWhole(t *testing.T) {
	u := withStoredFiles(t)
	for _, dir := range []string{"run", "check", "fuzz", "bench"} {
		u.Expect(u.run(0, "report", dir, "-o", "json")).To(MatchJSON(u.read(dir+"/result.json")), dir)
		u.Expect(u.run(0, "report", dir, dir)).To(HavePrefix("0 regressed, 0 fixed, 0 new"), dir)
		// This renders every format, and shows that the folder still counts as odhsim's own.
		u.run(0, "report", dir, "--out", dir)
	}
}

func TestAStoredCertificateVerifiesAndAnEditedCopyDoesNot(t *testing.T) {
	u := withStoredFiles(t)
	verified := u.run(0, "verify", ".", "--key", "odhsim.key.pub")
	u.Expect(verified).To(And(ContainSubstring("It is signed by key"), ContainSubstring("earlier suite")))

	edited := strings.Replace(u.read("certificate.yaml"), "\nresult: failure", "\nresult: success", 1)
	u.write("certificate.yaml", edited)
	u.Expect(u.run(1, "verify", ".", "--key", "odhsim.key.pub")).To(ContainSubstring("signature does not match"))
	u.Expect(u.run(1, "verify", u.write("unsigned.yaml", edited))).To(ContainSubstring("the evidence gives failure"))
}

func TestAStoredTargetFileOpensWithAWaiverOfARetiredCheck(t *testing.T) {
	u := withStoredFiles(t)
	for _, name := range []string{"crd/bases", "rbac/role.yaml", "webhook/manifests.yaml"} {
		u.write(name, "")
	}
	for _, variable := range []string{"ODH_BINARY", "ODH_MANIFESTS", "ODH_CONFIG"} {
		t.Setenv(variable, u.dir)
	}
	const waiver = "waivers: [{check: 'Hardware fails: A shared GPU can be limited to one unit per container', reason: a reason}]\n"
	file, err := target.Load(u.path(u.write("target.yaml", u.read("target.yaml")+waiver)))
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(file.Defects).To(HaveLen(15))
	u.Expect(certify.CheckTarget(file)).To(Succeed())
}

func TestAStoredFindingFleetAndBaselineAreUsed(t *testing.T) {
	u := withStoredFiles(t)
	u.Expect(u.run(0, "run", "finding.feature", "--fleet", "fleet.yaml")).To(ContainSubstring("Known defects shown: BUG-24"))
	load := u.result("bench").Bench.Loads[0]
	// The status would depend on this machine's speed.
	u.Eventually(u.start("bench", load.Name, "--rounds", "1", "--against", "bench").Exited).Should(BeClosed())
	u.Expect(u.result("odhsim-report").Bench.Loads[0].Against).To(Equal(load.Target))
}
