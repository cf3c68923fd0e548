package repository

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

func TestACycleAmongPlatformObjectsIsReportedOnce(t *testing.T) {
	g := inFolder(t, map[string]string{
		"a/kustomization.yaml": "resources: [../b, profile.yaml]",
		"a/profile.yaml":       profile,
		"b/kustomization.yaml": "namePrefix: b-\nresources:\n- ../a",
	})
	inputs, err := load(".")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inputs).To(HaveLen(1))
	g.Expect(inputs[0].Problems[0].Text).To(Equal("kustomize cannot build a cycle: a includes b includes a"))
	g.Expect(inputs[0].PassedOver).To(BeEmpty())
}

func TestAnOverlayInsideItsBaseIsACycle(t *testing.T) {
	g := inFolder(t, map[string]string{
		"app/kustomization.yaml":      "resources: [profile.yaml]",
		"app/profile.yaml":            profile,
		"app/prod/kustomization.yaml": "resources: [..]",
	})
	inputs, err := load("app/prod")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inputs[0].Problems[0].Text).To(ContainSubstring("app/prod includes app, which is a folder above it"))
}

func TestACycleAmongOtherObjectsIsPassedOver(t *testing.T) {
	g := inFolder(t, map[string]string{"a/kustomization.yaml": "resources: [., settings.yaml]", "a/settings.yaml": configMap})
	inputs, err := load(".")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inputs[0].Problems).To(BeEmpty())
	g.Expect(inputs[0].PassedOver).To(ConsistOf(reports.Omission{Path: "a", Reason: reasonIdleCycle}))
}

func TestAFieldIsFoundInThePatchThatSetsIt(t *testing.T) {
	g := inFolder(t, map[string]string{
		"base/kustomization.yaml": "resources: [profile.yaml]",
		"base/profile.yaml":       profile,
		"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\npatches: [{path: patch.yaml}]",
		"prod/patch.yaml":         strings.Replace(profile, "spec: {}", "spec:\n  scheduling: {type: Node}", 1),
	})
	inputs, err := load("prod")
	g.Expect(err).NotTo(HaveOccurred())
	file, line := inputs[0].Locate(inputs[0].Objects[0], "spec", "scheduling")
	g.Expect(file).To(Equal("prod/patch.yaml"))
	g.Expect(line).To(Equal(5))
}

func TestTextComesThroughABuildUnchanged(t *testing.T) {
	g := inFolder(t, map[string]string{
		"kustomization.yaml": "resources: [script.yaml]\nconfigMapGenerator: [{name: files, files: [notes.txt, sizes.yaml]}]",
		"script.yaml":        configMap + "data:\n  run: |\n\n    echo hello\n",
		"notes.txt":          "a: b: {{ c",
		"sizes.yaml":         "size: 1e99999",
	})
	inputs, err := load(".")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(api.Text(inputs[0].Objects[0].Unstructured, "data", "run")).To(Equal("\necho hello\n"))
	g.Expect(api.Text(inputs[0].Objects[1].Unstructured, "data", "notes.txt")).To(Equal("a: b: {{ c"))
}

func TestAFailedBuildBlamesTheRightFile(t *testing.T) {
	for _, test := range []struct{ kustomization, want string }{
		{"resources: [broken.yaml]", "broken.yaml:2: "},
		{"resources: [huge.yaml]", `huge.yaml:4: quantity "1e999999999"`},
		{"resources: ['http://127.0.0.1:1/base']", `kustomization.yaml:1: "http://127.0.0.1:1/base" is remote`},
		{"resources: [huge.yaml]\nconfigMapGenerator: [{name: c, files: [broken.yaml]}]", "huge.yaml:4: "},
		{"configMapGenerator: [{name: c, files: [broken.yaml, missing.txt]}]", "kustomization.yaml: "},
	} {
		t.Run(test.want, func(t *testing.T) {
			g := inFolder(t, map[string]string{
				"kustomization.yaml": test.kustomization,
				"broken.yaml":        "a: 1\nb: c: d",
				"huge.yaml":          strings.Replace(profile, "{}", "{identifiers: [{minCount: '1e999999999'}]}", 1),
			})
			_, err := load(".")
			g.Expect(err).To(MatchError(HavePrefix(test.want)))
		})
	}
}
