package repository

import (
	"testing"

	. "github.com/onsi/gomega"
)

func app(name, source, destination string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, " +
		"spec: {source: {repoURL: 'https://example.test/fork.git', " + source + "}, destination: {" + destination + "}}}\n"
}

func TestApplicationsSayWhatSharesACluster(t *testing.T) {
	g := inFolder(t, files{
		"argo/root.yaml": app("root", "path: apps", "server: '"+inCluster+"'"),
		"apps/all.yaml": app("a", "path: platform/one", "name: east") + app("b", "path: platform/two", "name: west") +
			app("c", "path: team, kustomize: {namePrefix: west-}", "name: west, namespace: team") +
			app("d", "path: chart, helm: {valueFiles: [/east.yaml], parameters: [{name: suffix, value: -x}]}", "name: east") +
			app("e", "path: plain, directory: {exclude: 'old*'}", "name: east") +
			app("f", "chart: far", "name: west"),
		"east.yaml":      "name: east",
		"plain/new.yaml": notebook("new"),
		"plain/old.yaml": configMap,
	}.withOverlay("platform/one", platform("Managed")).
		withOverlay("platform/two", platform("Removed")).
		withOverlay("team", notebook("lab")).
		withChart("chart"))
	r := load(g, ".")
	g.Expect(outline(r)).To(HaveExactElements("argo for east: default-dsc east-x new", "argo for west: default-dsc west-lab"))
	g.Expect(r.Clusters[0].Objects).To(HaveLen(3))
	g.Expect(r.Clusters[0].Partial).To(BeFalse())
	g.Expect(r.Clusters[1].Partial).To(BeTrue())
	g.Expect(r.Clusters[1].Objects[1].GetNamespace()).To(Equal("team"))
	g.Expect(placeOf(r.Clusters[1], r.Clusters[1].Objects[1], "spec")).To(Equal("team/a.yaml:4"))
}

func TestApplicationSetsAreWorkedOut(t *testing.T) {
	const directories = "{git: {directories: [{path: 'teams/*'}, {path: teams/c, exclude: true}]}}"
	for _, test := range []struct{ settings, path, want string }{
		{"generators: [{list: {elements: [{values: {team: a}}, {values: {team: c}}]}}]", "teams/{{ values.team }}", "a c"},
		{"generators: [" + directories + "]", "{{path}}", "a b"},
		{"generators: [" + directories + "]", "{{path[0]}}/{{path.basename}}", "a b"},
		{"goTemplate: true, generators: [" + directories + "]", "{{ .path.path | lower }}", "a b"},
		{"generators: [{git: {files: [{path: '**/team.json'}]}}]", "teams/{{team.folder}}", "b"},
		{"generators: [{matrix: {generators: [{clusters: {}}, " + directories + "]}}]", "{{path}}", "a b"},
		{"generators: [{scmProvider: {}}, {list: {elements: [{team: a}]}}]", "teams/{{team}}", "a"},
	} {
		g := inFolder(t, files{
			"argo/set.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: teams}, " +
				"spec: {" + test.settings + ", template: {spec: {source: {path: '" + test.path + "'}}}}}",
			"settings/team.json": `{"team": {"folder": "b"}}`,
		}.withOverlay("teams/a", notebook("a")).withOverlay("teams/b", notebook("b")).withOverlay("teams/c", notebook("c")))
		g.Expect(outline(load(g, "argo"))).To(ConsistOf("argo: "+test.want), test.settings)
	}
}
