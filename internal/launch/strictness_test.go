package launch_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

func object(text string) *unstructured.Unstructured {
	return must(manifest.Objects("f", []byte(text)))[0].Unstructured
}

func checkVersions(t *testing.T, cluster *simulated.Cluster, openShift, kubernetes string) {
	t.Helper()
	if cluster.OpenShift != openShift || cluster.Kubernetes != kubernetes {
		t.Errorf("got OpenShift %s on Kubernetes %s", cluster.OpenShift, cluster.Kubernetes)
	}
	clusterVersion := await.Query{Kind: api.Kind("config.openshift.io/v1", "ClusterVersion")}
	awaitFields(t, cluster, clusterVersion, fmt.Sprintf(`{status: {desired: {version: %q}}}`, openShift))
	awaitFields(t, cluster, await.Query{Kind: api.Node}, fmt.Sprintf(`{status: {nodeInfo: {kubeletVersion: %q}}}`, kubernetes))
}

const operatorRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: NAME}
rules: [{apiGroups: [""], resources: [RESOURCES], verbs: [create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: NAME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: NAME}
subjects: [{kind: ServiceAccount, namespace: default, name: NAME}]
`

const ownedConfigMap = `
apiVersion: v1
kind: ConfigMap
metadata:
  name: owned
  namespace: default
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: abc, blockOwnerDeletion: true}]
`

const dedicatedNamespace = `
apiVersion: v1
kind: Namespace
metadata:
  name: dedicated
  annotations:
    scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "gpu", "operator": "Exists"}]'
    scheduler.alpha.kubernetes.io/node-selector: team=a
`

const dashboardNotebook = `
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: lab, namespace: dedicated, annotations: {notebooks.opendatahub.io/inject-auth: "true"}}
spec: {template: {spec: {serviceAccountName: lab, containers: [{name: lab, image: a}]}}}
`

func checkAdmission(t *testing.T, cluster *simulated.Cluster) {
	ctx := t.Context()
	operators := map[string]string{"lacking": "configmaps", "entitled": "configmaps, configmaps/finalizers"}
	for name, resources := range operators {
		rights := strings.NewReplacer("NAME", name, "RESOURCES", resources).Replace(operatorRights)
		if err := testbed.ApplyAll(ctx, cluster, must(manifest.Objects("f", []byte(rights)))); err != nil {
			t.Fatal(err)
		}
	}

	session := must(cluster.NewSession(ctx))
	defer func() { _ = session.Close(ctx) }()
	if err := session.Do(ctx, testbed.Request{Verb: testbed.Create, Object: object(dedicatedNamespace)}).Err; err != nil {
		t.Fatal(err)
	}
	for _, namespace := range []string{session.Namespace, "dedicated"} {
		if err := session.Read(ctx, api.Object(api.Kind("v1", "ServiceAccount"), namespace, "default")).Err; err != nil {
			t.Errorf("namespace %s was handed out too soon: %v", namespace, err)
		}
	}

	pod := object(`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: absent, containers: [{name: a, image: a}]}}`)
	pod.SetNamespace("dedicated")
	if err := cluster.Client.Create(ctx, pod, client.DryRunAll); !strings.Contains(fmt.Sprint(err), "error looking up service account") {
		t.Errorf("a pod without its service account gave %v", err)
	}
	if err := session.Do(ctx, testbed.Request{Verb: testbed.Create, Object: object(dashboardNotebook)}).Err; err != nil {
		t.Fatal(err)
	}
	// The last toleration is for every pod that asks for resources, as the proxy does.
	awaitFields(t, cluster, await.Query{Kind: api.Pod, Namespace: "dedicated"},
		`{spec: {serviceAccountName: lab, nodeSelector: {team: a},
		tolerations: [{}, {}, {key: gpu}, {key: node.kubernetes.io/memory-pressure}]}, status: {phase: Running}}`)

	createOwnedAs := func(name string) error {
		operator := must(client.New(must(cluster.Plane.ServiceAccount("default", name)), client.Options{}))
		return operator.Create(ctx, object(ownedConfigMap), client.DryRunAll)
	}
	if err := createOwnedAs("lacking"); !strings.Contains(fmt.Sprint(err), "cannot set blockOwnerDeletion") {
		t.Errorf("an operator without the right to finalizers got %v", err)
	}
	if err := createOwnedAs("entitled"); err != nil {
		t.Errorf("an operator with the right to finalizers got %v", err)
	}
}

func loseDRADevice(t *testing.T, cluster *simulated.Cluster, wantSlice string) {
	t.Helper()
	plan := must(fleet.Parse("f", []byte(`{version: 1, pools: [{name: dra, accelerators: {model: L40S, count: 1, dra: true}}]}`)))
	if err := cluster.Fleet.Add(t.Context(), plan); err != nil {
		t.Fatal(err)
	}
	if err := cluster.Fleet.FailDevice(t.Context(), "dra"); err != nil {
		t.Fatal(err)
	}
	awaitFields(t, cluster, await.Query{Kind: api.Kind("resource.k8s.io/v1", "ResourceSlice")}, wantSlice)
}

func TestANewerOpenShift(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts two clusters")
	}
	cluster, err := launch.Simulated(t.Context(), launch.Options{OpenShift: "5.0", Warn: func(message string) { t.Error(message) }})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cluster.Stop() }()
	checkVersions(t, cluster, "5.0.0", "v1.36.0")
	loseDRADevice(t, cluster, `{spec: {devices: [{taints: [{key: gpu.nvidia.com/gpu-lost, effect: NoSchedule}]}]}}`)
	checkVersions(t, must(cluster.ReferenceTwin(t.Context())), "5.0.0", "v1.36.0")
}
