package component

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

const queueNames = "{defaultClusterQueueName: all, defaultLocalQueueName: mine}"

func TestQuotaIsTheSumOfTheNodes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 5 {
		objects := []client.Object{enginetest.InstalledOperator("kueue-operator", "v1.2.0")}
		total := 0
		for i := range 1 + random.IntN(5) {
			count := 1 + random.IntN(8)
			total += count
			status := fmt.Sprintf("status: {allocatable: {cpu: '%[1]d', memory: %[1]dGi, nvidia.com/gpu: '%[1]d'}}", count)
			objects = append(objects, enginetest.Object(api.Node, "", fmt.Sprint("node-", i), status))
		}
		cluster := reconciled(t, "Kueue", queueNames, objects...)
		cluster.Expect(kind("ClusterQueue"), "", "all", fmt.Sprintf(`spec: {resourceGroups: [
			{flavors: [{name: default-flavor, resources: [{nominalQuota: '%[1]d'}, {nominalQuota: %[1]dGi}]}]},
			{flavors: [{name: nvidia-gpu-flavor, resources: [{nominalQuota: '%[1]d'}]}]}]}`, total))
	}
}

func TestOnlyLabelledNamespacesGetAQueue(t *testing.T) {
	cluster := reconciled(t, "Kueue", queueNames, enginetest.InstalledOperator("kueue-operator", "v1.2.0"),
		enginetest.Object(api.Namespace, "", "in", "metadata: {labels: {kueue-managed: 'true'}}"),
		enginetest.Object(api.Namespace, "", "out", "{}"),
		enginetest.Object(clusterRole, "", viewerRole, "{}"), enginetest.Singleton(api.Auth, "spec: {adminGroups: [admins]}"))
	cluster.Expect(kind("LocalQueue"), "in", "mine", "spec: {clusterQueue: all}")
	cluster.ExpectAbsent(kind("LocalQueue"), "out", "mine")
	cluster.Expect(api.Namespace, "", "in", "metadata: {labels: {kueue.openshift.io/managed: 'true'}}")
	cluster.Expect(clusterRole, "", viewerRole, "metadata: {labels: {"+batchUserLabel+": 'true'}}")
	cluster.Expect(engine.ClusterRoleBinding, "", "kueue-admin-rolebinding", "subjects: [{name: admins}]")
}

func TestLegacyConfigurationCarriesOver(t *testing.T) {
	cases := map[string]string{
		"integrations: {frameworks: [batch/job, pod, unknown]}": "integrations: " +
			"{frameworks: [BatchJob, Deployment, Pod, PyTorchJob, RayCluster, RayJob, StatefulSet]}",
		"manageJobsWithoutQueueName: true":  "workloadManagement: {labelPolicy: None}",
		"manageJobsWithoutQueueName: false": "workloadManagement: {labelPolicy: QueueName}",
		"fairSharing: {enable: true}":       "preemption: {preemptionPolicy: FairSharing}",
		"fairSharing: {enable: false}":      "preemption: {preemptionPolicy: Classical}",

		"waitForPodsReady: {enable: true, blockAdmission: true}": "gangScheduling: {byWorkload: {admission: Sequential}}",
		"waitForPodsReady: {enable: true, timeout: 5m}":          "gangScheduling: {byWorkload: {admission: Parallel, timeout: 5m}}",
	}
	for legacy, want := range cases {
		data := fmt.Sprintf("data: {controller_manager_config.yaml: %q}", legacy)
		cluster := reconciled(t, "Kueue", queueNames, enginetest.InstalledOperator("kueue-operator", "v1.1.0"),
			enginetest.Object(api.ConfigMap, applications, "kueue-manager-config", data))
		cluster.Expect(kind("Kueue"), "", "cluster", "spec: {config: {"+want+"}}")
	}
}
