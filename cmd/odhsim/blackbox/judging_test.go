package blackbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer, maximum: 3}}}}}}
`

// It goes through the GitHub action's own script, which spares a cluster.
func TestCheckJudgesWhatThePlatformReads(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	manifests, err := os.ReadFile("testdata/platform-reads.yaml")
	u.Expect(err).NotTo(HaveOccurred())
	u.write("my repo/all.yaml", string(manifests))
	u.write("my repo/widget.yaml", "{apiVersion: example.test/v1, kind: Widget, metadata: {name: w}, spec: {size: 4}}")
	u.write("crd.yaml", widgetCRD)
	u.Expect(os.Mkdir(u.path("bin"), 0o700)).To(Succeed())
	u.Expect(os.Symlink(binary, u.path("bin/odhsim"))).To(Succeed())
	cmd := exec.Command(filepath.Join(root, "action", "check"))
	cmd.Dir = u.dir
	inputs := []string{"PATHS=my repo\n", "FLAGS=--crds crd.yaml", "REPORTS=out", "GITHUB_STEP_SUMMARY=summary"}
	cmd.Env = slices.Concat(u.env, inputs, []string{"PATH=" + u.path("bin") + ":" + os.Getenv("PATH")})
	annotations := u.finish(u.launch(cmd), 1)
	u.Expect(annotations).To(ContainSubstring("::error file=my repo/all.yaml,line=69,"))

	text := u.run(0, "report", "out")
	for _, want := range []string{
		`all.yaml:\d+: error: refused: .*does not contain either 'https-host' or 'URI'`,
		`all.yaml:62: error: deployment mode`,
		`all.yaml:62: warning: missing: the Secret "absent"`,
		`all.yaml:69: error: unknown field: spec.containers\[0\].imgae: did you mean image\?\n +69 \| +containers:`,
		`error: component removed: .* ray is Removed in the DataScienceCluster at my repo/all.yaml:16`,
		`error: unknown field: spec.dashboardConfig.agentOps: exists from 3.5`,
		`all.yaml:82: error: refused: .*must be of type boolean`,
		`GatewayConfig name must be default-gateway`,
		`error: overwritten: spec.rawDeploymentServiceConfig`,
		`warning: unknown kind: release 3.4 does not bring AITenant`,
		`warning: unknown field: spec.somethingNew`,
		`widget.yaml:1: error: refused: .*less than or equal to 3`,
		`Auth auth: admitted`,
		`InferenceService team/connected: admitted`,
	} {
		u.Expect(text).To(MatchRegexp(want))
	}
	u.Expect(text).NotTo(MatchRegexp(`maas-default-gateway|maas-db-config|pods run`))
	for _, file := range []string{"summary", "out/result.json", "out/report.html", "out/junit.xml", "out/odhsim.sarif"} {
		u.Expect(u.read(file)).To(And(ContainSubstring("imgae"), Not(ContainSubstring("hunter2"))), file)
	}
}
