package scaffold_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/scaffold"
)

func crd(kind, plural, group string) string {
	const text = "---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, " +
		"spec: {group: %[2]s, scope: Cluster, names: {kind: %s}}}\n"
	return fmt.Sprintf(text, plural, group, kind)
}

func deployment(containers string) string {
	return "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: op-controller-manager}, " +
		"spec: {template: {spec: {containers: [" + containers + "]}}}}\n"
}

const (
	components = "components.platform.opendatahub.io"
	manager    = `{name: manager, image: "example.test:5000/op:v1"}`
)

// enterProject makes a checkout with these manifests and this Dockerfile, and goes there.
func enterProject(t *testing.T, manifests, dockerfile string) {
	t.Chdir(t.TempDir())
	files := map[string]string{
		"config/default/kustomization.yaml": "resources: [all.yaml]",
		"config/default/all.yaml":           manifests,
		".git/HEAD":                         "",
		"bin/op":                            "",
		"opt/manifests/a":                   "",
		"LICENSE":                           "",
	}
	if dockerfile != "" {
		files["Dockerfile"] = dockerfile
	}
	g := NewWithT(t)
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
	}
}

// outcome returns the file and the notes, or the error.
func outcome(options scaffold.Options) string {
	options.Sources = []string{"."}
	options.Out = "target.yaml"
	notes, err := scaffold.Write(options)
	written, _ := os.ReadFile(options.Out)
	return fmt.Sprint(string(written), strings.Join(notes, "\n"), "\nerror: ", err)
}

var withBinary = scaffold.Options{Binaries: []string{"bin/op"}}

func TestACheckoutAndABinaryGiveAWholeTarget(t *testing.T) {
	const dockerfile = "FROM go AS builder\nRUN make\nFROM base\nCOPY --from=builder /workspace/manager .\n" +
		"COPY opt/manifests /opt/manifests\nENTRYPOINT [\"/manager\"]\n"
	enterProject(t, crd("Workbenches", "workbenches", components)+deployment("{name: proxy, image: proxy}, "+manager), dockerfile)
	const want = `version: 1
name: op
implements: []
replaces:
- workbenches
install:
- config/default
images:
- name: example.test:5000/op
  binary: bin/op
  at: /manager
  folders:
    /opt/manifests: opt/manifests
`
	g := NewWithT(t)
	g.Expect(outcome(withBinary)).To(Equal(want + "\nerror: <nil>"))
	g.Expect(outcome(withBinary)).To(HavePrefix(want + "\nerror: target.yaml exists"))
}

func TestTheDockerfileSaysWhatTheImageHolds(t *testing.T) {
	for _, row := range []struct{ dockerfile, want string }{
		{"FROM a AS b\nWORKDIR /w\nCOPY . .\nFROM c\nCOPY --chown=1 --from=b /w/opt/manifests/ /m/", "/m: opt/manifests\n"},
		{"\ufeffARG AT=/data\r\nfrom a\r\n# note\r\nCOPY opt \\\r\n  ${AT}\r\n", "/data: opt\n"},
		{"FROM a\nCOPY [\"LICENSE\", \"/licenses/\"]", "/licenses/LICENSE: LICENSE\n"},
		{"FROM a AS b\nCOPY opt /opt\nFROM b\nENV A=\"x y\" PATH=/bin", "/opt: opt\n  env:\n    A: x y\n"},
		{"FROM a\nCOPY --from=b /made /opt/made", "Dockerfile:2: what is copied to /opt/made is not one folder here"},
		{"FROM a\nCOPY ../../.. /up", "/up: .\n"},
		{"FROM a\nCMD [\"run\"]", "at: /usr/local/bin/run\n"},
		{"", "there is no Dockerfile"},
	} {
		enterProject(t, deployment(manager), row.dockerfile)
		NewWithT(t).Expect(outcome(withBinary)).To(ContainSubstring(row.want), row.dockerfile)
	}
}

func TestTheManifestsSayWhatTheTargetIs(t *testing.T) {
	platform := crd("DataScienceCluster", "datascienceclusters", "datasciencecluster.opendatahub.io") + deployment(manager)
	twoImages := deployment("{name: a, image: one}, {name: b, image: two}")
	for _, row := range []struct {
		manifests string
		options   scaffold.Options
		want      string
	}{
		{crd("Widget", "widgets", components) + deployment(manager), withBinary, "module:\n  kind: Widget\n"},
		{deployment(manager), withBinary, "so it is no module"},
		{deployment("{name: a, image: one, args: [--manifests-dir=/opt/manifests]}"), withBinary, "/opt/manifests: opt/manifests\n"},
		{deployment("{name: a, image: one, env: [{name: CHARTS_PATH, value: /charts}]}"), withBinary, "--folder /charts=PATH"},
		{platform, withBinary, "error: this is the platform's operator"},
		{platform, scaffold.Options{Archives: []string{"bin/op"}, Release: "v3.5.0"}, "3.5.0\nimplements:\n- odh\ndefects:\n- BUG-"},
		{twoImages, withBinary, "write NAME=bin/op, where the manifests leave [one, two]"},
		{twoImages, scaffold.Options{Archives: []string{"two=bin/op"}}, "- name: two\n  archive: bin/op\n"},
		{twoImages, scaffold.Options{Archives: []string{"three=bin/op"}}, "error: no Deployment names one of these images"},
		{deployment("{name: a, image: REPLACE_IMAGE}"), withBinary, "put a name there"},
		{deployment(manager), scaffold.Options{}, "error: give the operator's binary"},
		{deployment(manager), scaffold.Options{Binaries: []string{"bin/op"}, Folders: []string{"/a=absent"}}, "no target was written"},
		{crd("Widget", "widgets", components), withBinary, "error: there is no Deployment"},
	} {
		enterProject(t, row.manifests, "")
		g := NewWithT(t)
		got := outcome(row.options)
		g.Expect(got).To(ContainSubstring(row.want))
		if !strings.HasSuffix(got, "<nil>") {
			g.Expect("target.yaml").NotTo(BeAnExistingFile())
		}
	}
}
