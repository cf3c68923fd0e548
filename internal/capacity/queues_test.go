package capacity

import (
	"fmt"
	"slices"
	"testing"

	"github.com/odhsim/odhsim/internal/reports"
)

var queues = []string{
	`{kind: LocalQueue, metadata: {name: team, namespace: team}, spec: {clusterQueue: main}}`,
	`{kind: LocalQueue, metadata: {name: orphan, namespace: team}, spec: {clusterQueue: gone}}`,
	`{kind: LocalQueue, metadata: {name: held, namespace: team}, spec: {clusterQueue: stopped}}`,
	`{kind: ClusterQueue, metadata: {name: main}, spec: {cohortName: all, queueingStrategy: StrictFIFO, resourceGroups: [{flavors: [
		{name: h100, resources: [{name: cpu, nominalQuota: 8}, {name: nvidia.com/gpu, nominalQuota: 2}]}]}]}}`,
	`{kind: Workload, metadata: {name: admitted, namespace: team}, status: {conditions: [{type: Admitted, status: "True"}], admission: {
		clusterQueue: main, podSetAssignments: [{flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 3}}]}}}`,
	`{kind: ClusterQueue, metadata: {name: stopped},
		status: {conditions: [{type: Active, status: "False", message: "Can't admit new workloads: is stopped."}]}}`,
}

func ticketOf(pod, queue string, priority int, conditions string) []string {
	const form = `{kind: Workload, metadata: {name: pod-%s, namespace: team, %s},
		spec: {queueName: %s, priority: %d, podSets: [{count: 1}]}, status: {conditions: [%s]}}`
	return []string{gatedPod(pod), fmt.Sprintf(form, pod, ownedBy(pod), queue, priority, conditions)}
}

func gatedPod(name string) string {
	return fmt.Sprintf(`{kind: Pod, metadata: {name: %s, namespace: team, labels: {kueue.x-k8s.io/queue-name: team}},
		spec: {schedulingGates: [{name: kueue.x-k8s.io/admission}]}}`, name)
}

func pending(message string) string {
	const form = `{type: QuotaReserved, status: "False", reason: Pending, message: "couldn't assign flavors to pod set main: %s"}`
	return fmt.Sprintf(form, message)
}

const (
	noCPULeft = "insufficient unused quota for cpu in flavor h100, 2 more needed"
	noGPULeft = "insufficient unused quota for nvidia.com/gpu in flavor h100, 1 more needed"
	quotaText = "ClusterQueue main has too little quota left: it uses 3 of its 2 nvidia.com/gpu in flavor h100"
)

func TestAQueuedWorkloadHasOneReason(t *testing.T) {
	const preempted = `{type: Evicted, status: "True", reason: Preempted,
		message: "Preempted to accommodate a workload (UID: pod-first, J"},`
	cases := []struct {
		queue, conditions string
		cause             reports.Cause
		text              string
	}{
		{"team", pending(noCPULeft + ", " + noGPULeft), reports.CauseQuota, quotaText},
		{
			"team", pending("insufficient quota for cpu in flavor h100, previously considered"),
			reports.CauseQuota, "it asks for more than the whole quota of ClusterQueue main: 8 cpu in flavor h100",
		},
		{"team", pending("resource memory unavailable in ClusterQueue"), reports.CauseQuota, "ClusterQueue main has no quota for memory"},
		{
			"team", pending("flavor h100 doesn't match node affinity"),
			reports.CauseNotAdmitted, "ClusterQueue main does not admit it: flavor h100 doesn't match node affinity",
		},
		{"team", "", reports.CauseQuota, "it is behind Pod team/first, which waits for quota in ClusterQueue main (StrictFIFO)"},
		{"team", preempted + pending(noGPULeft), reports.CausePreempted, "preempted by Pod team/first, and now " + quotaText},
		{"typo", "", reports.CauseNoQueue, "there is no LocalQueue typo in namespace team"},
		{"orphan", "", reports.CauseNoQueue, "there is no ClusterQueue gone, which LocalQueue orphan names"},
		{"held", "", reports.CauseInactiveQueue, "ClusterQueue stopped is inactive: it is stopped"},
	}
	for _, c := range cases {
		objects := slices.Concat(queues, ticketOf("first", "team", 0, pending(noGPULeft)), ticketOf("waiter", c.queue, 0, c.conditions))
		got := workloadNamed(t, describeObjects(t, objects...), "waiter").Reason
		if *got != (reports.Reason{Cause: c.cause, Text: c.text}) {
			t.Errorf("got %+v, want %s: %s", *got, c.cause, c.text)
		}
	}
}

func TestAQueueListsItsUseAndWhoWaitsByPriority(t *testing.T) {
	objects := slices.Concat(queues, ticketOf("low", "team", 0, ""), ticketOf("urgent", "team", 9, ""), ticketOf("lost", "typo", 0, ""))
	queue := describeObjects(t, objects...).Queues[0]
	got := fmt.Sprint(queue.Cohort, queue.Quotas, queue.Waiting)
	want := "all[{h100 cpu 8000 0 0} {h100 nvidia.com/gpu 2 3 1}] [{Pod team/urgent 1 9} {Pod team/low 1 0}]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
