package repository

import (
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
)

func git(g *WithT, args ...string) string {
	command := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.test"}, args...)...)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := command.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}

func TestARevisionGivesEachClusterItsOldObjects(t *testing.T) {
	g := inFolder(t, files{".gitattributes": "platform export-ignore", "link.yaml": "-> team/a.yaml"}.
		withOverlay("platform", platform("Managed")+"---\n"+profile).withOverlay("team", notebook("lab")))
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	git(g, "init", "--quiet")
	git(g, "add", ".")
	git(g, "commit", "--quiet", "--message", "First")
	files{"platform/a.yaml": platform("Managed"), "added/a.yaml": notebook("added")}.write(g)
	status := git(g, "status", "--porcelain")

	r := load(g, ".")
	g.Expect(r.Follow(t.Context(), "HEAD")).To(Succeed())
	g.Expect(names(r.Clusters[0].Old)).To(Equal("default-dsc small"))
	g.Expect(names(r.Clusters[1].Old)).To(Equal("default-dsc lab small"))
	g.Expect(placeOf(r.Clusters[0], r.Clusters[0].Old[1])).To(Equal("HEAD:platform/a.yaml:9"))
	g.Expect(problems(r)).To(BeEmpty())

	added := load(g, "added")
	g.Expect(added.Follow(t.Context(), "HEAD")).To(Succeed())
	g.Expect(added.Clusters[0].Old).To(BeEmpty())

	for _, revision := range []string{"no-such-branch", "--all"} {
		g.Expect(load(g, ".").Follow(t.Context(), revision)).To(MatchError(ContainSubstring("no such Git revision")))
	}
	g.Expect(git(g, "status", "--porcelain")).To(Equal(status))
	g.Expect(os.ReadDir(temporary)).To(BeEmpty())
}

func TestTwoTreesArePairedByTheirPaths(t *testing.T) {
	g := inFolder(t, files{}.
		withOverlay("old/dev", platform("Removed")).
		withOverlay("old/prod", platform("Managed")+"---\n"+profile).
		withOverlay("old/test", platform("Managed")).
		withOverlay("new/dev", platform("Removed")).
		withOverlay("new/prod", platform("Managed")))
	r := load(g, "new")
	g.Expect(r.Follow(t.Context(), "old")).To(Succeed())
	g.Expect(names(r.Clusters[0].Old)).To(Equal("default-dsc"))
	g.Expect(names(r.Clusters[1].Old)).To(Equal("default-dsc small"))
	g.Expect(problems(r)).To(ConsistOf(ContainSubstring("nothing takes the place of the old old/test")))
}
