// Package queues compares the Kueue that odhsim runs with a real Kueue program, on random sets of queues and workloads.
package queues

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/kueue"
)

const (
	// Moves is the number of things that happen to each set.
	Moves = 14

	kueueVersion = "kueue.x-k8s.io/v1beta2"
	gpu          = "nvidia.com/gpu"
)

// pools are those of the fleet. Each has a flavor of its name.
var pools = []string{"red", "blue"}

type fields = map[string]any

// A Set is a namespace with queues that no other set shares, and what happens in it.
type Set struct {
	Namespace string
	Queues    []*unstructured.Unstructured
	Moves     []Move
}

// A Move creates the objects of one job, or deletes them.
type Move struct {
	Delete  bool
	Objects []*unstructured.Unstructured
}

// A generator draws one set.
type generator struct {
	*rand.Rand
	namespace string
	queues    []string
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// NewSet always returns the same set for a seed.
func NewSet(seed uint64) Set {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), namespace: fmt.Sprint("set-", seed)}
	namespace := api.Object(api.Namespace, "", g.namespace)
	namespace.SetLabels(map[string]string{kueue.ManagedLabel: "true"})
	set := Set{Namespace: g.namespace, Queues: []*unstructured.Unstructured{namespace}}
	names := []string{pick(g, "default", "first"), "second", "third"}
	g.queues = names[:2+g.IntN(2)]
	for _, name := range g.queues {
		local := object(kueueVersion, "LocalQueue", g.namespace, name, fields{"clusterQueue": g.namespace + "-" + name})
		set.Queues = append(set.Queues, g.clusterQueue(name), local)
	}
	var present []Move
	for i := range Moves {
		if len(present) > 4 && g.IntN(4) == 0 {
			index := g.IntN(len(present))
			set.Moves = append(set.Moves, Move{Delete: true, Objects: present[index].Objects})
			present = slices.Delete(present, index, index+1)
			continue
		}
		move := Move{Objects: g.job(i)}
		set.Moves = append(set.Moves, move)
		present = append(present, move)
	}
	return set
}

// Shared returns the flavors and the priority classes that all sets use.
func Shared() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, pool := range pools {
		spec := fields{"nodeLabels": fields{"pool": pool}, "tolerations": []fields{{"key": pool, "operator": "Exists"}}}
		objects = append(objects, object(kueueVersion, "ResourceFlavor", "", pool, spec))
	}
	for name, value := range map[string]int64{"low": 10, "high": 1000} {
		class := api.Object(api.Kind(kueueVersion, "WorkloadPriorityClass"), "", name)
		class.Object["value"] = value
		objects = append(objects, class)
	}
	podClass := api.Object(api.Kind("scheduling.k8s.io/v1", "PriorityClass"), "", "middle")
	podClass.Object["value"] = int64(100)
	podClass.Object["preemptionPolicy"] = "Never"
	return append(objects, podClass)
}

func object(apiVersion, kind, namespace, name string, spec fields) *unstructured.Unstructured {
	obj := api.Object(api.Kind(apiVersion, kind), namespace, name)
	var plain fields
	// Maps, lists, texts and numbers always have a form in JSON.
	_ = api.Reshape(spec, &plain)
	obj.Object["spec"] = plain
	return obj
}

func (g *generator) clusterQueue(name string) *unstructured.Unstructured {
	inCohort := g.IntN(5) > 0
	var flavors []fields
	for _, index := range g.Perm(len(pools))[:1+g.IntN(len(pools))] {
		quota := 1 + g.IntN(5)
		gpus := fields{"name": gpu, "nominalQuota": quota}
		if inCohort && g.IntN(3) == 0 {
			gpus["borrowingLimit"] = g.IntN(3)
		}
		if inCohort && g.IntN(4) == 0 {
			gpus["lendingLimit"] = g.IntN(quota)
		}
		cpus := fields{"name": "cpu", "nominalQuota": 2 + g.IntN(6)}
		flavors = append(flavors, fields{"name": pools[index], "resources": []fields{cpus, gpus}})
	}
	spec := fields{
		"namespaceSelector": fields{},
		"queueingStrategy":  pick(g, "BestEffortFIFO", "BestEffortFIFO", "StrictFIFO"),
		"resourceGroups":    []fields{{"coveredResources": []string{"cpu", gpu}, "flavors": flavors}},
		"preemption": fields{
			"withinClusterQueue":  pick(g, "Never", "LowerPriority", "LowerPriority"),
			"reclaimWithinCohort": pick(g, "Never", "LowerPriority", "Any"),
		},
	}
	if inCohort {
		spec["cohortName"] = g.namespace
	}
	return object(kueueVersion, "ClusterQueue", "", g.namespace+"-"+name, spec)
}

var jobKinds = []string{"StatefulSet", "StatefulSet", "Deployment", "Job", "Pod", "Group", "RayCluster", "RayJob", "PyTorchJob"}

// job returns the objects of one job. Its pods' container has the job's name, by which its Workloads are known.
func (g *generator) job(number int) []*unstructured.Unstructured {
	kind := pick(g, jobKinds...)
	name := fmt.Sprint(strings.ToLower(kind), number)
	labels := map[string]string{}
	// One that names no queue goes to the default one, if there is one.
	if g.IntN(8) > 0 {
		labels[api.QueueLabel] = pick(g, g.queues...)
	}
	priority := pick(g, "", "low", "middle", "high")
	podClass := ""
	if priority == "middle" {
		podClass = priority
	} else if priority != "" {
		labels["kueue.x-k8s.io/priority-class"] = priority
	}
	objects := g.objectsOf(kind, name, func() fields { return g.pod(name, podClass) })
	for _, obj := range objects {
		for key, value := range labels {
			_ = unstructured.SetNestedField(obj.Object, value, "metadata", "labels", key)
		}
	}
	return objects
}

func (g *generator) pod(name, class string) fields {
	limits := fields{"cpu": pick(g, "500m", "1"), gpu: pick(g, 1, 1, 2)}
	container := fields{"name": name, "image": "example.test/work", "resources": fields{"limits": limits}}
	spec := fields{"containers": []fields{container}, "priorityClassName": class}
	if g.IntN(6) == 0 {
		spec["nodeSelector"] = fields{"pool": pick(g, pools...)}
	}
	return spec
}

func (g *generator) objectsOf(kind, name string, newPod func() fields) []*unstructured.Unstructured {
	one := func(apiVersion string, spec fields) []*unstructured.Unstructured {
		return []*unstructured.Unstructured{object(apiVersion, kind, g.namespace, name, spec)}
	}
	app := fields{"app": name}
	template := func() fields { return fields{"metadata": fields{"labels": app}, "spec": newPod()} }
	count := 1 + g.IntN(2)
	rayCluster := func() fields {
		workers := fields{"groupName": "workers", "replicas": count, "template": template()}
		return fields{"headGroupSpec": fields{"template": template()}, "workerGroupSpecs": []fields{workers}}
	}
	switch kind {
	case "StatefulSet", "Deployment":
		return one("apps/v1", fields{"replicas": count, "selector": fields{"matchLabels": app}, "template": template()})
	case "Job":
		pod := newPod()
		pod["restartPolicy"] = "Never"
		return one("batch/v1", fields{"parallelism": count, "template": fields{"spec": pod}})
	case "Pod":
		return one("v1", newPod())
	case "RayCluster":
		return one("ray.io/v1", rayCluster())
	case "RayJob":
		return one("ray.io/v1", fields{"shutdownAfterJobFinishes": true, "submissionMode": "HTTPMode", "rayClusterSpec": rayCluster()})
	case "PyTorchJob":
		master := fields{"replicas": 1, "template": template()}
		workers := fields{"replicas": count, "template": template()}
		return one("kubeflow.org/v1", fields{"pytorchReplicaSpecs": fields{"Master": master, "Worker": workers}})
	}
	return g.podGroup(name, newPod)
}

func (g *generator) podGroup(name string, newPod func() fields) []*unstructured.Unstructured {
	var pods []*unstructured.Unstructured
	for _, role := range []string{"leader", "follower"} {
		pod := object("v1", "Pod", g.namespace, name+"-"+role, newPod())
		pod.SetLabels(map[string]string{"kueue.x-k8s.io/pod-group-name": name})
		pod.SetAnnotations(map[string]string{"kueue.x-k8s.io/pod-group-total-count": "2", "kueue.x-k8s.io/role-hash": role})
		pods = append(pods, pod)
	}
	return pods
}
