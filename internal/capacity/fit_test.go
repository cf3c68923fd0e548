package capacity

import (
	"testing"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestAnUnschedulablePodHasOneReason(t *testing.T) {
	const (
		taint    = "taints: [{key: gpu, value: only, effect: NoSchedule}]"
		tolerant = "tolerations: [{key: gpu, operator: Exists}]"
		oneGPU   = "nvidia.com/gpu: 1"
	)
	fleet := []string{
		node("cpu-0", "", "", "", ""),
		gpuNode("big-0", 2, taint),
		node("amd-0", "", "unschedulable: true", "amd.com/gpu: 1", "amd.com/gpu: 1"),
		node("sick-0", "", taint, "habana.ai/gaudi: 1", "habana.ai/gaudi: 0"),
		runningPod("holder", "", "nvidia.com/gpu: 2, cpu: 1", "big-0"),
		runningPod("busy", "", "cpu: 6500m", "cpu-0"),
		`{kind: PersistentVolumeClaim, metadata: {name: slow, namespace: team}}`,
	}
	cases := []struct {
		requests, spec string
		cause          reports.Cause
		never          bool
		text           string
	}{
		{oneGPU, "", reports.CauseTaint, true, "it does not tolerate the taint gpu=only:NoSchedule of pool big"},
		{oneGPU, tolerant, reports.CauseNoFreeDevice, false, "no free nvidia.com/gpu in pool big"},
		{"nvidia.com/gpu: 3", "", reports.CauseTooLarge, true, "no node has 3 nvidia.com/gpu: the most is 2"},
		{"example.test/tpu: 1", "", reports.CauseTooLarge, true, "no node has example.test/tpu"},
		{"memory: 1Ei", "", reports.CauseTooLarge, true, "no node has 4Pi memory: the most is 32Gi"},
		{oneGPU, "nodeSelector: {odhsim.io/pool: cpu}", reports.CauseTooLarge, true, "no node of pool cpu has nvidia.com/gpu"},
		{"", "nodeSelector: {zone: b}", reports.CauseSelector, true, "no node matches its node selector zone=b"},
		{"cpu: 2", "", reports.CauseNoFreeRoom, false, "too little free cpu in pool cpu: it needs 2, and no node has more than 1.5"},
		{"amd.com/gpu: 1", "", reports.CauseNodesDown, false, "the nodes of pool amd that could take it are cordoned"},
		{"habana.ai/gaudi: 1", tolerant, reports.CauseNoFreeDevice, false, "no free habana.ai/gaudi in pool sick (1 unhealthy)"},
		{"", claimOf("gone"), reports.CauseClaim, false, "there is no PersistentVolumeClaim gone"},
		{"", claimOf("slow"), reports.CauseClaim, false, "PersistentVolumeClaim slow is not bound: it has no StorageClass"},
		{"cpu: 1", "", reports.CauseStarting, false, "the scheduler has yet to try it again"},
	}
	for _, c := range cases {
		capacity := describeObjects(t, append(fleet, unschedulablePod("waiter", "", c.requests, c.spec))...)
		want := reports.Reason{Cause: c.cause, Text: c.text, Never: c.never}
		got := workloadNamed(t, capacity, "waiter").Reason
		if *got != want {
			t.Errorf("{%s} {%s}: got %+v, want %+v", c.requests, c.spec, *got, want)
		}
	}
}

func claimOf(name string) string {
	return "volumes: [{name: data, persistentVolumeClaim: {claimName: " + name + "}}]"
}

func TestARuleThatOnlyTheSchedulerKnowsIsPickedFromItsList(t *testing.T) {
	const message = "0/5 nodes are available: 2 node(s) didn't match pod anti-affinity rules, 3 node(s) had untolerated taint(s). " +
		"preemption: 0/5 nodes are available: 2 No preemption victims found for incoming pod."
	got := fromScheduler(message).Text
	if got != "the nodes that have room didn't match pod anti-affinity rules" {
		t.Error(got)
	}
}
