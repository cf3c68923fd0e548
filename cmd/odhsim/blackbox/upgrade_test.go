package blackbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/reports"
)

// rehearse upgrades a copy of a sample, and returns its text and a line for each finding.
func (u *user) rehearse(sample string, args ...string) (text, findings string) {
	u.t.Helper()
	data, err := os.ReadFile("testdata/upgrade/" + sample)
	u.Expect(err).NotTo(HaveOccurred())
	u.run(1, append([]string{"upgrade", u.write(sample, string(data))}, args...)...)
	u.Expect(u.read(sample)).To(Equal(string(data)), "the input was rewritten")
	var lines []string
	for _, finding := range u.result("odhsim-report").Findings() {
		lines = append(lines, finding.Object+" "+strings.TrimPrefix(finding.Remark.String(), sample))
	}
	return string(data), strings.Join(lines, "\n")
}

func (u *user) applyPatch(name string) {
	u.t.Helper()
	cmd := exec.Command("git", "apply", "odhsim-report/"+name)
	cmd.Dir = u.dir
	output, err := cmd.CombinedOutput()
	u.Expect(err).NotTo(HaveOccurred(), string(output))
}

// The real operators of 2.25 and 3.3 give these findings too.
func TestAnUpgradeFrom2xIsRehearsed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	text, findings := u.rehearse("from-2.25.yaml", "--release", "2.25", "--to", "3.3")
	for _, pattern := range []string{
		`default-dsc :19: error: removed: on 3.3: codeflare is Managed`,
		`default-dsc :17: warning: not ready: on 3.3: Ray: Failed upgrade: CodeFlare`,
		`default-dsc :27: warning: unknown field: .*defaultDeploymentMode`,
		`default-dsc :28: warning: unknown field: .*kserve.serving`,
		`default-dsc .* migrated: .*containersize-large-serving, .*containersize-x-large-notebooks`,
		`AcceleratorProfile .* migrated: .*gpu-notebooks and gpu-serving`,
		`AcceleratorProfile .* warning: next update: .*is not supported`,
		`HardwareProfile team-a/roomy .* migrated`,
		`Notebook team-a/on-gpu .* warning: restarts: .*tolerations`,
		`Notebook team-a/small .* migrated: .*"containersize-small-notebooks"`,
		`Notebook team-a/lost-accelerator .* not migrated: .*could not be located`,
		`Notebook queued/unqueued .* not migrated: .*Kueue-managed`,
		`InferenceService team-a/on-gpu .* migrated: .*"gpu-serving"`,
		`InferenceService team-a/medium .* migrated: .*"containersize-medium-serving"`,
		`InferenceService team-a/odd-size .* restarts: .*requests.memory goes from absent to "1Gi"`,
		`InferenceService team-a/serverless .* error: stops working`,
	} {
		u.Expect(findings).To(MatchRegexp(pattern))
	}
	u.Expect(findings).NotTo(MatchRegexp(`team-a/(small|medium) .*restarts|team-a/serverless .* migrated`))

	u.applyPatch(reports.BeforePatchFile)
	u.applyPatch(reports.AfterPatchFile)
	cured := strings.NewReplacer(
		"  serviceMesh:\n    managementState: Removed\n", "",
		"    codeflare:\n      managementState: Managed\n", "",
		"      defaultDeploymentMode: RawDeployment\n      serving:\n        managementState: Removed # no Serverless here\n", "",
		"deploymentMode: Serverless", "deploymentMode: RawDeployment",
	)
	u.Expect(u.read("from-2.25.yaml")).To(Equal(cured.Replace(text)))
}

func TestAnUpgradeGoesThroughEachReleaseAndItsGates(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	_, findings := u.rehearse("from-3.3.yaml", "--to", "3.5", "--uninstall")
	for _, pattern := range []string{
		`Subscription .* :7: warning: needs approval`,
		`default-dsc .* error: needs approval: on 3.5: .*ack-3.5.0-backup`,
		`default-dsc :28: error: replaced: on 3.5: llamastackoperator`,
		`HardwareProfile team-a/small .* warning: changes: on 3.5: .*limits.cpu goes from "4" to "2"`,
		`Notebook team-a/lab :44: warning: restarts: on 3.5: .*limits.cpu goes from "4" to "2"`,
		`PersistentVolumeClaim opendatahub/shared-work .* error: deleted`,
	} {
		u.Expect(findings).To(MatchRegexp(pattern))
	}
	u.Expect(findings).NotTo(MatchRegexp(`on 3.4:|migrated`))
	u.Expect(u.result("odhsim-report").JudgedBy()).To(ContainSubstring("upgraded to 3.4, then upgraded to 3.5"))
	u.Expect(u.run(2, "upgrade", "from-3.3.yaml", "--to", "2.25")).To(ContainSubstring("2.25 is not later than 3.3"))
	u.Expect(u.path("odhsim-report/" + reports.BeforePatchFile)).NotTo(BeAnExistingFile())
}

func TestAnotherChannelUpgradesARunningCluster(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	session := u.up("--release", "3.4")
	config, err := clientcmd.BuildConfigFromFlags("", u.path("kubeconfig"))
	u.Expect(err).NotTo(HaveOccurred())
	cluster, err := client.New(config, client.Options{})
	u.Expect(err).NotTo(HaveOccurred())
	patchSpec := func(kind schema.GroupVersionKind, name string, spec map[string]any) {
		obj := api.Object(kind, api.ODH.OperatorNamespace, name)
		u.Expect(cluster.Patch(t.Context(), obj, install.MergePatch(map[string]any{"spec": spec}))).To(Succeed())
	}

	patchSpec(api.Subscription, api.ODH.Package, map[string]any{"channel": "stable-3.3"})
	u.Eventually(session.Err).Should(gbytes.Say("staying on 3.4: 3.3 is not later"))
	patchSpec(api.Subscription, api.ODH.Package, map[string]any{"channel": "fast-3", "installPlanApproval": "Manual"})
	u.Eventually(session.Err).Should(gbytes.Say("waits until the InstallPlan install-v3.5.0 is approved"))
	u.Expect(u.run(0, "status")).To(ContainSubstring("reference 3.4.0"))
	patchSpec(api.InstallPlan, "install-v3.5.0", map[string]any{"approved": true})
	u.Eventually(session.Err).Should(gbytes.Say("Upgraded to 3.5"))
	u.Expect(u.run(0, "status")).To(ContainSubstring("reference 3.5.0"))
	u.finish(session.Interrupt(), 0)
}
