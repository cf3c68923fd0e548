package blackbox

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var slow = flag.Bool("slow", false, "also follow the parts of the manual that take minutes")

// maintainersSection returns the console blocks under one heading of the maintainer's walk-through.
func (u *user) maintainersSection(title string) []string {
	u.t.Helper()
	text := u.manual("(?s)\n## "+title+"\n(.*?)(?:\n## |$)", "docs/maintainers.md")[0]
	var blocks []string
	for _, rest := range strings.Split(text, "```console\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		blocks = append(blocks, block)
	}
	u.Expect(blocks).NotTo(BeEmpty(), title)
	return blocks
}

func TestTheReadmesFindingIsTrue(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.saveFiles("README.md")
	// The page on CI prints the same result again. The other two start no cluster.
	u.follow(u.blocks("console", "README.md", "docs/ci.md", "docs/releases.md", "docs/defects.md")...)
}

func TestTheWalkThroughOfGitOpsIsTrue(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.saveFiles("docs/gitops.md")
	u.follow(u.blocks("console", "docs/gitops.md")...)
}

func TestTheManualsFirstUpgradeIsTrue(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("platform.yaml", u.manual("(?s)(.+)", "docs/examples/upgrade/platform.yaml")[0])
	u.follow(u.blocks("console", "docs/upgrade.md")[0])
}

func TestTheWalkThroughOfAutomationIsTrue(t *testing.T) {
	_, err := exec.LookPath("kubectl")
	if err != nil {
		t.Skip("the page needs kubectl")
	}
	t.Parallel()
	u := newUser(t)
	defer u.run(0, "down", "--all")
	u.saveFiles("docs/automation.md")
	u.follow(u.blocks("console", "docs/automation.md")...)
}

func TestTheMaintainersRunIsTrue(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.follow(u.maintainersSection("Say how to start it")...)
	u.follow(u.maintainersSection("Run the suite")...)
}

func TestTheMaintainersFuzzAndBenchAreTrue(t *testing.T) {
	if !*slow {
		t.Skip("these take minutes: give -slow")
	}
	t.Parallel()
	u := newUser(t)
	u.follow(u.maintainersSection("Say how to start it")...)
	u.follow(u.maintainersSection("Look for other defects")...)
	u.follow(u.maintainersSection("Compare it with the last release")...)
}

func TestTheMaintainersCertificateIsTrueAndCannotBeForged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.follow(u.maintainersSection("Certify it")...)
	u.Expect(u.run(2, "keygen", "odhsim.key")).To(ContainSubstring("exists"))
	u.run(0, "keygen", "other")
	u.Expect(u.run(1, "verify", "odhsim-report", "--key", "other.pub")).To(ContainSubstring("signature does not match"))

	const certificate = "odhsim-report/certificate.yaml"
	u.write(certificate, strings.Replace(u.read(certificate), "\nresult: success", "\nresult: partial", 1))
	u.Expect(u.run(1, "verify", "odhsim-report", "--key", "odhsim.key.pub")).To(ContainSubstring("signature does not match"))
	u.Expect(os.Remove(u.path(certificate + ".minisig"))).To(Succeed())
	u.Expect(u.run(1, "verify", "odhsim-report")).To(ContainSubstring("the evidence gives success"))
}
