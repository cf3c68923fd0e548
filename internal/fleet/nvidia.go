package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	nvidiaPrefix     = "nvidia.com/"
	maxTimeSlices    = 1000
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

type timeSlicing struct {
	Replicas                   int64 `yaml:"replicas"`
	RenameByDefault            bool  `yaml:"renameByDefault"`
	FailRequestsGreaterThanOne bool  `yaml:"failRequestsGreaterThanOne"`
}

var nvidiaSoftware = map[string]string{
	"gpu.present": "true", "gpu.replicas": "1", "gpu.sharing-strategy": "none", "gpu.mode": "compute",
	"mig.strategy": "single", "mps.capable": "false", "vgpu.present": "false",
	"cuda.driver-version.full": "580.126.20", "cuda.driver-version.major": "580", "cuda.driver-version.minor": "126", "cuda.driver-version.revision": "20",
	"cuda.driver.major": "580", "cuda.driver.minor": "126", "cuda.driver.rev": "20",
	"cuda.runtime-version.full": "13.0", "cuda.runtime-version.major": "13", "cuda.runtime-version.minor": "0",
	"cuda.runtime.major": "13", "cuda.runtime.minor": "0",
	"gpu.deploy.driver": "true", "gpu.deploy.container-toolkit": "true", "gpu.deploy.device-plugin": "true",
	"gpu.deploy.gpu-feature-discovery": "true", "gpu.deploy.dcgm": "true", "gpu.deploy.dcgm-exporter": "true",
	"gpu.deploy.node-status-exporter": "true", "gpu.deploy.operator-validator": "true",
}

func (a accelerators) describeNVIDIA(h *hardware) *fault {
	labels := maps.Clone(nvidiaSoftware)
	for fact, value := range h.model.facts {
		labels["gpu."+fact] = value
	}
	labels["gpu.count"], labels["mig.capable"] = fmt.Sprint(a.Count), strconv.FormatBool(h.model.migMemory != nil)
	if h.model.migMemory != nil {
		labels["gpu.deploy.mig-manager"], labels["mig.config"], labels["mig.config.state"] = "true", "all-disabled", "success"
	}
	if a.MIG != nil {
		if fault := a.MIG.apply(h, labels, a.Count); fault != nil {
			return fault
		}
	}
	if a.TimeSlicing != nil {
		if fault := a.TimeSlicing.apply(h, labels); fault != nil {
			return fault
		}
	}
	for key, value := range labels {
		h.labels[nvidiaPrefix+key] = value
	}
	return nil
}

// A migProfile takes slices of a GPU, and fits a limited number of times.
type migProfile struct{ compute, memory, most int64 }

func (m model) migProfiles() map[string]migProfile {
	gb := m.migMemory
	return map[string]migProfile{
		fmt.Sprintf("1g.%dgb", gb[0]): {1, 1, 7}, fmt.Sprintf("1g.%dgb+me", gb[0]): {1, 1, 1}, fmt.Sprintf("1g.%dgb", gb[1]): {1, 2, 4},
		fmt.Sprintf("2g.%dgb", gb[1]): {2, 2, 3}, fmt.Sprintf("3g.%dgb", gb[2]): {3, 4, 2}, fmt.Sprintf("4g.%dgb", gb[2]): {4, 4, 1},
		fmt.Sprintf("7g.%dgb", gb[3]): {7, 8, 1},
	}
}

// layout returns the instances on each GPU.
func (m mig) layout(gpu model) (map[string]int64, *fault) {
	profiles, gb := gpu.migProfiles(), gpu.migMemory
	configs := map[string]map[string]int64{
		"all-balanced": {fmt.Sprintf("1g.%dgb", gb[0]): 2, fmt.Sprintf("2g.%dgb", gb[1]): 1, fmt.Sprintf("3g.%dgb", gb[2]): 1},
	}
	var limits []string
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		configs["all-"+strings.ReplaceAll(name, "+", ".")] = map[string]int64{name: profiles[name].most}
		limits = append(limits, fmt.Sprintf("%d x %s", profiles[name].most, name))
	}
	valid := "one GPU holds at most " + strings.Join(limits, ", ")
	if (m.Config == "") == (len(m.Instances) == 0) {
		return nil, faultAt("mig", "give either instances or a config; the configs are %s", choices(configs))
	}
	if m.Config != "" {
		if configs[m.Config] == nil {
			return nil, faultAt("mig config", "unknown MIG config %q: choose from %s", m.Config, choices(configs))
		}
		return configs[m.Config], nil
	}
	var compute, memory int64
	for _, name := range slices.Sorted(maps.Keys(m.Instances)) {
		profile, count := profiles[name], m.Instances[name]
		if count < 1 || count > profile.most {
			return nil, faultAt("mig instances "+name, "%d x %s is impossible: %s", count, name, valid)
		}
		compute, memory = compute+count*profile.compute, memory+count*profile.memory
	}
	if compute > migComputeSlices || memory > migMemorySlices {
		return nil, faultAt("mig instances", "this layout is impossible: it needs %d of %d compute slices and %d of %d memory slices; %s",
			compute, migComputeSlices, memory, migMemorySlices, valid)
	}
	return m.Instances, nil
}

func (m mig) apply(h *hardware, labels map[string]string, total int64) *fault {
	strategy, gpus := cmp.Or(m.Strategy, "single"), *cmp.Or(m.GPUs, &total)
	layout, fault := m.layout(h.model)
	if fault = cmp.Or(fault, checkStrategy("mig", strategy)); fault != nil {
		return fault
	}
	if gpus < 1 || gpus > total {
		return faultAt("mig gpus", "%d GPUs with MIG is not possible: choose from 1 to %d", gpus, total)
	}
	product := labels["gpu.product"]
	labels["mig.strategy"], labels["mig.config"] = strategy, cmp.Or(m.Config, "custom")
	switch {
	case strategy == "mixed":
		if h.devices[nvidia.resource] = total - gpus; gpus == total {
			labels["gpu.replicas"] = "0"
			delete(h.devices, nvidia.resource)
		}
		for profile, count := range layout {
			spelled, slice := strings.ReplaceAll(profile, "+", "."), profile[:1]
			h.devices[corev1.ResourceName(nvidiaPrefix+"mig-"+spelled)] = count * gpus
			for fact, value := range map[string]string{
				"product": product + "-MIG-" + spelled, "count": fmt.Sprint(count * gpus), "replicas": "1",
				"sharing-strategy": "none", "slices.gi": slice, "slices.ci": slice,
			} {
				labels["mig-"+spelled+"."+fact] = value
			}
		}
	case len(layout) > 1 || gpus < total:
		// The hardware takes this layout, but the plugin does not start.
		labels["gpu.product"], labels["gpu.count"], labels["gpu.replicas"], labels["gpu.memory"] = product+"-MIG-INVALID", "0", "0", "0"
		clear(h.devices)
	default:
		for profile, count := range layout {
			h.devices[nvidia.resource] = count * gpus
			labels["gpu.product"], labels["gpu.count"] = product+"-MIG-"+strings.ReplaceAll(profile, "+", "."), fmt.Sprint(count*gpus)
			delete(labels, "gpu.memory")
		}
	}
	return nil
}

func (t timeSlicing) apply(h *hardware, labels map[string]string) *fault {
	if t.Replicas < 2 || t.Replicas > maxTimeSlices {
		return faultAt("timeSlicing replicas", "%d replicas is not possible: choose from 2 to %d", t.Replicas, maxTimeSlices)
	}
	shared := map[corev1.ResourceName]int64{}
	for name, count := range h.devices {
		prefix := strings.TrimPrefix(string(name), nvidiaPrefix)
		labels[prefix+".replicas"], labels[prefix+".sharing-strategy"] = fmt.Sprint(t.Replicas), "time-slicing"
		if t.RenameByDefault {
			name += ".shared"
		} else {
			labels[prefix+".product"] += "-SHARED"
		}
		shared[name] = count * t.Replicas
	}
	h.devices, h.perDevice, h.oneAtMost = shared, t.Replicas, t.FailRequestsGreaterThanOne
	return nil
}
