package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/testbed"
)

const (
	kueueVersion = "kueue.x-k8s.io/v1beta2"
	// admissionGate keeps a pod from the scheduler until Kueue has admitted it.
	admissionGate = "kueue.x-k8s.io/admission"
)

var queueSteps = []Step{
	{
		Phrase: "a queue {name:text} with {quotas:list} of flavor {flavor:text}[ and spec {spec:yaml}]",
		Meaning: "Creates a ClusterQueue and a LocalQueue of this name, and puts the namespace under Kueue. " +
			"Each quota is resource=amount. Kueue must be installed",
		Example:   `a queue "team" with "cpu=8" and "nvidia.com/gpu=2" of flavor "h100" and spec {cohortName: research}`,
		Simulated: true,
		run:       createQueue,
	},
	{
		Phrase:    "the pod of {object} waits in its queue[ saying {message:text}]",
		Meaning:   "Kueue holds the workload's pods back, and its Workload says why it has no quota",
		Example:   `the pod of the Notebook "lab" waits in its queue saying "insufficient unused quota"`,
		Simulated: true,
		run:       expectPodQueued,
	},
}

func createQueue(ctx context.Context, w *World, a args) error {
	spec := fields{"namespaceSelector": fields{}}
	given, err := a.mapping("spec")
	if err != nil {
		return err
	}
	maps.Copy(spec, given)
	group, err := resourceGroup(a.text("flavor"), a.list("quotas"))
	if err != nil {
		return err
	}
	spec["resourceGroups"] = []any{group}

	name := a.text("name")
	managed := fields{"metadata": fields{"labels": fields{"kueue.openshift.io/managed": "true"}}}
	clusterQueue := await.Query{Kind: api.Kind(kueueVersion, "ClusterQueue"), Name: name}
	localQueue := await.Query{Kind: api.Kind(kueueVersion, "LocalQueue"), Namespace: w.Namespace, Name: name}
	requests := []testbed.Request{
		{Verb: testbed.Patch, Object: object(await.Query{Kind: api.Namespace, Name: w.Namespace}, managed)},
		{Verb: testbed.Create, Object: object(clusterQueue, fields{"spec": spec})},
		{Verb: testbed.Create, Object: object(localQueue, fields{"spec": fields{"clusterQueue": name}})},
	}
	for _, request := range requests {
		if err := w.send(ctx, mustSucceed, request); err != nil {
			return err
		}
	}
	return nil
}

// resourceGroup takes quotas that are written resource=amount.
func resourceGroup(flavor string, quotas []string) (fields, error) {
	var names, resources []any
	for _, quota := range quotas {
		name, amount, isPair := strings.Cut(quota, "=")
		if !isPair {
			return nil, fmt.Errorf("the quota %q must be written resource=amount", quota)
		}
		names = append(names, name)
		resources = append(resources, fields{"name": name, "nominalQuota": amount})
	}
	return fields{"coveredResources": names, "flavors": []any{fields{"name": flavor, "resources": resources}}}, nil
}

func expectPodQueued(ctx context.Context, w *World, a args) error {
	// A Workload belongs either to a pod or to that pod's owner.
	owners := map[types.UID]bool{}
	namespace := ""
	err := w.expectPod(ctx, a, eventually, func(pod *unstructured.Unstructured) error {
		gates, _, _ := unstructured.NestedSlice(pod.Object, "spec", "schedulingGates")
		if !includes(gates, fields{"name": admissionGate}) {
			return errors.New("Kueue does not hold it back")
		}
		namespace = pod.GetNamespace()
		owners[pod.GetUID()] = true
		for _, owner := range pod.GetOwnerReferences() {
			owners[owner.UID] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	isAnothers := func(workload unstructured.Unstructured) bool {
		references := workload.GetOwnerReferences()
		return len(references) == 0 || !owners[references[0].UID]
	}
	hasNoQuota := hasCondition(fields{"type": "QuotaReserved", "status": "False"}, a.text("message"))
	query := await.Query{Kind: api.Kind(kueueVersion, "Workload"), Namespace: namespace}
	return w.expect(ctx, eventually, query, func(workloads []unstructured.Unstructured) error {
		return each(hasNoQuota)(slices.DeleteFunc(workloads, isAnothers))
	})
}
