package repository

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTeamsShareOneClusterOnTheTreesPlatform(t *testing.T) {
	content := files{}.withOverlay("platform", platform("Managed")+"---\n"+profile).withOverlay("operator", subscription("stable-3.4"))
	for i := range 30 {
		content.withOverlay(fmt.Sprintf("teams/%02d", i), notebook(fmt.Sprint("lab-", i)))
	}
	g := inFolder(t, content)
	r := load(g, ".")
	g.Expect(outline(r)).To(HaveExactElements(
		"platform: default-dsc small",
		MatchRegexp(`^teams/00 and 29 more: .* on default-dsc small$`)))
	g.Expect(r.Clusters[1].Guessed).To(BeFalse())
	g.Expect(r.Clusters[1].Paths).To(HaveLen(30))
	g.Expect(r.Clusters[1].Installers).To(ConsistOf(HaveField("Path", "operator")))
	g.Expect(names(r.Clusters[0].Elsewhere)).To(ContainSubstring("lab-29"))
}

func TestPlainFilesInOtherFoldersAreOnTheOnlyCluster(t *testing.T) {
	g := inFolder(t, files{"platform/a.yaml": platform("Managed"), "settings/a.yaml": configMap})
	g.Expect(load(g, ".").Clusters[0].Given).To(HaveLen(1))
	files{"second/a.yaml": platform("Removed")}.write(g)
	g.Expect(load(g, ".").Clusters[0].Given).To(BeEmpty())
}

func TestAlternativesDoNotShareACluster(t *testing.T) {
	g := inFolder(t, files{
		"samples/off.yaml": platform("Removed"),
		"samples/on.yaml":  strings.Replace(platform("Managed"), "default-dsc", "other", 1),
	}.withOverlay("team/a", notebook("lab")).withOverlay("team/b", notebook("lab")+"status: {}"))
	g.Expect(outline(load(g, "samples"))).To(HaveExactElements("samples/off.yaml: default-dsc", "samples/on.yaml: other"))
	g.Expect(outline(load(g, "team"))).To(HaveExactElements("team/a: lab", "team/b: lab"))
	g.Expect(outline(load(g, "samples/off.yaml", "samples/on.yaml"))).To(ConsistOf(HaveSuffix(": default-dsc other")))
}

func TestAnOverlayGoesToTheNearestPlatform(t *testing.T) {
	g := inFolder(t, files{}.
		withOverlay("platform/dev", platform("Removed")).
		withOverlay("platform/prod", platform("Managed")+"---\n"+profile).
		withOverlay("team/prod", notebook("lab")))
	r := load(g, ".")
	g.Expect(outline(r)).To(ContainElement("team/prod: lab on default-dsc small"))
	g.Expect(r.Clusters[2].Guessed).To(BeTrue())
}

func TestEqualOverlaysAreJudgedOnce(t *testing.T) {
	g := inFolder(t, files{
		"a/kustomization.yaml": "resources: [../base]",
		"b/kustomization.yaml": "resources: [../base, role.yaml]",
		"b/role.yaml":          "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}}",
		"c/kustomization.yaml": "resources: [../base, settings.yaml]",
		"c/settings.yaml":      configMap,
	}.withOverlay("base", platform("Managed")))
	r := load(g, ".")
	g.Expect(outline(r)).To(HaveExactElements("a: default-dsc", "c: default-dsc"))
	g.Expect(r.Clusters[0].Paths).To(Equal([]string{"a", "b"}))
}
