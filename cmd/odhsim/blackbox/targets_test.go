package blackbox

import (
	"context"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/e2e"
)

func TestTheReferenceAsAProcessTarget(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	target := strings.TrimSpace(u.run(0, "reference", "export", "target"))
	const sample = "@crds or @ADM-1 or @CONV-11 or @PFV-22 or @PFV-37 or @OLM-1 or @BOOT-8 or @HWP-6"
	u.run(0, "run", "--target", target, "--jobs", "2", "--tags", sample)
	result := u.result("odhsim-report")
	u.Expect(result.Subject.Kind).To(Equal("process"))
	u.Expect(result.Count(reports.Known)).To(Equal(4))
	u.Expect(result.Count(reports.Passed)).To(BeNumerically(">", 15))
	u.Expect(u.read("odhsim-report/target.log")).To(ContainSubstring("known defect BUG-1"))
}

func TestAProgramThatCannotStartIsExplained(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.env = append(u.env, "SECRET=leaked", "PASSED=confidential")
	u.run(0, "reference", "export", ".")
	program := func(script string) string {
		u.write("program", "#!/bin/sh\n"+script)
		return u.write("mine.yaml", "version: 1\nname: mine\nimplements: [olm]\n"+
			"programs: [{name: mine, command: program, env: {GIVEN: here, OTHER: '${PASSED}'}, crds: [olm-crds.yaml]}]\n")
	}
	u.Expect(u.run(2, "run", "--target", program("echo given=$GIVEN secret=$SECRET. other=$OTHER\nexit 3"))).
		To(MatchRegexp(`program mine stopped: exit status 3; its log ends:\ngiven=here secret=\. other=\[hidden\]`))
	u.Expect(u.run(2, "run", "--timeout", "10s", "--target", program("echo stuck; exec /bin/sleep 600"))).
		To(ContainSubstring("program mine is not ready after 10s: it has not started to watch anything; its log ends:\nstuck"))
}

const logsItsSecrets = `#!/bin/sh
echo "$@"
printf '%s\n' '{"value":"LEAK\"\u003c1"} LEAK%22%3C1 LEAK@3'
exit 3
`

const passesSecrets = `
version: 1
name: mine
implements: [olm]
programs:
- name: mine
  command: program
  crds: [olm-crds.yaml]
  args: ["--value=${PASSED}", --token, LEAK2, "--db=postgres://me:LEAK%403@db/x?api_key=LEAK4"]
`

func TestSecretsInArgumentsStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.env = append(u.env, `PASSED=LEAK"<1`)
	u.run(0, "reference", "export", ".")
	u.write("program", logsItsSecrets)
	output := u.run(2, "run", "--target", u.write("mine.yaml", passesSecrets))
	for _, text := range []string{output, u.read("odhsim-report/target.log")} {
		u.Expect(text).To(ContainSubstring("--db=postgres://me:[hidden]@db/x?api_key=[hidden]"))
		u.Expect(text).NotTo(ContainSubstring("LEAK"))
	}
}

func (u *user) client() klient.Client {
	client, err := klient.NewWithKubeConfigFile(u.path("kubeconfig"))
	u.Expect(err).NotTo(HaveOccurred())
	return client
}

// versions describes the objects that a run could leave or change, apart from their status, which is the operator's own doing.
func (u *user) versions() map[string]string {
	client := u.client()
	kinds := append(api.InScope[:3:3], api.Namespace, api.ConfigMap, api.CRD, api.Auth,
		api.Kind("user.openshift.io/v1", "Group"),
		api.Kind("rbac.authorization.k8s.io/v1", "ClusterRoleBinding"),
		api.Kind("rbac.authorization.k8s.io/v1", "RoleBinding"),
	)
	versions := map[string]string{}
	for _, kind := range kinds {
		list := api.List(kind)
		u.Expect(client.Resources().List(u.t.Context(), list)).To(Succeed())
		for _, obj := range list.Items {
			key := kind.Kind + "/" + obj.GetNamespace() + "/" + obj.GetName()
			versions[key] = fmt.Sprint(obj.GetUID(), obj.GetGeneration(), obj.GetLabels(), obj.GetDeletionTimestamp())
		}
	}
	return versions
}

const sample = "@ADM-1 or @ADM-7 or @ADM-12 or @CONV-11 or @GPU-2 or @BOOT-3"

func TestAnEmptyClusterIsWrittenToOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.up()
	cluster := []string{"run", "--kubeconfig", "kubeconfig", "--context", "odhsim", "--tags", sample}
	before := u.versions()

	output := u.run(0, cluster...)
	u.Expect(output).To(And(ContainSubstring("read-only without --allow-writes"), ContainSubstring("it needs the simulator")))
	readOnly := u.result("odhsim-report").Count(reports.Passed)
	u.Expect(readOnly).To(BeNumerically(">", 0))
	u.Expect(u.versions()).To(Equal(before))

	u.Expect(u.run(0, append(cluster, "--allow-writes")...)).To(ContainSubstring(`Ingress "cluster" is not odhsim's to change`))
	u.Expect(u.result("odhsim-report").Count(reports.Passed)).To(BeNumerically(">", readOnly))
	u.Expect(u.versions()).To(Equal(before))
}

const usersNamespace = `
apiVersion: v1
kind: Namespace
metadata: {name: opendatahub, labels: {team: a, pod-security.kubernetes.io/enforce: privileged}}
`

const leavesAPlatform = `Feature: Leaving
  Scenario: Never done
    Given I allow 600 seconds for each expectation
    And I create the DSCInitialization with spec {trustedCABundle: {managementState: Managed, customCABundle: x}}
    And I create the DataScienceCluster with spec {components: {workbenches: {managementState: Managed, workbenchNamespace: benches}}}
    Then the Namespace "never" exists
`

func TestWhatAKilledRunLeavesIsPutBackByTheNext(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.up("--apply", u.write("namespace.yaml", usersNamespace))
	writing := []string{"run", "--kubeconfig", "kubeconfig", "--context", "odhsim", "--allow-writes"}
	before := u.versions()

	killed := u.start(append(writing, "--out", "killed", u.write("a.feature", leavesAPlatform))...)
	u.Eventually(u.versions).Should(And(
		HaveKeyWithValue("Namespace//opendatahub", ContainSubstring(api.GeneratedNamespaceLabel)),
		HaveKey("Namespace//benches"),
		HaveKey("ConfigMap/opendatahub/odh-trusted-ca-bundle"),
		HaveKey(HavePrefix("ClusterRoleBinding//data-science-allowedgroup")),
	))
	u.Expect(u.run(2, append(writing, "--tags", sample)...)).To(ContainSubstring("another odhsim run is writing"))
	u.Expect(u.versions()).To(HaveKey("DSCInitialization//default-dsci"))
	<-killed.Kill().Exited

	// Somebody else goes on using the cluster.
	theirs := api.Object(api.ConfigMap, "benches", "theirs")
	theirs.SetLabels(map[string]string{"opendatahub.io/dashboard": "true"})
	u.Expect(u.client().Resources().Create(t.Context(), theirs)).To(Succeed())

	output := u.run(0, append(writing, "--tags", sample)...)
	u.Expect(output).NotTo(ContainSubstring("read-only"))
	u.Expect(output).To(ContainSubstring(`not put back: Namespace "benches" stays, since it holds somebody else's ConfigMap "theirs"`))
	after := u.versions()
	for _, stays := range []string{"Namespace//benches", "ConfigMap/benches/theirs"} {
		u.Expect(after).To(HaveKeyWithValue(stays, Not(ContainSubstring(api.GeneratedNamespaceLabel))))
		delete(after, stays)
	}
	u.Expect(after).To(Equal(before))
}

func TestAClusterWithAPlatformIsNeverWrittenTo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.up("--apply", u.write("dsc.yaml",
		"{apiVersion: datasciencecluster.opendatahub.io/v2, kind: DataScienceCluster, metadata: {name: default-dsc}, "+
			"spec: {components: {trainer: {managementState: Managed}}}}"))
	before := u.versions()
	u.Expect(before).To(HaveKey("DataScienceCluster//default-dsc"))
	output := u.run(0, "run", "--kubeconfig", "kubeconfig", "--context", "odhsim", "--allow-writes")
	u.Expect(output).To(ContainSubstring("already has a DataScienceCluster"))
	u.Expect(u.versions()).To(Equal(before))
}

func TestE2EFrameworkTakesOdhsimInPlaceOfKind(t *testing.T) {
	config := envconf.New()
	ctx, err := e2e.CreateCluster(sim.Options{Binary: binary})(t.Context(), config)
	defer func() { _, _ = e2e.DestroyCluster()(ctx, config) }()
	if err != nil {
		t.Fatal(err)
	}
	hasNodes := func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
		var nodes corev1.NodeList
		if err := config.Client().Resources().List(ctx, &nodes); err != nil || len(nodes.Items) != 3 {
			t.Errorf("got %d nodes and %v", len(nodes.Items), err)
		}
		return ctx
	}
	env.NewWithConfig(config).Test(t, features.New("nodes").Assess("are there", hasNodes).Feature())
}
