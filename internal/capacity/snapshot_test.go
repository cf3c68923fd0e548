package capacity

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

func describeObjects(t *testing.T, documents ...string) *reports.Capacity {
	t.Helper()
	return surveyObjects(t, documents...).describe()
}

// surveyObjects surveys a cluster that holds the given objects. Each has its name as its UID.
func surveyObjects(t *testing.T, documents ...string) *survey {
	t.Helper()
	s := &snapshot{}
	lists := map[string]any{
		"Namespace": &s.namespaces.Items, "Node": &s.nodes.Items, "Pod": &s.pods.Items,
		"FailedCreate": &s.refusals.Items, "Preempted": &s.preemptions.Items,
		"PersistentVolumeClaim": &s.volumeClaims.Items, "Deployment": &s.deployments.Items, "ReplicaSet": &s.replicaSets.Items,
		"StatefulSet": &s.statefulSets.Items, "Job": &s.jobs.Items, "ResourceSlice": &s.slices.Items,
		"ResourceClaim": &s.deviceClaims.Items, "DeviceClass": &s.deviceClasses.Items,
		"ClusterQueue": &s.clusterQueues, "LocalQueue": &s.localQueues, "Workload": &s.tickets,
	}
	byKind := map[string][]map[string]any{}
	for _, document := range documents {
		data, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatalf("%v in %s", err, document)
		}
		obj := unstructured.Unstructured{}
		err = obj.UnmarshalJSON(data)
		if err != nil {
			t.Fatalf("%v in %s", err, document)
		}
		obj.SetUID(types.UID(obj.GetName()))
		kind := obj.GetKind()
		if kind == "Event" {
			kind = api.Text(&obj, "reason")
		}
		if lists[kind] == nil {
			s.custom = append(s.custom, obj)
		} else {
			byKind[kind] = append(byKind[kind], obj.Object)
		}
	}
	for kind, objects := range byKind {
		err := api.Reshape(objects, lists[kind])
		if err != nil {
			t.Fatal(err)
		}
	}
	return surveyOf(s)
}

// node is in the pool that its name starts with, and has 8 CPUs beside the given resources.
func node(name, labels, spec, capacity, allocatable string) string {
	pool, _, _ := strings.Cut(name, "-")
	return fmt.Sprintf(`{kind: Node, metadata: {name: %s, labels: {odhsim.io/pool: %s, %s}}, spec: {%s},
		status: {capacity: {cpu: 8, memory: 32Gi, pods: 10, %s}, allocatable: {cpu: 8, memory: 32Gi, pods: 10, %s}}}`,
		name, pool, labels, spec, capacity, allocatable)
}

func gpuNode(name string, gpus int, spec string) string {
	resources := fmt.Sprint("nvidia.com/gpu: ", gpus)
	return node(name, "", spec, resources, resources)
}

func ownedBy(owner string) string {
	if owner == "" {
		return ""
	}
	return fmt.Sprintf("ownerReferences: [{uid: %s, controller: true}]", owner)
}

func pod(name, owner, requests, spec, status string) string {
	return fmt.Sprintf(`{kind: Pod, metadata: {name: %s, namespace: team, %s},
		spec: {containers: [{name: main, resources: {requests: {%s}}}], %s}, status: {%s}}`, name, ownedBy(owner), requests, spec, status)
}

func runningPod(name, owner, requests, node string) string {
	return pod(name, owner, requests, "nodeName: "+node, `phase: Running, conditions: [{type: Ready, status: "True"}]`)
}

func unschedulablePod(name, owner, requests, spec string) string {
	return pod(name, owner, requests, spec, `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`)
}

func workloadNamed(t *testing.T, capacity *reports.Capacity, name string) reports.Workload {
	t.Helper()
	for _, workload := range capacity.Workloads {
		if workload.Name == name {
			return workload
		}
	}
	t.Fatalf("no workload %s among %+v", name, capacity.Workloads)
	return reports.Workload{}
}
