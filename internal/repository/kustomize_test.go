package repository

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
)

// unvisited returns the address of a server that fails the test if it is asked for anything.
func unvisited(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("%s was fetched", request.URL)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestACycleIsReportedOnce(t *testing.T) {
	for content, level := range map[string]string{profile: "error", configMap: "warning"} {
		g := inFolder(t, files{
			"a/kustomization.yaml": "resources: [../b, a.yaml]",
			"a/a.yaml":             content,
			"b/kustomization.yaml": "namePrefix: b-\nresources:\n- ../a",
		})
		want := "b/kustomization.yaml:3: " + level + ": cycle: kustomize cannot build a cycle: a includes b includes a"
		g.Expect(problems(load(g, "."))).To(ConsistOf(want))
	}
}

func TestAnOverlayInsideItsBaseIsACycle(t *testing.T) {
	g := inFolder(t, files{"app/prod/kustomization.yaml": "resources: [..]"}.withOverlay("app", profile))
	g.Expect(problems(load(g, "app/prod"))).To(ConsistOf(ContainSubstring("app/prod includes app, which is a folder above it")))
}

func TestAFieldIsFoundInThePatchThatSetsIt(t *testing.T) {
	g := inFolder(t, files{
		"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\npatches: [{path: patch.yaml}]",
		"prod/patch.yaml":         strings.Replace(profile, "spec: {}", "spec:\n  scheduling: {type: Node}", 1),
	}.withOverlay("base", profile))
	cluster := load(g, "prod").Clusters[0]
	g.Expect(placeOf(cluster, cluster.Objects[0])).To(Equal("base/a.yaml:1"))
	g.Expect(placeOf(cluster, cluster.Objects[0], "spec", "scheduling")).To(Equal("prod/patch.yaml:5"))
}

func TestAFieldIsFoundInAnInlineOrAJSONPatch(t *testing.T) {
	g := inFolder(t, files{
		"prod/kustomization.yaml": "resources: [../base]\npatches:\n- {path: patch.yaml, target: {kind: DataScienceCluster}}\n" +
			"- target: {kind: DataScienceCluster}\n  patch: |\n    - op: add\n      path: /spec/components/rey\n      value: {}",
		"prod/patch.yaml": "- op: replace\n  path: /spec/components/dashboard/managementState\n  value: Of",
	}.withOverlay("base", platform("Managed")))
	cluster := load(g, "prod").Clusters[0]
	g.Expect(placeOf(cluster, cluster.Objects[0], "spec", "components", "rey")).To(Equal("prod/kustomization.yaml:7"))
	g.Expect(placeOf(cluster, cluster.Objects[0], "spec", "components", "dashboard", "managementState")).To(Equal("prod/patch.yaml:2"))
	g.Expect(placeOf(cluster, cluster.Objects[0], "spec", "components")).To(Equal("base/a.yaml:5"))
}

func TestTextComesThroughABuildUnchanged(t *testing.T) {
	g := inFolder(t, files{
		"kustomization.yaml": "resources: [script.yaml]\nconfigMapGenerator: [{name: files, files: [notes.txt, sizes.yaml, twice.json]}]",
		"script.yaml":        configMap + "data:\n  run: |\n\n    echo hello\n",
		"notes.txt":          "a: b: {{ c",
		"sizes.yaml":         "size: 1e99999",
		"twice.json":         `{"a": 1, "a": 2}`,
	})
	r := load(g, ".")
	g.Expect(problems(r)).To(BeEmpty())
	g.Expect(api.Text(last(r).Objects[0].Unstructured, "data", "run")).To(Equal("\necho hello\n"))
	g.Expect(api.Text(last(r).Objects[1].Unstructured, "data", "notes.txt")).To(Equal("a: b: {{ c"))
}

func TestWhatCannotBeBuiltIsReportedAndTheRestIsRead(t *testing.T) {
	remote := unvisited(t)
	const withBase = "resources: [a.yaml]\n"
	const plugin = "apiVersion: example.test/v1\nkind: Secrets\nmetadata:\n  name: a\n  annotations:\n" +
		"    config.kubernetes.io/function: 'exec: {path: ./run.sh}'"
	beside := files{
		"app/a.yaml":                    profile,
		"app/broken.yaml":               "a: 1\nb: c: d",
		"app/huge.yaml":                 strings.Replace(notebook("huge"), "{}", "{limits: {cpu: '1e999999999'}}", 1),
		"app/plugin.yaml":               plugin,
		"app/secret.yaml.example":       "",
		"app/schema/kustomization.yaml": "openapi: {path: large.json}",
		"app/stray.yaml":                strings.Replace(configMap, "settings", "absent", 1),
		"app/twice.yaml":                configMap + "data: {}\ndata: {}",
		"outside.yaml":                  configMap,
	}
	for _, test := range []struct {
		kustomization, problem string
		inDoubt                bool
	}{
		{"resources:\n- a.yaml\n- " + remote + "/base", "kustomization.yaml:3: warning: remote", false},
		{"resources: [a.yaml, '" + remote + "']\npatches: [{path: stray.yaml}]", "kustomization.yaml:1: warning: remote", false},
		{withBase + "components: ['" + remote + "/part']", "kustomization.yaml:2: warning: remote", false},
		{withBase + "patches: [{path: '" + remote + "/p.yaml'}]", "kustomization.yaml:1: warning: not built", true},
		{withBase + "Components: ['" + remote + "/part']", "kustomization.yaml:1: warning: not built", true},
		{withBase + "helmCharts: [{name: tools, repo: '" + remote + "'}]", "kustomization.yaml:2: warning: remote", false},
		{withBase + "openapi: {path: large.json}", "kustomization.yaml:2: warning: not built: large.json cannot", false},
		{"resources: [a.yaml, schema]", "schema/kustomization.yaml:1: warning: not built: large.json cannot", false},
		{withBase + "generators: [plugin.yaml]", "kustomization.yaml:2: warning: plugin", false},
		{withBase + "transformers: [plugin.yaml]", "kustomization.yaml:2: warning: plugin", true},
		{withBase + "secretGenerator: [{name: s, envs: [.env]}]", "kustomization.yaml:2: warning: not built: .env does not", false},
		{withBase + "patches: [{path: stray.yaml}]", "kustomization.yaml:1: error: not built", true},
		{"resources: [a.yaml, secret.yaml]", "kustomization.yaml:1: warning: not built", false},
		{"resources: [a.yaml, ../outside.yaml]", "kustomization.yaml:1: warning: not built: it names a file outside", false},
		{"resources: [a.yaml, missing.yaml]", "kustomization.yaml:1: error: not built", false},
		{"resources: [a.yaml, broken.yaml]", "broken.yaml:2: error: not built", true},
		{"resources: [a.yaml, huge.yaml]", `huge.yaml:4: error: not built: quantity "1e999999999"`, true},
		{"resources: [a.yaml, twice.yaml]", "twice.yaml:5: error: duplicate key", false},
	} {
		t.Run(test.problem, func(t *testing.T) {
			content := maps.Clone(beside)
			content["app/kustomization.yaml"] = test.kustomization
			g := inFolder(t, content)
			r := load(g, "app/kustomization.yaml")
			g.Expect(problems(r)).To(ConsistOf(HavePrefix("app/" + test.problem)))
			g.Expect(outline(r)).To(ConsistOf("app: small"))
			g.Expect(r.Clusters[0].Doubt(r.Clusters[0].Objects[0], "refused") != "").To(Equal(test.inDoubt))
		})
	}
}

func TestThePatchesOfARemoteBaseAreStillRead(t *testing.T) {
	g := inFolder(t, files{
		"kustomization.yaml": "resources: ['https://user:token@example.test/base']\npatches:\n- path: platform.yaml\n" +
			"- {path: channel.yaml, target: {kind: Subscription, name: rhods-operator}}",
		"platform.yaml": platform("Managed"),
		"channel.yaml":  "- op: replace\n  path: /spec/channel\n  value: stable-3.4",
	})
	r := load(g, ".")
	cluster := r.Clusters[0]
	g.Expect(problems(r)).To(ConsistOf(ContainSubstring(`"https://example.test/base" is remote`)))
	g.Expect(cluster.Partial).To(BeTrue())
	g.Expect(placeOf(cluster, cluster.Objects[0], "spec", "components")).To(Equal("platform.yaml:5"))
	g.Expect(cluster.Doubt(cluster.Objects[0], "refused")).NotTo(BeEmpty())
	g.Expect(api.Text(cluster.Objects[1].Unstructured, "spec", "channel")).To(Equal("stable-3.4"))
}

func TestNoFileOutsideTheRepositoryIsRead(t *testing.T) {
	g := inFolder(t, files{
		"private.txt":             "private",
		"repo/.git/HEAD":          "",
		"repo/kustomization.yaml": "configMapGenerator: [{name: a, files: [../private.txt]}]",
	})
	r := load(g, "repo")
	g.Expect(problems(r)).To(ContainElement(ContainSubstring("private.txt is outside the repository")))
	g.Expect(last(r).Objects).To(BeEmpty())
}
