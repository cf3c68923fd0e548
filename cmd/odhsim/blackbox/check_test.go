package blackbox

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
)

const baseline = "3.4.0-ea.1"

func dsc(version, components string) string {
	return "apiVersion: datasciencecluster.opendatahub.io/" + version +
		"\nkind: DataScienceCluster\nmetadata: {name: default-dsc}\nspec:\n  components:\n    " + components + "\n"
}

const workloads = `apiVersion: infrastructure.opendatahub.io/v1
kind: HardwareProfile
metadata: {name: range, namespace: team}
spec: {identifiers: [{displayName: GPU, identifier: nvidia.com/gpu, minCount: 1, defaultCount: 1, maxCount: 4}]}
---
apiVersion: v1
kind: List
items:
- apiVersion: kubeflow.org/v1
  kind: Notebook
  metadata: {name: bare, namespace: team, annotations: {opendatahub.io/hardware-profile-name: range}}
  spec: {template: {spec: {containers: [{name: bare, image: example.test/lab}]}}}
- apiVersion: kubeflow.org/v1
  kind: Notebook
  metadata: {name: full, namespace: team, annotations: {opendatahub.io/hardware-profile-name: range}}
  spec: {template: {spec: {containers: [{name: full, image: example.test/lab, resources: {requests: {nvidia.com/gpu: 4}}}]}}}
- apiVersion: kubeflow.org/v1
  kind: Notebook
  metadata: {name: plain}
  spec: {template: {spec: {containers: [{name: plain, image: example.test/lab}]}}}
- {apiVersion: example.test/v1, kind: HardwareProfile, metadata: {name: other}}
`

func dsci(spec string) string {
	return "apiVersion: dscinitialization.opendatahub.io/v2\nkind: DSCInitialization\nmetadata: {name: default-dsci}\nspec: " + spec + "\n"
}

const (
	jobSetSubscription = "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: s}, spec: {name: job-set}}\n"
	jobSetOperator     = "{apiVersion: operator.openshift.io/v1, kind: JobSetOperator, metadata: {name: cluster}}\n"
)

func TestCheckJudgesEachOverlayOnItsOwnCluster(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	u.write("repo/base/kustomization.yaml", "resources: [dsc.yaml]\n")
	u.write("repo/base/dsc.yaml", dsc("v2", "{ray: {managementState: Managed}, trainer: {managementState: Managed}}"))
	u.write("repo/a-jobset/kustomization.yaml", "resources: [../base, jobset.yaml]\n")
	u.write("repo/a-jobset/jobset.yaml", jobSetSubscription+"---\n"+jobSetOperator)
	u.write("repo/a-subscribed/kustomization.yaml", "resources: [../base, jobset.yaml]\n")
	u.write("repo/a-subscribed/jobset.yaml", jobSetSubscription)
	u.write("repo/b-plain/kustomization.yaml", "resources: [../base]\n")
	u.write("repo/c-wrong/kustomization.yaml", "resources: [../base]\npatches: [{path: patch.yaml}]\n")
	u.write("repo/c-wrong/patch.yaml", dsc("v2", "datasciencepipelines: {}\n    dashbord: {}"))
	u.write("repo/workloads.yaml", "\ufeff"+strings.ReplaceAll(workloads, "\n", "\r\n"))
	u.write("repo/dsci.yaml", dsci("{monitoring: {traces: {storage: {backend: pv, retention: 90d}}}}"))
	overlays := strings.Split(u.run(1, "check", "repo", "--release", baseline, "--fleet", "cpu"), "== ")
	u.Expect(overlays).To(HaveExactElements("",
		And(ContainSubstring("ready: Ray, Trainer"), ContainSubstring("a default one was supplied"), Not(ContainSubstring("error"))),
		ContainSubstring("not ready: Trainer: JobSetOperator CR with name 'cluster' not found"),
		And(ContainSubstring("ready: Ray\n"), ContainSubstring("warning: not ready: Trainer: "), Not(ContainSubstring("error:"))),
		And(
			ContainSubstring("c-wrong/patch.yaml:6: error: unknown field: spec.components.datasciencepipelines: "+
				"in v2 it is named aipipelines"),
			ContainSubstring("patch.yaml:7: error: unknown field: spec.components.dashbord: did you mean dashboard?")),
		And(ContainSubstring("dsci.yaml:1: error: ignored"), ContainSubstring("workloads.yaml:12: error: invalid pod"),
			ContainSubstring("BUG-5"), ContainSubstring("no node has nvidia.com/gpu"), ContainSubstring("pods run, on worker-"),
			ContainSubstring("not checked: 1 HardwareProfile.example.test")),
		And(HavePrefix("the rest of repo"), ContainSubstring("not checked: repo/base"))))
}

func subscribed(channel string) string {
	return "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: s}, " +
		"spec: {name: rhods-operator, channel: " + channel + "}}\n---\n"
}

func TestCheckJudgesEachOverlayByItsOwnRelease(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	const kueue = "kueue: {managementState: Managed}"
	for name, manifests := range map[string]string{
		"a": subscribed("stable") + dsc("v1", kueue),
		"b": subscribed("stable-3.4") + dsc("v1", kueue),
		"c": subscribed("eus-2.16") + dsc("v1", "telescope: {}"),
		"d": subscribed("eus-2.16") + dsc("v1", "dashbord: {}"),
	} {
		u.write("repo/"+name+"/kustomization.yaml", "resources: [all.yaml]\n")
		u.write("repo/"+name+"/all.yaml", manifests)
	}
	u.Expect(strings.Split(u.run(1, "check", "repo"), "== ")).To(HaveExactElements("",
		And(HavePrefix(`repo/a, on reference, flavour rhoai: release 2.25, since the Subscription follows channel "stable"`),
			ContainSubstring("no claim about readiness"), Not(ContainSubstring("error:"))),
		MatchRegexp("error: refused: .*this rule holds from 3.3"),
		And(ContainSubstring("default-dsc: admitted"), ContainSubstring("warning: unknown field"), Not(ContainSubstring("error:"))),
		ContainSubstring("error: unknown field: spec.components.dashbord: did you mean dashboard?")))
}

func TestCheckReadsTheReleaseOfAnExistingCluster(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	cluster := u.up("--release", "3.3", "--apply", u.write("dsci.yaml", dsci("{}")))
	defer func() { u.Eventually(cluster.Interrupt().Exited).Should(BeClosed()) }()
	kubeconfig, err := clientcmd.LoadFromFile(u.path("kubeconfig"))
	u.Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	u.Expect(err).NotTo(HaveOccurred())
	watcher, err := client.NewWithWatch(config, client.Options{})
	u.Expect(err).NotTo(HaveOccurred())
	showsRelease := await.One(func(dsci *unstructured.Unstructured) error {
		if api.Text(dsci, "status", "release", "version") != "3.3.0" {
			return errors.New("it does not show its release")
		}
		return nil
	})
	u.Expect(await.Until(t.Context(), watcher, await.Query{Kind: api.DSCInitialization}, showsRelease)).To(Succeed())
	input := u.write("dsc.yaml", subscribed("stable-3.5")+dsc("v2", "ogx: {}"))
	u.Expect(u.run(1, "check", input, "--kubeconfig", "kubeconfig", "--context", kubeconfig.CurrentContext)).To(And(
		ContainSubstring("release 3.3, since the cluster's status shows 3.3.0"), ContainSubstring("ogx: exists from 3.5")))
}

func TestCheckFromOldManifests(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	old := u.write("old.yaml", dsci("{applicationsNamespace: opendatahub}")+"---\n"+dsc("v2", "sparkoperator: {managementState: Managed}"))
	next := u.write("new.yaml", dsci("{applicationsNamespace: other}")+"---\n"+dsc("v1", "ray: {managementState: Managed}"))
	u.Expect(u.run(1, "check", next, "--from", old, "--release", baseline, "-o", "github")).To(And(
		MatchRegexp(`::error file=new.yaml,line=4,.*ApplicationsNamespace is immutable`),
		MatchRegexp(`::error file=new.yaml,line=6,.*changes spec.components.sparkoperator.managementState from "Managed" to "Removed"`)))
}

func TestCheckConvertsStandardInput(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	cmd := u.command("check", "-", "--to-version", "v2")
	cmd.Stdin = strings.NewReader(dsc("v1", "datasciencepipelines: {managementState: Managed}\n"+
		"    codeflare: {managementState: Managed}\n    kserve: {serving: {name: knative}}"))
	session := u.launch(cmd)
	u.Expect(u.finish(session, 1)).To(And(
		ContainSubstring("stdin:7: error: lost: spec.components.codeflare"),
		ContainSubstring("stdin:8: error: lost: spec.components.kserve.serving")))
	u.Expect(string(session.Out.Contents())).To(And(
		HavePrefix("apiVersion: datasciencecluster.opendatahub.io/v2\n"),
		ContainSubstring("aipipelines:"), Not(ContainSubstring("codeflare"))))
}

func TestCheckRefusesWhatItCannotRead(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name < 'k'; name++ {
		bomb += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 9) + "]\n"
	}
	u.write("bomb/bomb.yaml", bomb)
	u.write("bare/kustomization.yaml", "configMapGenerator: [{name: c}]\n")
	inline := "patches: [{patch: " + strconv.Quote(bomb) + "}]\n"
	for want, path := range map[string]string{
		"the input holds only 1 ConfigMap":             u.write("other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"),
		"chart.yaml:2: this is an unrendered":          u.write("chart.yaml", "kind: X\n{{- if .Values.on }}\n"),
		`twice.yaml:2: error: duplicate key`:           u.write("twice.yaml", "kind: X\nkind: Y\n"),
		"remote/kustomization.yaml:2: warning: remote": u.write("remote/kustomization.yaml", "resources:\n- http://127.0.0.1:1/base\n"),
		`"http://127.0.0.1:1/p" is remote`:             u.write("upper/kustomization.yaml", "patches: [{Path: 'http://127.0.0.1:1/p'}]\n"),
		"inline YAML:":                                 u.write("inline/kustomization.yaml", inline),
		"bare/role.yaml: a file that no kustomization": filepath.Dir(u.write("bare/role.yaml", oneProject)),
		"aliases expand past the limit":                u.write("bomb/kustomization.yaml", "resources: [bomb.yaml]\n"),
	} {
		u.Expect(u.run(2, "check", path)).To(ContainSubstring(want))
	}
}

func notebook(namespace, name, container string) string {
	return "---\napiVersion: kubeflow.org/v1\nkind: Notebook\nmetadata: {name: " + name + ", namespace: '" + namespace + "'}\n" +
		"spec: {template: {spec: {serviceAccountName: absent, containers: [{name: lab, image: example.test/lab, " + container + "}]}}}\n"
}

const guardedNamespaces = `
apiVersion: v1
kind: Namespace
metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: gpu
  annotations: {scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "nvidia.com/gpu", "operator": "Exists"}]'}
---
apiVersion: v1
kind: Namespace
metadata:
  name: narrow
  annotations: {scheduler.alpha.kubernetes.io/tolerationsWhitelist: '[{"key": "other", "operator": "Exists"}]'}
`

func TestCheckPassesOnlyWhatItHasChecked(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	u.write("repo/namespaces.yaml", guardedNamespaces)
	u.write("repo/typo.yaml", notebook("team", "typo", "resorces: {}")+notebook("team", "type", "stdin: 3"))
	u.write("repo/guarded.yaml", notebook("strict", "guarded", "")+notebook("narrow", "narrow", ""))
	u.write("repo/tolerated.yaml", notebook("gpu", "tolerated", "resources: {limits: {nvidia.com/gpu: 1}}"))
	u.write("repo/kind.yaml", strings.Replace(dsc("v2", "{}"), "kind: DataScienceCluster", "kind: DataScienceCluser", 1))
	u.write("repo/version.yaml", strings.Replace(dsci("{}"), "/v2", "/v3", 1))
	u.write("repo/loop/kustomization.yaml", "resources: [., dsc.yaml]\n")
	u.write("repo/loop/dsc.yaml", dsc("v2", "{}"))
	u.write("repo/.old/dsc.yaml", dsc("v2", "{}"))
	output := u.run(1, "check", "repo", "--fleet", "nvidia")
	for _, want := range []string{
		"typo.yaml:5: error: unknown field: spec.template.spec.containers[0].resorces: did you mean resources?",
		`typo.yaml:10: error: refused: Notebook.kubeflow.org "type" is invalid`,
		"Notebook strict/guarded: not checked",
		"conflict with its namespace whitelist",
		"tolerated.yaml:2: note: placement: 1 of 1 pods run, on",
		"kind.yaml:2: error: unknown kind: there is no DataScienceCluser",
		"version.yaml:1: error: unknown version",
		"loop/kustomization.yaml:1: error: cycle",
		"not checked: repo/.old: a hidden folder",
		"2 passed, 5 failed, 1 skipped",
	} {
		u.Expect(output).To(ContainSubstring(want))
	}
}

const oneProject = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: workbenches, namespace: team}
rules: [{apiGroups: ["", kubeflow.org], resources: [pods, notebooks], verbs: [get, create, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: workbenches, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: workbenches}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: dev}]
`

func TestCheckWithRightsInOneProject(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	cluster := u.up("--apply", u.write("rights.yaml", oneProject))
	defer func() { u.Eventually(cluster.Interrupt().Exited).Should(BeClosed()) }()
	kubeconfig, err := clientcmd.LoadFromFile(u.path("kubeconfig"))
	u.Expect(err).NotTo(HaveOccurred())
	context := kubeconfig.Contexts[kubeconfig.CurrentContext]
	context.Namespace = "team"
	kubeconfig.AuthInfos[context.AuthInfo].Impersonate = "dev"
	u.Expect(clientcmd.WriteToFile(*kubeconfig, u.path("dev"))).To(Succeed())
	asDeveloper := []string{"check", "--kubeconfig", "dev", "--context", kubeconfig.CurrentContext}

	own := u.write("own.yaml", notebook("", "own", ""))
	foreign := u.write("foreign.yaml", notebook("default", "foreign", ""))
	u.Expect(u.run(0, append(asDeveloper, own, foreign)...)).To(And(
		ContainSubstring("Notebook own: admitted"), ContainSubstring("Notebook default/foreign: not checked")))
	u.Expect(u.run(2, append(asDeveloper, foreign)...)).To(ContainSubstring("nothing in the input could be checked"))

	// This user cannot tell whether there is a platform to protect.
	feature := u.write("write.feature", "Feature: Writes\n  Scenario: Launch\n    When I launch the Notebook \"lab\"\n")
	writing := u.start("run", feature, "--allow-writes", "--kubeconfig", "dev", "--context", kubeconfig.CurrentContext)
	u.Eventually(writing.Exited).Should(BeClosed())
	u.Expect(string(writing.Out.Contents())).To(ContainSubstring("this user may not see whether the cluster has"))
}

const laterNotebookCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notebooks.kubeflow.org}
spec:
  group: kubeflow.org
  scope: Namespaced
  names: {kind: Notebook, plural: notebooks}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func TestUpRefusesATypoUnlessTheCRDIsReplaced(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	const model = "---\n{apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, metadata: {name: a}, spec: {predicter: {}}}"
	objects := u.write("objects.yaml", laterNotebookCRD+notebook("team", "later", "newField: 1")+model)
	u.Expect(u.run(2, "up", "--kubeconfig-out", "kubeconfig", "--apply", objects)).To(ContainSubstring(`unknown field "spec.predicter"`))
}

func TestCheckFailsIfItCannotPrintWhatItConverted(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	readOnly, err := os.Open(u.path(u.write("converted.yaml", "")))
	u.Expect(err).NotTo(HaveOccurred())
	defer readOnly.Close()
	const profile = "{apiVersion: infrastructure.opendatahub.io/v1alpha1, kind: HardwareProfile, metadata: {name: a}, spec: {}}"
	cmd := u.command("check", u.write("profile.yaml", profile), "--to-version", "v1")
	var stderr strings.Builder
	cmd.Stdout = readOnly
	cmd.Stderr = &stderr
	u.Expect(cmd.Run()).To(MatchError("exit status 2"))
	u.Expect(stderr.String()).To(ContainSubstring("printing the converted manifests"))
}
