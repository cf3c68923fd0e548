package schemas

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// widgets takes more keys for the root of its schema, and the schema of its metadata.
const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        %s
        properties:
          metadata: %s
          spec: {type: object, properties: {size: {type: integer, default: 1, maximum: 9}}}
`

var plainWidgets = fmt.Sprintf(widgets, "", "{type: object}")

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return dir
}

func kindOf(t *testing.T, crd string) *Kind {
	g := NewWithT(t)
	folder, err := Read(folderWith(t, map[string]string{"crd.yaml": crd}))
	g.Expect(err).NotTo(HaveOccurred())
	kind, err := New(folder.CRDs[0])
	g.Expect(err).NotTo(HaveOccurred())
	return kind
}

func TestObjectsGetANameThatTheirCRDAdmits(t *testing.T) {
	withRule := func(rule string) string {
		return fmt.Sprintf(widgets, `x-kubernetes-validations: [{rule: "`+rule+`"}]`, "{type: object}")
	}
	withName := func(limits string) string {
		return fmt.Sprintf(widgets, "", "{type: object, properties: {name: {type: string, "+limits+"}}}")
	}
	for crd, want := range map[string]string{
		plainWidgets: "mutant",
		withRule("self.metadata.name == 'default-widget'"):   "default-widget",
		withRule("self.metadata.name in ['Not Valid', 'b']"): "b",
		withRule("self.metadata.name.startsWith('team-')"):   "team-mutant",
		withRule("self.metadata.name.matches('^only$')"):     "only",
		withRule("self.metadata.name != 'reserved'"):         "mutant",
		withName("enum: [cluster]"):                          "cluster",
		withName("pattern: '^default-.+$'"):                  "default-mutant",
	} {
		kind := kindOf(t, crd)
		verdict := kind.Stored.Admit(t.Context(), Fields{"spec": Fields{}}, nil, false)
		if kind.ObjectName != want || !verdict.Accepted() {
			t.Errorf("got %q and %v, want %q", kind.ObjectName, verdict.Errors, want)
		}
	}
}

func TestAdmitPrunesDefaultsAndValidates(t *testing.T) {
	g := NewWithT(t)
	version := kindOf(t, plainWidgets).Stored
	verdict := version.Admit(t.Context(), Fields{"spec": Fields{"sise": int64(2)}}, nil, false)
	g.Expect(verdict.Object).To(Equal(Fields{"spec": Fields{"size": int64(1)}}))
	g.Expect(verdict.Unknown).To(Equal([]string{"spec.sise"}))
	g.Expect(version.Admit(t.Context(), Fields{"spec": Fields{"size": int64(10)}}, nil, false).Errors).To(HaveLen(1))
}

func TestAKubebuilderFolderGivesItsWholeCRDs(t *testing.T) {
	g := NewWithT(t)
	dir := folderWith(t, map[string]string{
		"a.yaml":             plainWidgets,
		"copy.yaml":          plainWidgets,
		"kustomization.yaml": "resources: [a.yaml]\n",
		"json-patch.yaml":    "- {op: add, path: /spec/x, value: 1}\n",
		"webhook.yaml": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.test}\n" +
			"spec: {conversion: {strategy: Webhook}}\n",
	})
	folder, err := Read(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(folder.CRDs).To(HaveLen(1))
	g.Expect(folder.Patches).To(ConsistOf(filepath.Join(dir, "json-patch.yaml"), filepath.Join(dir, "webhook.yaml")))
	g.Expect(Read(filepath.Join(dir, "webhook.yaml"))).Error().To(MatchError(ContainSubstring("no whole CustomResourceDefinition")))

	smaller := strings.Replace(plainWidgets, "maximum: 9", "maximum: 8", 1)
	rivals := folderWith(t, map[string]string{"a.yaml": plainWidgets, "b.yaml": smaller})
	g.Expect(Read(rivals)).Error().To(MatchError(MatchRegexp(`b\.yaml:1: .* other schemas at .*a\.yaml:1`)))
}

func TestFates(t *testing.T) {
	for _, row := range []struct {
		written, read any
		want          Fate
	}{
		{"a", "a", Kept}, {"a", "b", Lost}, {"a", nil, Lost}, {"", nil, Respelled},
		{"1024Mi", "1Gi", Respelled}, {"1Gi", "2Gi", Lost}, {"60m", "1h0m0s", Respelled}, {"v1.2.3", "1.2.3", Respelled},
	} {
		if got := FateOf(row.written, row.read); got != row.want {
			t.Errorf("%v read as %v: got %s, want %s", row.written, row.read, got, row.want)
		}
	}
}
