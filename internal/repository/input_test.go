package repository

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

const (
	profile   = "apiVersion: infrastructure.opendatahub.io/v1\nkind: HardwareProfile\nmetadata: {name: small}\nspec: {}\n"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"
)

// inFolder moves the test into a folder with these files. Content that starts with "-> " makes a link.
func inFolder(t *testing.T, files map[string]string) *WithT {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		target, isLink := strings.CutPrefix(content, "-> ")
		if isLink {
			g.Expect(os.Symlink(target, name)).To(Succeed())
		} else {
			g.Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
		}
	}
	return g
}

func load(paths ...string) ([]Cluster, error) {
	holdsProfile := func(objects []manifest.Object) bool {
		return slices.ContainsFunc(objects, func(obj manifest.Object) bool { return obj.GetKind() == "HardwareProfile" })
	}
	return Load(paths, Options{Stdin: strings.NewReader(profile), Output: "repo/out", WorthJudging: holdsProfile})
}

func TestWhatIsPassedOverIsListed(t *testing.T) {
	g := inFolder(t, map[string]string{
		"elsewhere/profile.yaml":       profile,
		"repo/.draft.yaml":             profile,
		"repo/.git/config.yaml":        profile,
		"repo/.gitignore":              "out",
		"repo/.hidden/profile.yaml":    profile,
		"repo/README.md":               "text",
		"repo/base/kustomization.yaml": "resources: [profile.yaml]",
		"repo/base/profile.yaml":       profile,
		"repo/gone":                    "-> nowhere",
		"repo/linked":                  "-> ../elsewhere",
		"repo/linked.yaml":             "-> ../elsewhere/profile.yaml",
		"repo/out/kustomization.yaml":  "resources: [missing.yaml]",
		"repo/part/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamePrefix: a-",
		"repo/prod/forgotten.yaml":     profile,
		"repo/prod/kustomization.yaml": "resources: [../base]",
	})
	inputs, err := load("repo")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inputs).To(HaveExactElements(HaveField("Name", "repo/prod"), HaveField("Name", "repo")))
	g.Expect(inputs[1].Objects).To(HaveExactElements(HaveField("Source.File", "repo/linked.yaml")))
	g.Expect(inputs[1].PassedOver).To(Equal([]reports.Omission{
		{Path: "repo/.draft.yaml", Reason: reasonHiddenFile},
		{Path: "repo/.hidden", Reason: reasonHiddenFolder},
		{Path: "repo/base", Reason: reasonBase},
		{Path: "repo/gone", Reason: reasonBrokenLink},
		{Path: "repo/linked", Reason: reasonLink},
		{Path: "repo/out", Reason: reasonOutput},
		{Path: "repo/part", Reason: reasonComponent},
		{Path: "repo/prod/forgotten.yaml", Reason: reasonOrphan},
	}))
}

func TestWhatIsNamedIsRead(t *testing.T) {
	g := inFolder(t, map[string]string{
		".hidden/profile.yaml":    profile,
		"base/kustomization.yaml": "resources: [profile.yaml]",
		"base/profile.yaml":       profile,
		"elsewhere/profile.yaml":  profile,
		"linked":                  "-> elsewhere",
		"prod/kustomization.yaml": "resources: [../base]",
		"repo/out/profile.yaml":   profile,
	})
	inputs, err := load(".hidden", "linked", "repo/out", "-", "prod", "./base/")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inputs).To(HaveExactElements(HaveField("Name", "base"), HaveField("Name", "prod"), HaveField("Objects", HaveLen(4))))
	g.Expect(inputs[2].PassedOver).To(BeEmpty())
}

func TestAnObjectWithoutAKindIsAnError(t *testing.T) {
	g := inFolder(t, map[string]string{
		"missing.yaml": strings.Replace(profile, "kind: HardwareProfile", "", 1),
		"empty.yaml":   strings.Replace(profile, "HardwareProfile", "", 1),
	})
	for _, file := range []string{"missing.yaml", "empty.yaml"} {
		_, err := load(file)
		g.Expect(err).To(MatchError(file + ":1: an object needs both an apiVersion and a kind"))
	}
}
