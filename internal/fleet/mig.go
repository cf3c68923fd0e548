package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Every GPU with MIG has this many slices to share out among its instances.
const (
	migComputeSlices = 7
	migMemorySlices  = 8
)

type mig struct {
	Strategy string `yaml:"strategy"`
	// Config is "all-balanced" or "all-<profile>". Instances gives a layout per GPU in its place.
	Config    string           `yaml:"config"`
	Instances map[string]int64 `yaml:"instances"`
	// GPUs is how many have MIG on; the default is all.
	GPUs *int64 `yaml:"gpus"`
}

// A migProfile is a size of instance: the slices that it takes, and the most of its kind that one GPU holds.
type migProfile struct{ compute, memory, most int64 }

// A migLayout is the number of instances of each profile on one GPU.
type migLayout = map[string]int64

func (m model) migProfiles() map[string]migProfile {
	gb := m.migMemory
	return map[string]migProfile{
		fmt.Sprintf("1g.%dgb", gb[0]):    {compute: 1, memory: 1, most: 7},
		fmt.Sprintf("1g.%dgb+me", gb[0]): {compute: 1, memory: 1, most: 1},
		fmt.Sprintf("1g.%dgb", gb[1]):    {compute: 1, memory: 2, most: 4},
		fmt.Sprintf("2g.%dgb", gb[1]):    {compute: 2, memory: 2, most: 3},
		fmt.Sprintf("3g.%dgb", gb[2]):    {compute: 3, memory: 4, most: 2},
		fmt.Sprintf("4g.%dgb", gb[2]):    {compute: 4, memory: 4, most: 1},
		fmt.Sprintf("7g.%dgb", gb[3]):    {compute: 7, memory: 8, most: 1},
	}
}

// labelSpelling returns a profile's name as labels and resources spell it. They cannot hold a plus sign.
func labelSpelling(profile string) string { return strings.ReplaceAll(profile, "+", ".") }

// migConfigs returns the layouts that NVIDIA's MIG manager knows by name.
func (m model) migConfigs() map[string]migLayout {
	gb := m.migMemory
	configs := map[string]migLayout{
		"all-balanced": {
			fmt.Sprintf("1g.%dgb", gb[0]): 2,
			fmt.Sprintf("2g.%dgb", gb[1]): 1,
			fmt.Sprintf("3g.%dgb", gb[2]): 1,
		},
	}
	for name, profile := range m.migProfiles() {
		configs["all-"+labelSpelling(name)] = migLayout{name: profile.most}
	}
	return configs
}

// layout returns the instances on each GPU.
func (m mig) layout(gpu model) (migLayout, *fault) {
	configs := gpu.migConfigs()
	hasConfig := m.Config != ""
	hasInstances := len(m.Instances) > 0
	if hasConfig == hasInstances {
		return nil, faultAt("mig", "give either instances or a config; the configs are %s", choices(configs))
	}
	if hasInstances {
		return m.Instances, checkLayout(m.Instances, gpu.migProfiles())
	}
	layout, known := configs[m.Config]
	if !known {
		return nil, faultAt("mig config", "unknown MIG config %q: choose from %s", m.Config, choices(configs))
	}
	return layout, nil
}

// checkLayout refuses a layout that does not fit on one GPU.
func checkLayout(layout migLayout, profiles map[string]migProfile) *fault {
	var compute, memory int64
	for _, name := range slices.Sorted(maps.Keys(layout)) {
		profile := profiles[name]
		count := layout[name]
		if count < 1 || count > profile.most {
			return faultAt("mig instances "+name, "%d x %s is impossible: %s", count, name, describeLimits(profiles))
		}
		compute += count * profile.compute
		memory += count * profile.memory
	}
	if compute > migComputeSlices || memory > migMemorySlices {
		return faultAt("mig instances", "this layout is impossible: it needs %d of %d compute slices and %d of %d memory slices; %s",
			compute, migComputeSlices, memory, migMemorySlices, describeLimits(profiles))
	}
	return nil
}

func describeLimits(profiles map[string]migProfile) string {
	var limits []string
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		limits = append(limits, fmt.Sprintf("%d x %s", profiles[name].most, name))
	}
	return "one GPU holds at most " + strings.Join(limits, ", ")
}

// apply replaces some of the node's total of whole GPUs with their instances.
func (m mig) apply(h *hardware, labels map[string]string, total int64) *fault {
	layout, fault := m.layout(h.model)
	if fault != nil {
		return fault
	}
	strategy := cmp.Or(m.Strategy, "single")
	if fault := checkStrategy("mig", strategy); fault != nil {
		return fault
	}
	gpus := total
	if m.GPUs != nil {
		gpus = *m.GPUs
	}
	if gpus < 1 || gpus > total {
		return faultAt("mig gpus", "%d GPUs with MIG is not possible: choose from 1 to %d", gpus, total)
	}
	labels["mig.strategy"] = strategy
	labels["mig.config"] = cmp.Or(m.Config, "custom")
	instances := map[string]int64{}
	for profile, perGPU := range layout {
		instances[labelSpelling(profile)] = perGPU * gpus
	}
	wholeGPUs := total - gpus
	switch {
	case strategy == "mixed":
		advertiseMixed(h, labels, instances, wholeGPUs)
	case len(instances) == 1 && wholeGPUs == 0:
		advertiseSingle(h, labels, instances)
	default:
		advertiseInvalid(h, labels)
	}
	return nil
}

// advertiseMixed gives each profile a resource and labels of its own, beside the GPUs that stay whole.
func advertiseMixed(h *hardware, labels map[string]string, instances map[string]int64, wholeGPUs int64) {
	if wholeGPUs > 0 {
		h.devices[nvidia.resource] = wholeGPUs
	} else {
		delete(h.devices, nvidia.resource)
		labels["gpu.replicas"] = "0"
	}
	for profile, count := range instances {
		name := "mig-" + profile
		computeSlices := profile[:1]
		h.devices[corev1.ResourceName(nvidiaPrefix+name)] = count
		labels[name+".product"] = labels["gpu.product"] + "-MIG-" + profile
		labels[name+".count"] = fmt.Sprint(count)
		labels[name+".replicas"] = "1"
		labels[name+".sharing-strategy"] = "none"
		labels[name+".slices.gi"] = computeSlices
		labels[name+".slices.ci"] = computeSlices
	}
}

// advertiseSingle presents the instances of the node's one profile as if they were GPUs.
func advertiseSingle(h *hardware, labels map[string]string, instances map[string]int64) {
	for profile, count := range instances {
		h.devices[nvidia.resource] = count
		labels["gpu.product"] += "-MIG-" + profile
		labels["gpu.count"] = fmt.Sprint(count)
	}
	delete(labels, "gpu.memory")
}

// advertiseInvalid is for unequal devices under the single strategy. The hardware takes the layout, but the plugin does not start.
func advertiseInvalid(h *hardware, labels map[string]string) {
	clear(h.devices)
	labels["gpu.product"] += "-MIG-INVALID"
	labels["gpu.count"] = "0"
	labels["gpu.replicas"] = "0"
	labels["gpu.memory"] = "0"
}
