package capacity

import (
	"fmt"
	"strings"
	"testing"
)

func TestDevicesAreCountedInEveryForm(t *testing.T) {
	const (
		fourT4   = `nvidia.com/gpu.count: "1", nvidia.com/gpu.replicas: "4"`
		twoWhole = `nvidia.com/gpu.count: "2", nvidia.com/gpu.replicas: "1"`
		twoAMD   = `beta.amd.com/gpu.device-id.740f: "2"`
		claim    = `{kind: ResourceClaim, metadata: {name: c}, status: {reservedFor: [{uid: p, name: p}],
			allocation: {devices: {results: [{driver: gpu.nvidia.com, pool: x-0, device: a}]}}}}`
	)
	slice := func(driver, devices string) string {
		const form = `{kind: ResourceSlice, metadata: {name: s}, spec: {driver: %s, nodeName: x-0, pool: {name: x-0}, devices: [%s]}}`
		return fmt.Sprintf(form, driver, devices)
	}
	plugin := func(labels, capacity, allocatable string) string {
		return node("x-0", labels, "", capacity, allocatable)
	}
	holder := runningPod("p", "", "nvidia.com/gpu: 1", "x-0")
	cases := map[string][]string{
		"GPU 2: 1 used, 1 free, 0 unhealthy, held by p":        {gpuNode("x-0", 2, ""), holder},
		"GPU 2: 1 used, 0 free, 1 unhealthy, held by p":        {plugin("", "nvidia.com/gpu: 2", "nvidia.com/gpu: 1"), holder},
		"GPU 2: 0 used, 0 free, 0 unhealthy":                   {gpuNode("x-0", 2, "unschedulable: true")},
		"GPU 2: 0 used, 0 free, 2 unhealthy":                   {plugin(twoWhole, "nvidia.com/gpu: 0", "nvidia.com/gpu: 0")},
		"time slice 4: 1 used, 3 free, 0 unhealthy, held by p": {plugin(fourT4, "nvidia.com/gpu: 4", "nvidia.com/gpu: 4"), holder},
		"MIG instance 7: 0 used, 7 free, 0 unhealthy":          {plugin("", "nvidia.com/mig-1g.10gb: 7", "nvidia.com/mig-1g.10gb: 7")},
		"partition 8: 0 used, 8 free, 0 unhealthy":             {plugin("", "amd.com/cpx_nps4: 8", "amd.com/cpx_nps4: 8")},
		"GPU 2: 0 used, 1 free, 1 unhealthy":                   {plugin(twoAMD, "", ""), slice("gpu.amd.com", "{name: a}")},
		"GPU 3: 1 used, 1 free, 1 unhealthy, held by p": {
			plugin("", "", ""), claim, runningPod("p", "", "", "x-0"),
			slice("gpu.nvidia.com", "{name: a}, {name: b}, {name: c, taints: [{key: lost, effect: NoSchedule}]}"),
		},
	}
	for want, objects := range cases {
		var got []string
		for _, d := range describeObjects(t, objects...).Pools[0].Nodes[0].Devices {
			got = append(got, fmt.Sprintf("%s %d: %d used, %d free, %d unhealthy", d.Unit, d.Total, d.Used, d.Free, d.Unhealthy))
			for _, holder := range d.Holders {
				got = append(got, "held by "+holder.Workload.Name)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
