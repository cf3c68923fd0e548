package repository

import (
	"testing"

	. "github.com/onsi/gomega"
)

// withChart adds a chart of one Notebook, whose name is a value.
func (f files) withChart(folder string) files {
	f[folder+"/Chart.yaml"] = "apiVersion: v2\nname: lab\nversion: 1.0.0\n"
	f[folder+"/values.yaml"] = "name: default\nsuffix: ''"
	f[folder+"/templates/lab.yaml"] = "{{- /* A\ncomment */ -}}\n" + notebook("{{ .Values.name }}{{ .Values.suffix }} ")
	f[folder+"/templates/NOTES.txt"] = "no: y: aml"
	return f
}

func TestAChartIsRenderedWithItsDefaults(t *testing.T) {
	remote := unvisited(t)
	content := files{}.withChart("chart").withChart("shared")
	content["shared/Chart.yaml"] = "apiVersion: v2\nname: shared\nversion: 1.0.0\n"
	content["chart/Chart.yaml"] += "dependencies:\n- {name: shared, version: 1.0.0, repository: 'file://../shared'}\n" +
		"- {name: far, version: 1.0.0, repository: '" + remote + "'}"
	content["chart/values.yaml"] += "\nshared: {name: inner}"
	content["chart/values.schema.json"] = `{"$ref": "` + remote + `/schema.json"}`
	content["chart/templates/platform.yaml"] = `{{ if lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" ` +
		`"datascienceclusters.datasciencecluster.opendatahub.io" }}` + "\n" + platform("Managed") + "{{ end }}"
	g := inFolder(t, content)
	r := load(g, ".")
	g.Expect(outline(r)).To(ConsistOf("chart: default default-dsc inner"))
	g.Expect(problems(r)).To(ConsistOf(HavePrefix("chart/Chart.yaml:4: warning: remote")))
	cluster := r.Clusters[0]
	g.Expect(placeOf(cluster, cluster.Objects[0], "spec")).To(Equal("shared/templates/lab.yaml:6"))
	g.Expect(cluster.Doubt(cluster.Objects[1], "spec.template: Required value")).To(Equal(doubtNoValues.reason))
	g.Expect(cluster.Doubt(cluster.Objects[1], "unknown field")).To(BeEmpty())
}

func TestAChartThatCannotBeRenderedHidesNothing(t *testing.T) {
	for template, want := range map[string]string{
		`{{ required "give a host" .Values.host }}`: "warning: not built: Helm cannot render the chart: ",
		"{{ end }}": "error: not built: Helm cannot render the chart: parse error",
	} {
		g := inFolder(t, files{"chart/templates/more.yaml": "\n" + template, "a.yaml": profile}.withChart("chart"))
		r := load(g, ".")
		g.Expect(problems(r)).To(ConsistOf(HavePrefix("chart/templates/more.yaml:2: " + want)))
		g.Expect(outline(r)).To(ConsistOf(".: small"))
	}
}

func TestAKustomizationsChartsAreRendered(t *testing.T) {
	for settings, want := range map[string]string{
		"releaseName: a":                                                    "p-default",
		"valuesInline: {name: inline}":                                      "p-inline",
		"valuesFile: v.yaml":                                                "p-file-x",
		"additionalValuesFiles: [v.yaml]":                                   "p-file-x",
		"valuesFile: v.yaml, valuesInline: {name: i}":                       "p-i-x",
		"valuesFile: v.yaml, valuesInline: {name: i}, valuesMerge: merge":   "p-file-x",
		"valuesFile: v.yaml, valuesInline: {name: i}, valuesMerge: replace": "p-i",
	} {
		g := inFolder(t, files{
			"app/kustomization.yaml": "namePrefix: p-\nhelmCharts: [{name: lab, " + settings + "}]",
			"app/v.yaml":             "name: file\nsuffix: -x",
		}.withChart("app/charts/lab"))
		r := load(g, ".")
		g.Expect(problems(r)).To(BeEmpty())
		g.Expect(outline(r)).To(ConsistOf("app: "+want), settings)
		g.Expect(placeOf(r.Clusters[0], r.Clusters[0].Objects[0], "spec")).To(Equal("app/charts/lab/templates/lab.yaml:6"))
	}
}
