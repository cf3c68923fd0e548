package fleet

import (
	"fmt"
	"maps"
	"math/rand"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// planOf returns a plan with one pool, named gpu, that has the given further keys.
func planOf(t *testing.T, keys string) Plan {
	t.Helper()
	plan, err := Parse("f", []byte("version: 1\npools: [{name: gpu, "+keys+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestNodesAdvertiseWhatTheVendorsPluginsWould(t *testing.T) {
	for _, row := range []struct {
		accelerators string
		devices      deviceCounts
		label, value string
	}{
		{"model: t4, count: 2", deviceCounts{"nvidia.com/gpu": 2}, "nvidia.com/gpu.product", "Tesla-T4"},
		{"model: Gaudi, count: 8", deviceCounts{"habana.ai/gaudi": 8}, nfdPrefix + "pci-1da3.present", "true"},
		{"model: H100, count: 2, dra: true", nil, "nvidia.com/gpu.count", "2"},
		{
			"model: H100, count: 2, mig: {config: all-1g.10gb}",
			deviceCounts{"nvidia.com/gpu": 14}, "nvidia.com/gpu.product", "NVIDIA-H100-80GB-HBM3-MIG-1g.10gb",
		},
		{"model: H200, count: 1, mig: {config: all-balanced}", nil, "nvidia.com/gpu.product", "NVIDIA-H200-MIG-INVALID"},
		{"model: H200, count: 2, mig: {config: all-7g.141gb, gpus: 1}", nil, "nvidia.com/gpu.count", "0"},
		{
			"model: A100-40GB, count: 3, mig: {strategy: mixed, gpus: 2, config: all-balanced}",
			deviceCounts{"nvidia.com/gpu": 1, "nvidia.com/mig-1g.5gb": 4, "nvidia.com/mig-2g.10gb": 2, "nvidia.com/mig-3g.20gb": 2},
			"nvidia.com/mig-3g.20gb.slices.gi", "3",
		},
		{
			"model: A100, count: 1, mig: {strategy: mixed, instances: {1g.10gb+me: 1}}",
			deviceCounts{"nvidia.com/mig-1g.10gb.me": 1}, "nvidia.com/gpu.replicas", "0",
		},
		{"model: T4, count: 2, timeSlicing: {replicas: 4}", deviceCounts{"nvidia.com/gpu": 8}, "nvidia.com/gpu.product", "Tesla-T4-SHARED"},
		{
			"model: T4, count: 1, timeSlicing: {replicas: 3, renameByDefault: true}",
			deviceCounts{"nvidia.com/gpu.shared": 3}, "nvidia.com/gpu.product", "Tesla-T4",
		},
		{"model: MI300X, count: 8", deviceCounts{"amd.com/gpu": 8}, "amd.com/gpu.vram", "192G"},
		{"model: MI300X, count: 2, partitions: {styles: {cpx_nps4: 2}}", deviceCounts{"amd.com/gpu": 16}, "amd.com/gpu.cu-count", "38"},
		{
			"model: MI300X, count: 3, partitions: {strategy: mixed, styles: {spx_nps1: 2, cpx_nps1: 1}}",
			deviceCounts{"amd.com/spx_nps1": 2, "amd.com/cpx_nps1": 8}, "amd.com/gpu.cu-count.38", "8",
		},
	} {
		m := planOf(t, "accelerators: {"+row.accelerators+"}").machines[0]
		node := m.render(m.pristine())
		if got := devicesIn(node.Status.Allocatable); !maps.Equal(got, row.devices) {
			t.Errorf("%s: got %v", row.accelerators, got)
		}
		if got := node.Labels[row.label]; got != row.value {
			t.Errorf("%s: %s is %q", row.accelerators, row.label, got)
		}
		for key, value := range node.Labels {
			if problems := labelProblems(key, value); len(problems) > 0 {
				t.Errorf("%s: label %s: %v", row.accelerators, key, problems)
			}
		}
	}
}

func devicesIn(resources corev1.ResourceList) deviceCounts {
	own := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage}
	devices := deviceCounts{}
	for name, quantity := range resources {
		if !slices.Contains(own, name) {
			devices[name] = quantity.Value()
		}
	}
	return devices
}

func TestEveryNamedMIGConfigFitsItsGPU(t *testing.T) {
	for name, gpu := range models {
		if !hasMIG(gpu) {
			continue
		}
		for config, layout := range gpu.migConfigs() {
			if fault := checkLayout(layout, gpu.migProfiles()); fault != nil {
				t.Errorf("%s, %s: %s", name, config, fault.message)
			}
		}
	}
}

// The sizes are read from the profiles' names here, so that the table of slices is checked too.
func TestAnAcceptedMIGLayoutNeverExceedsTheGPU(t *testing.T) {
	profiles := models["H100"].migProfiles()
	names := slices.Sorted(maps.Keys(profiles))
	random := rand.New(rand.NewSource(1))
	accepted := 0
	for range 500 {
		layout := migLayout{}
		for range 1 + random.Intn(7) {
			layout[names[random.Intn(len(names))]]++
		}
		if checkLayout(layout, profiles) != nil {
			continue
		}
		accepted++
		var allCompute, allGB int64
		for name, count := range layout {
			var compute, gb int64
			if _, err := fmt.Sscanf(name, "%dg.%dgb", &compute, &gb); err != nil {
				t.Fatal(err)
			}
			allCompute += count * compute
			allGB += count * gb
		}
		if allCompute > 7 || allGB > 80 {
			t.Errorf("%v was accepted", layout)
		}
	}
	if accepted == 0 {
		t.Error("no layout was accepted")
	}
}

func TestALongKernelStillMakesAValidLabel(t *testing.T) {
	m := planOf(t, "count: 1").machines[0]
	label := m.render(health{kernel: fmt.Sprintf("6.1.0+%056d.x86_64", 1)}).Labels[kernelLabel]
	if len(label) != 62 || len(validation.IsValidLabelValue(label)) > 0 {
		t.Errorf("got %q", label)
	}
}
