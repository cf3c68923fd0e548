package upgrade

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
)

func named(name string) *release.Release {
	r, _ := release.Named(name)
	return r
}

func cluster(t *testing.T, version, components string) manifest.Object {
	t.Helper()
	const format = "{apiVersion: datasciencecluster.opendatahub.io/%s, kind: DataScienceCluster, " +
		"metadata: {name: a}, spec: {components: %s}}"
	objects, err := manifest.Objects("dsc.yaml", fmt.Appendf(nil, format, version, components))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return objects[0]
}

func TestOnlySettingsThatHadAnEffectCountAsLost(t *testing.T) {
	const on = "managementState: Managed"
	written := cluster(t, "v1", "{ray: {"+on+", devFlags: {a: b}}, trustyai: {devFlags: {a: b}}, datasciencepipelines: {"+on+"}}")
	before := cluster(t, "v1", "{ray: {"+on+", devFlags: {a: b}, byDefault: 1, size: 1}, trustyai: {devFlags: {a: b}},"+
		"datasciencepipelines: {"+on+"}, codeflare: {managementState: Removed}}")
	after := cluster(t, "v2", "{ray: {"+on+", fresh: 1, size: 2}, trustyai: {fresh: 1}, aipipelines: {"+on+"}}")
	var got []string
	for _, found := range changedSettings(written, before.Unstructured, after.Unstructured, named("3.3")) {
		got = append(got, fmt.Sprint(found.Level, " ", found.Topic, " ", found.Text))
	}
	NewWithT(t).Expect(got).To(ConsistOf(
		`error lost spec.components.ray.devFlags is {"a":"b"}, and the upgrade drops it`,
		"warning changes spec.components.ray.size goes from 1 to 2",
		"note new defaults spec.components.ray.fresh = 1",
	))
}

func TestEachComponentOf34HasItsFateIn35(t *testing.T) {
	fates := map[string]string{}
	for _, component := range named("3.4").Components {
		fates[component.Kind] = fateOf(component, named("3.5").Components).Text
	}
	g := NewWithT(t)
	g.Expect(fates["Ray"]).To(BeEmpty())
	g.Expect(fates["Kserve"]).To(ContainSubstring("becomes a module"))
	g.Expect(fates["ModelController"]).To(HaveSuffix("a part of Kserve"))
	g.Expect(fates["ModelsAsService"]).To(HaveSuffix("a part of AIGateway"))
	g.Expect(fates["LlamaStackOperator"]).To(ContainSubstring("ogx takes its place"))
	g.Expect(fateOf(named("3.4").Components[0], nil).Level).To(Equal(reports.Error))
}

func TestAPatchLeavesOutWhatIsWaivedAndShowsNoOtherDocument(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	const text = "apiVersion: v1\nkind: A\nmetadata: {name: a}\nspec:\n  one: x\n  two: x\n---\n" +
		"data: {password: c2VjcmV0}\napiVersion: v1\nkind: Secret\nmetadata: {name: b}"
	g.Expect(os.WriteFile("my file.yaml", []byte(text), 0o600)).To(Succeed())
	objects, err := manifest.Load("my file.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	input := check.Input{Objects: objects}
	cures := &Cures{}
	var findings []reports.Finding
	for _, key := range []string{"one", "two"} {
		path := fieldpath.Path{"spec", key}
		remark := check.RemarkOn(input, objects[0], reports.Error, "lost", path, "it goes")
		cures.note(input, finding{Object: objects[0], Before: []manifest.Edit{{Path: path, Value: "z"}}}, remark)
		findings = append(findings, reports.Finding{Remark: &remark})
	}
	findings[0].Waiver = "we know"
	g.Expect(cures.Patches(findings)).To(Equal(&reports.Patches{
		Folder: ".",
		Before: "--- a/my file.yaml\t\n+++ b/my file.yaml\t\n@@ -5,3 +5,3 @@\n   one: x\n-  two: x\n+  two: z\n ---\n",
	}))
}

func TestNothingPassesInARehearsalThatEndsEarly(t *testing.T) {
	g := NewWithT(t)
	input := check.Input{Objects: []manifest.Object{cluster(t, "v2", "{}")}}
	first := check.Report{Cases: []reports.Case{check.CaseOf(input, input.Objects[0])}}
	g.Expect(newFindings(input, first, "3.3", &Cures{}).finish().Cases[0].Outcome).To(Equal(reports.Passed))
	ended := newFindings(input, first, "3.3", &Cures{})
	ended.leaveUnchecked("it is blocked")
	g.Expect(ended.finish().Cases[0].Outcome).To(Equal(reports.Skipped))
}
