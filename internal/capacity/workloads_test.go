package capacity

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func deployment(name, owner string, replicas int) []string {
	const form = `{kind: %s, metadata: {name: %s, namespace: team, labels: {odhsim.io/workload-group: predictor}, %s},
		spec: {replicas: %d}}`
	return []string{
		fmt.Sprintf(form, "Deployment", name, ownedBy(owner), replicas),
		fmt.Sprintf(form, "ReplicaSet", name+"-set", ownedBy(name), replicas),
	}
}

func model(predictor string) string {
	return `{apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, metadata: {name: m, namespace: team},
		spec: {` + predictor + `}}`
}

func recorded(reason, object, message string) string {
	const form = `{kind: Event, metadata: {name: e}, reason: %s, message: %q,
		involvedObject: {kind: Pod, namespace: team, name: %s, uid: %[3]s}}`
	return fmt.Sprintf(form, reason, message, object)
}

func TestAWorkloadIsDecidedOnceEachPodRunsOrHasAReason(t *testing.T) {
	const gpu = "nvidia.com/gpu: 1"
	inGroup := func(pod string) string {
		return strings.Replace(pod, "namespace: team", "namespace: team, labels: {odhsim.io/workload-group: predictor}", 1)
	}
	first := inGroup(runningPod("first", "d-set", gpu, "g-0"))
	second := inGroup(unschedulablePod("second", "d-set", gpu, ""))
	two := slices.Concat([]string{model("predictor: {minReplicas: 2}"), first}, deployment("d", "m", 2))
	with := func(more ...string) []string { return slices.Concat(two, more) }
	cases := []struct {
		objects []string
		want    string
		decided bool
	}{
		{with(second), "1 of 2 on g-0: no free nvidia.com/gpu in pool g", true},
		{two, "1 of 2 on g-0: its pods are being made", false},
		{with(inGroup(pod("second", "d-set", gpu, "", ""))), "1 of 2 on g-0: the scheduler has not looked at it yet", false},
		{
			with(recorded("FailedCreate", "d-set", `Error creating: pods "d-x" is forbidden: exceeded quota: small, requested: pods=1`)),
			"1 of 2 on g-0: it does not fit ResourceQuota small, requested: pods=1", true,
		},
		{
			with(second, runningPod("boss", "", "", "g-0"), recorded("Preempted", "d-set-gone", "Preempted by pod boss on node g-0")),
			"1 of 2 on g-0: preempted by Pod team/boss, and now no free nvidia.com/gpu in pool g", true,
		},
		{
			slices.Concat([]string{model("predictor: {minReplicas: 2}, transformer: {}"), first, second}, deployment("d", "m", 2)),
			"1 of 3 on g-0: no free nvidia.com/gpu in pool g", false,
		},
		{[]string{model("predictor: {minReplicas: 3, model: {runtime: x}}")}, "0 of 3 on : there is no ServingRuntime x", true},
	}
	for _, c := range cases {
		s := surveyObjects(t, append(c.objects, gpuNode("g-0", 1, ""))...)
		workload := workloadNamed(t, s.describe(), "m")
		got := fmt.Sprintf("%s on %s: %s", workload.Count(), workload.Where(), workload.Why())
		decided := !s.undecided()[workload.Ref]
		if got != c.want || decided != c.decided {
			t.Errorf("got %q, decided %v; want %q, decided %v", got, decided, c.want, c.decided)
		}
	}
}

func TestOnlyUsersOwnObjectsAreWorkloads(t *testing.T) {
	const form = `{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s, %s}}`
	capacity := describeObjects(t,
		`{kind: Namespace, metadata: {name: openshift-x}}`,
		`{kind: Namespace, metadata: {name: apps, labels: {opendatahub.io/generated-namespace: "true"}}}`,
		fmt.Sprintf(form, "v1", "Pod", "own", "team", ""),
		fmt.Sprintf(form, "v1", "Pod", "agent", "team", "ownerReferences: [{kind: DaemonSet}]"),
		fmt.Sprintf(form, "v1", "Pod", "router", "openshift-x", ""),
		fmt.Sprintf(form, "apps/v1", "Deployment", "dashboard", "apps", ""),
		fmt.Sprintf(form, "kubeflow.org/v1", "Notebook", "lab", "apps", ""),
	)
	var names []string
	for _, workload := range capacity.Workloads {
		names = append(names, workload.Name)
	}
	if !slices.Equal(names, []string{"lab", "own"}) {
		t.Error(names)
	}
}
