package repository

import (
	"fmt"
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

func platform(dashboard string) string {
	return "apiVersion: datasciencecluster.opendatahub.io/v2\nkind: DataScienceCluster\nmetadata: {name: default-dsc}\n" +
		"spec:\n  components:\n    dashboard:\n      managementState: " + dashboard + "\n"
}

func notebook(name string) string {
	return "apiVersion: kubeflow.org/v1\nkind: Notebook\nmetadata: {name: " + name + "}\nspec: {}\n"
}

func subscription(channel string) string {
	return "apiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\nmetadata: {name: rhods-operator}\n" +
		"spec: {name: rhods-operator, channel: " + channel + "}\n"
}

// files maps paths to their content. Content that starts with "-> " makes a link.
type files map[string]string

// withOverlay adds a kustomization of one file.
func (f files) withOverlay(folder, content string) files {
	f[folder+"/kustomization.yaml"] = "resources: [a.yaml]"
	f[folder+"/a.yaml"] = content
	return f
}

func (f files) write(g *WithT) {
	for name, content := range f {
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		target, isLink := strings.CutPrefix(content, "-> ")
		if isLink {
			g.Expect(os.Symlink(target, name)).To(Succeed())
		} else {
			g.Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
		}
	}
}

// inFolder moves the test into a folder with these files.
func inFolder(t *testing.T, content files) *WithT {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	content.write(g)
	return g
}

func isJudged(obj manifest.Object) bool {
	return slices.Contains([]string{"DataScienceCluster", "HardwareProfile", "Notebook"}, obj.GetKind())
}

func testOptions() Options {
	worthJudging := func(objects []manifest.Object) bool { return slices.ContainsFunc(objects, isJudged) }
	return Options{Stdin: strings.NewReader(notebook("piped")), Output: "repo/out", WorthJudging: worthJudging}
}

func load(g *WithT, paths ...string) *Repository {
	r, err := Load(paths, testOptions())
	g.Expect(err).NotTo(HaveOccurred())
	return r
}

func names(objects []manifest.Object) string {
	var all []string
	for _, obj := range objects {
		if isJudged(obj) {
			all = append(all, obj.GetName())
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// outline gives each cluster that has something to judge as "NAME: OBJECTS", with " on GIVEN" if it runs on others.
func outline(r *Repository) []string {
	var lines []string
	for _, cluster := range r.judged() {
		line := cluster.Name + ": " + names(cluster.Objects)
		if names(cluster.Given) != "" {
			line += " on " + names(cluster.Given)
		}
		lines = append(lines, line)
	}
	return lines
}

func last(r *Repository) Cluster { return r.Clusters[len(r.Clusters)-1] }

func problems(r *Repository) []string {
	var lines []string
	for _, problem := range last(r).Problems {
		lines = append(lines, problem.String())
	}
	return lines
}

func placeOf(cluster Cluster, obj manifest.Object, path ...string) string {
	file, line := cluster.Locate(obj, path...)
	return fmt.Sprintf("%s:%d", file, line)
}

func TestWhatIsPassedOverIsListed(t *testing.T) {
	g := inFolder(t, files{
		"elsewhere/lab.yaml":           notebook("lab"),
		"repo/.draft.yaml":             profile,
		"repo/.git/config.yaml":        profile,
		"repo/.gitignore":              "out",
		"repo/.hidden/profile.yaml":    profile,
		"repo/README.md":               "text",
		"repo/gone":                    "-> nowhere",
		"repo/linked":                  "-> ../elsewhere",
		"repo/linked.yaml":             "-> ../elsewhere/lab.yaml",
		"repo/out/kustomization.yaml":  "resources: [missing.yaml]",
		"repo/part/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamePrefix: a-",
		"repo/prod/forgotten.yaml":     configMap,
		"repo/prod/kustomization.yaml": "resources: [../base]",
	}.withOverlay("repo/base", profile))
	r := load(g, "repo")
	g.Expect(outline(r)).To(Equal([]string{"repo/prod and 1 more: lab small"}))
	g.Expect(last(r).PassedOver).To(Equal([]reports.Omission{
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
	g := inFolder(t, files{
		".hidden/a.yaml":          notebook("hidden"),
		"elsewhere/a.yaml":        notebook("linked"),
		"linked":                  "-> elsewhere",
		"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-",
		"repo/out/a.yaml":         notebook("out"),
	}.withOverlay("base", profile))
	r := load(g, ".hidden", "linked", "repo/out", "-", "prod", "./base/")
	g.Expect(outline(r)).To(ConsistOf(HaveSuffix(": hidden linked out piped prod-small small")))
	g.Expect(last(r).PassedOver).To(BeEmpty())
}

func TestPatternsExclude(t *testing.T) {
	g := inFolder(t, files{"repo/a/x.yaml": notebook("ax"), "repo/a/b/y.yaml": notebook("aby"), "repo/b/z.yml": notebook("bz")})
	for pattern, want := range map[string]string{
		"b": "ax", "b/": "ax", "./b": "aby ax", "repo/a": "bz", "a/*.yaml": "aby bz", "**/y.yaml": "ax bz",
		"*.yml": "aby ax", "c": "aby ax bz",
	} {
		options := testOptions()
		options.Exclude = []string{pattern}
		r, err := Load([]string{"repo"}, options)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(names(r.Clusters[0].Objects)).To(Equal(want), pattern)
	}
}

func TestABrokenFileHidesNothing(t *testing.T) {
	for _, test := range []struct{ name, content, problem, judged string }{
		{"duplicate key", notebook("b") + "spec: {}", `b.yaml:5: error: duplicate key: duplicate key "spec"`, "b small"},
		{"syntax", notebook("b") + "---\n" + notebook("c") + "x: y: z", "b.yaml:10: error: unreadable", "b small"},
		{"no kind", strings.Replace(profile, "kind: HardwareProfile", "", 1), "b.yaml:1: error: unreadable: an object needs", "small"},
		{"template", notebook("b") + "{{ if .Values.x }}\nx: y", "b.yaml:5: warning: unreadable: this is an unrendered", "small"},
		{"another team's", configMap + "x: y: z", "b.yaml:4: warning: unreadable", "small"},
	} {
		t.Run(test.name, func(t *testing.T) {
			g := inFolder(t, files{"a.yaml": profile, "b.yaml": test.content, "settings.json": "{// no manifest\n"})
			r := load(g, ".")
			g.Expect(problems(r)).To(ConsistOf(HavePrefix(test.problem)))
			g.Expect(names(r.Clusters[0].Objects)).To(Equal(test.judged))
		})
	}
}

func TestANamedFileMustBeReadable(t *testing.T) {
	g := inFolder(t, files{"half.yaml": strings.Replace(profile, "HardwareProfile", "", 1), "broken.yaml": "x: y: z"})
	g.Expect(Load([]string{"half.yaml"}, testOptions())).Error().To(MatchError(HavePrefix("half.yaml:1: an object needs both")))
	g.Expect(Load([]string{"broken.yaml"}, testOptions())).Error().To(MatchError(HavePrefix("broken.yaml:1: ")))
}

func TestOnlyWhatIsDeployedAsWrittenIsCertain(t *testing.T) {
	g := inFolder(t, files{
		"plain/lab.yaml":       notebook("lab"),
		"plain/vars.yaml":      notebook("'${USER}'"),
		"plain/lab-patch.yaml": notebook("patch"),
		"prod/forgotten.yaml":  notebook("forgotten"),
	}.withOverlay("prod", profile))
	doubts := map[string]string{}
	for _, cluster := range load(g, ".").Clusters {
		for _, obj := range cluster.Objects {
			doubts[obj.GetName()] = cluster.Doubt(obj, fmt.Sprintf("Invalid value: %q", obj.GetName()))
		}
		g.Expect(names(cluster.Elsewhere)).NotTo(ContainSubstring("forgotten"))
	}
	g.Expect(doubts).To(Equal(map[string]string{
		"lab": "", "small": "", "${USER}": "${USER} looks like a placeholder", "patch": doubtPatch.reason, "forgotten": doubtUnused.reason,
	}))
}
