package capacity

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/odhsim/odhsim/internal/reports"
)

const (
	nvidiaGPU    = "nvidia.com/gpu"
	amdGPU       = "amd.com/gpu"
	nvidiaDriver = "gpu.nvidia.com"
	amdDriver    = "gpu.amd.com"
)

// isDevice reports whether a resource is one that a device plugin hands out.
func isDevice(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), "kubernetes.io/")
}

// pluginDevices returns what the node's device plugins advertise.
func (m *machine) pluginDevices() []reports.Devices {
	var all []reports.Devices
	for _, name := range slices.Sorted(maps.Keys(m.Status.Capacity)) {
		if !isDevice(name) {
			continue
		}
		total := amountOf(name, m.Status.Capacity[name])
		if total == 0 {
			// The kubelet keeps the name of a resource whose plugin has gone, and the labels still say how many there were.
			total = max(m.labelledNVIDIA(string(name)), m.used[name])
		}
		if total == 0 {
			continue
		}
		healthy := amountOf(name, m.Status.Allocatable[name])
		usage := reports.Usage{
			Resource:  string(name),
			Total:     total,
			Used:      m.used[name],
			Free:      max(0, healthy-m.used[name]),
			Unhealthy: max(0, total-healthy),
		}
		holders := m.holders[name]
		slices.SortFunc(holders, compareHolders)
		all = append(all, reports.Devices{Usage: usage, Unit: m.unitOf(string(name)), Product: m.productOf(string(name)), Holders: holders})
	}
	return all
}

func compareHolders(a, b reports.Holder) int {
	return cmp.Or(compareRefs(a.Workload, b.Workload), compareNames(a.Pod, b.Pod))
}

// nvidiaLabel returns a fact that NVIDIA's feature discovery gives about a resource.
func (m *machine) nvidiaLabel(resource, fact string) string {
	return m.Labels[strings.TrimSuffix(resource, ".shared")+"."+fact]
}

// labelledNVIDIA returns how many of a resource the node's labels promise.
func (m *machine) labelledNVIDIA(resource string) int64 {
	return wholeNumber(m.nvidiaLabel(resource, "count")) * wholeNumber(m.nvidiaLabel(resource, "replicas"))
}

// labelledAMD returns how many devices AMD's node labeller has seen.
func (m *machine) labelledAMD() int64 {
	var count int64
	for label, value := range m.Labels {
		if strings.HasPrefix(label, "beta.amd.com/gpu.device-id.") {
			count += wholeNumber(value)
		}
	}
	return count
}

// wholeNumber takes a label that is missing, or that is no small number, as 0.
func wholeNumber(text string) int64 {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int64(number)
}

// addLostDevices adds the GPUs that the node's labels count, and that neither a plugin nor a DRA driver lists any longer.
func (m *machine) addLostDevices() {
	m.addLost(amdGPU, amdDriver, m.labelledAMD())
	// With MIG or time slicing the labels count other things than a driver does, so only the loss of all is certain.
	hasNVIDIA := slices.ContainsFunc(m.devices, func(d reports.Devices) bool { return strings.Contains(d.Resource, "nvidia.com") })
	if !hasNVIDIA {
		m.addLost(nvidiaGPU, nvidiaDriver, m.labelledNVIDIA(nvidiaGPU))
	}
}

func (m *machine) addLost(resource, driver string, labelled int64) {
	vendor, _, _ := strings.Cut(resource, "/")
	lost := labelled
	for _, devices := range m.devices {
		if strings.Contains(devices.Resource, vendor) {
			lost -= devices.Total
		}
	}
	if lost <= 0 {
		return
	}
	i := slices.IndexFunc(m.devices, func(d reports.Devices) bool { return d.Resource == resource || d.Resource == driver })
	if i < 0 {
		i = len(m.devices)
		m.devices = append(m.devices, reports.Devices{Usage: reports.Usage{Resource: resource}, Unit: m.unitOf(resource)})
	}
	m.devices[i].Total += lost
	m.devices[i].Unhealthy += lost
}

func (m *machine) unitOf(resource string) reports.Unit {
	amdStyle := strings.TrimPrefix(resource, "amd.com/")
	if resource == amdGPU {
		amdStyle = m.Labels[amdGPU+".compute-memory-partition"]
	}
	switch {
	case wholeNumber(m.nvidiaLabel(resource, "replicas")) > 1:
		return reports.TimeSlice
	case strings.HasPrefix(resource, "nvidia.com/mig-") || strings.Contains(m.nvidiaLabel(resource, "product"), "-MIG-"):
		return reports.MIGInstance
	case strings.Contains(amdStyle, "px_nps") && !strings.HasPrefix(amdStyle, "spx"):
		return reports.Partition
	case strings.Contains(resource, "gpu") || strings.HasPrefix(resource, "amd.com/"):
		return reports.WholeGPU
	}
	return reports.OtherDevice
}

func (m *machine) productOf(resource string) string {
	if strings.HasPrefix(resource, "amd.com/") {
		return m.Labels[amdGPU+".product-name"]
	}
	return m.nvidiaLabel(resource, "product")
}
