package repository

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestTheConfigurationStatesTheClusters(t *testing.T) {
	g := inFolder(t, files{configName: `
version: 1
release: 3.4
exclude: [old]
clusters:
- name: prod
  paths: [platform, teams/*, chart]
  fleet: nvidia
  operators: [jobset]
  charts: [{path: chart, values: {name: prod}}]
- {name: dev, paths: [chart], release: "3.5"}
`}.withOverlay("platform", platform("Managed")).withOverlay("teams/a", notebook("a")).withOverlay("teams/b", notebook("b")).
		withOverlay("old", notebook("old")).withOverlay("new", notebook("new")).withChart("chart"))
	r := load(g, ".")
	g.Expect(outline(r)).To(HaveExactElements("prod: a b default-dsc prod", "dev: default", "new: new on a b default-dsc prod"))
	g.Expect(r.Clusters[0]).To(And(HaveField("Release", "3.4"), HaveField("Fleet", "nvidia"), HaveField("Operators", []string{"jobset"})))
	g.Expect(r.Clusters[0].Elsewhere).To(BeEmpty())
	g.Expect(r.Clusters[1].Release).To(Equal("3.5"))
	g.Expect(outline(load(g, "teams/a"))).To(HaveExactElements("prod: a on b default-dsc prod"))
}

func TestAFaultyConfigurationIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"release: 3.4":                                     ":1: the format version is missing",
		"version: 2":                                       `:1: format version "2"`,
		"version: 1\nclustres: []":                         `:2: unknown field "clustres"`,
		"version: 1\nrelease: latest":                      `:2: unknown release "latest"`,
		"version: 1\nfleet: missing.yaml":                  ":2: ",
		"version: 1\noperators:\n- jobset\n- jobsat":       ":4: ",
		"version: 1\nclusters:\n- {name: a}":               ":3: a cluster needs a name and paths",
		"version: 1\nclusters:\n- {name: a, paths: [b/*]}": `:3: nothing matches "b/*"`,
		"version: 1\ncharts:\n- {path: .}":                 `:3: "." holds no Chart.yaml`,
		"version: 1\nwaivers:\n- {topic: remote}":          ":3: a waiver needs a reason",
		"version: 1\nwaivers:\n- {reason: all is well}":    ":3: a waiver needs a path",
	} {
		g := inFolder(t, files{configName: content})
		g.Expect(Load([]string{"."}, testOptions())).Error().To(MatchError(HavePrefix(configName + want)))
	}
}

func TestAWaiverAcceptsOnlyWhatItNames(t *testing.T) {
	for conditions, accepts := range map[string]bool{
		"path: teams":                       true,
		"path: teams/b":                     false,
		"object: Notebook team/*":           true,
		"object: Notebook lab":              false,
		"field: spec.template":              true,
		"field: spec.temp":                  false,
		"topic: refused, text: no image":    true,
		"topic: refused, text: other":       false,
		"topic: refused, cluster: prod":     true,
		"topic: refused, cluster: dev":      false,
		"topic: defaulted, path: teams/a/*": false,
	} {
		g := inFolder(t, files{configName: "version: 1\nwaivers:\n- {reason: known, " + conditions + "}", "teams/a/a.yaml": profile})
		remark := &reports.Remark{Level: reports.Error, Topic: "refused", File: "teams/a/a.yaml", Field: "spec.template.spec"}
		remark.Text = "has no image"
		stale := load(g, ".").Waive([]reports.Finding{{Remark: remark, Input: "prod", Object: "Notebook team/lab"}})
		g.Expect(remark.Waiver == "known").To(Equal(accepts), conditions)
		if accepts {
			g.Expect(stale).To(BeEmpty())
			g.Expect(load(g, "teams/a/a.yaml").Waive(nil)).To(BeEmpty())
		} else {
			g.Expect(stale).To(ConsistOf(And(HaveField("Level", reports.Warning), HaveField("Line", 3))))
		}
	}
}

func TestAWaiverForAnUpgradeIsNotStaleInACheck(t *testing.T) {
	const waivers = "version: 1\nwaivers:\n- {reason: planned, topic: restarts, upgrade: true}\n- {reason: old, topic: restarts}"
	g := inFolder(t, files{configName: waivers, "a.yaml": profile})
	g.Expect(load(g, ".").Waive(nil)).To(ConsistOf(HaveField("Line", 4)))
}

// yamlFields returns the type of each field that a struct takes from YAML.
func yamlFields(of reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(of) {
		name := field.Tag.Get("yaml")
		if name != "" && !field.Anonymous {
			fields[name] = field.Type
		}
	}
	return fields
}

func TestTheSchemaForEditorsHasExactlyTheFields(t *testing.T) {
	g := NewWithT(t)
	data, err := os.ReadFile("../../docs/odhsim.schema.json")
	g.Expect(err).NotTo(HaveOccurred())
	var whole any
	g.Expect(json.Unmarshal(data, &whole)).To(Succeed())
	var compare func(schema any, of reflect.Type)
	compare = func(schema any, of reflect.Type) {
		if textAt(schema, "$ref") != "" {
			schema = valueAt(whole, strings.Split(textAt(schema, "$ref"), "/")[1:]...)
		}
		if of.Kind() == reflect.Slice {
			compare(valueAt(schema, "items"), of.Elem())
		}
		if of.Kind() != reflect.Struct {
			return
		}
		g.Expect(valueAt(schema, "additionalProperties")).To(BeFalse(), of.Name())
		g.Expect(slices.Sorted(maps.Keys(fieldsAt(schema, "properties")))).To(Equal(slices.Sorted(maps.Keys(yamlFields(of)))))
		for name, inner := range yamlFields(of) {
			compare(valueAt(schema, "properties", name), inner)
		}
	}
	compare(whole, reflect.TypeFor[config]())
}
