package fleet

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A vendor is how one maker's plugin and labeller describe a node.
type vendor struct {
	resource corev1.ResourceName
	pciID    string
	// draDriver is empty if the vendor's DRA driver is not simulated.
	draDriver string
}

var (
	nvidia = vendor{"nvidia.com/gpu", "10de", "gpu.nvidia.com"}
	amd    = vendor{"amd.com/gpu", "1002", "gpu.amd.com"}
	intel  = vendor{"habana.ai/gaudi", "1da3", ""}
)

// A model is one kind of accelerator. Values that no public source confirms are left out.
type model struct {
	vendor vendor
	// facts become labels below the vendor's "gpu." prefix.
	facts map[string]string
	// migMemory is the size in GB of a MIG instance that has 1, 2, 4 and 8 memory slices.
	migMemory []int
	// partitions maps each AMD partition style to its devices per GPU.
	partitions map[string]int64
}

var models = map[string]model{
	"T4": {vendor: nvidia, facts: map[string]string{
		"product": "Tesla-T4", "memory": "15360", "family": "turing", "compute.major": "7", "compute.minor": "5",
	}},
	"L40S": {vendor: nvidia, facts: map[string]string{
		"product": "NVIDIA-L40S", "memory": "46068", "family": "ada-lovelace", "compute.major": "8", "compute.minor": "9",
	}},
	"A100-40GB": {vendor: nvidia, migMemory: []int{5, 10, 20, 40}, facts: map[string]string{
		"product": "NVIDIA-A100-SXM4-40GB", "memory": "40960", "family": "ampere", "compute.major": "8", "compute.minor": "0",
	}},
	"A100": {vendor: nvidia, migMemory: []int{10, 20, 40, 80}, facts: map[string]string{
		"product": "NVIDIA-A100-SXM4-80GB", "memory": "81920", "family": "ampere", "compute.major": "8", "compute.minor": "0",
	}},
	"H100": {vendor: nvidia, migMemory: []int{10, 20, 40, 80}, facts: map[string]string{
		"product": "NVIDIA-H100-80GB-HBM3", "memory": "81559", "family": "hopper", "compute.major": "9", "compute.minor": "0",
	}},
	"H200": {vendor: nvidia, migMemory: []int{18, 35, 71, 141}, facts: map[string]string{
		"product": "NVIDIA-H200", "memory": "143771", "family": "hopper", "compute.major": "9", "compute.minor": "0",
	}},
	"MI210": {vendor: amd, facts: map[string]string{
		"device-id": "740f", "cu-count": "104", "simd-count": "416",
	}},
	"MI300X": {vendor: amd, partitions: map[string]int64{"spx_nps1": 1, "cpx_nps1": 8, "cpx_nps4": 8}, facts: map[string]string{
		"device-id": "74a1", "product-name": "AMD_Instinct_MI300X_OAM", "family": "AI", "vram": "192G",
		"cu-count": "304", "simd-count": "1216",
	}},
	"Gaudi": {vendor: intel},
}

const (
	maxAccelerators = 64
	nfdPrefix       = "feature.node.kubernetes.io/"
)

type accelerators struct {
	Model       string       `yaml:"model"`
	Count       int64        `yaml:"count"`
	MIG         *mig         `yaml:"mig"`
	TimeSlicing *timeSlicing `yaml:"timeSlicing"`
	Partitions  *partitions  `yaml:"partitions"`
	DRA         bool         `yaml:"dra"`
}

// hardware is what a node's accelerators add to it.
type hardware struct {
	model  model
	labels map[string]string
	// devices is what the device plugin advertises while all is well.
	devices deviceCounts
	// perDevice is how many advertised units one device stands for, when that is not 1.
	perDevice int64
	// oneAtMost refuses containers that ask for more than one shared unit.
	oneAtMost bool
	// draDevices is the number of devices in the node's ResourceSlice.
	draDevices int64
}

func (a accelerators) hardware() (hardware, *fault) {
	var h hardware
	for name, candidate := range models {
		if strings.EqualFold(name, a.Model) {
			a.Model = name
			h.model = candidate
		}
	}
	fault := a.check(h.model)
	if fault != nil {
		return h, fault
	}
	maker := h.model.vendor
	h.labels = map[string]string{nfdPrefix + "pci-" + maker.pciID + ".present": "true"}
	h.devices = deviceCounts{maker.resource: a.Count}
	switch maker {
	case nvidia:
		fault = a.describeNVIDIA(&h)
	case amd:
		fault = a.describeAMD(&h)
	}
	if a.DRA {
		// A DRA driver takes the place of the device plugin.
		h.devices = nil
		h.draDevices = a.Count
	}
	return h, fault
}

func hasMIG(m model) bool         { return m.migMemory != nil }
func hasPartitions(m model) bool  { return m.partitions != nil }
func hasTimeSlicing(m model) bool { return m.vendor == nvidia }

// check refuses what the model cannot do.
func (a accelerators) check(m model) *fault {
	divided := a.MIG != nil || a.TimeSlicing != nil || a.Partitions != nil
	switch {
	case m.vendor == vendor{}:
		return faultAt("model", "unknown model %q: choose from %s", a.Model, choices(models))
	case a.Count < 1 || a.Count > maxAccelerators:
		return faultAt("count", "a count of %d is not possible: choose from 1 to %d", a.Count, maxAccelerators)
	case a.MIG != nil && !hasMIG(m):
		return faultAt("mig", "%s has no MIG: choose from %s", a.Model, modelsWhere(hasMIG))
	case a.Partitions != nil && !hasPartitions(m):
		return faultAt("partitions", "%s has no partitions: choose from %s", a.Model, modelsWhere(hasPartitions))
	case a.TimeSlicing != nil && !hasTimeSlicing(m):
		return faultAt("timeSlicing", "%s has no time-slicing: choose from %s", a.Model, modelsWhere(hasTimeSlicing))
	case a.DRA && (m.vendor.draDriver == "" || divided):
		return faultAt("dra", "DRA is simulated only for whole NVIDIA and AMD GPUs, without mig, timeSlicing or partitions")
	}
	return nil
}

func modelsWhere(test func(model) bool) string {
	matching := map[string]model{}
	for name, candidate := range models {
		if test(candidate) {
			matching[name] = candidate
		}
	}
	return choices(matching)
}

func checkStrategy(path, strategy string) *fault {
	if strategy != "single" && strategy != "mixed" {
		return faultAt(path+" strategy", "unknown strategy %q: choose single or mixed", strategy)
	}
	return nil
}
