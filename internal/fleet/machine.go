package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/odhsim/odhsim/internal/driver"
)

// PoolLabel names a node's pool.
const PoolLabel = "odhsim.io/pool"

const kernelLabel = nfdPrefix + "kernel-version.full"

// A machine is a node as it is when all is well.
type machine struct {
	hardware
	node corev1.Node
	// module, as namespace/name, must have a driver for the kernel before the devices work.
	module string
}

// health is the state of a running machine that faults can change.
type health struct {
	kernel string
	// unhealthy is the number of devices that have failed.
	unhealthy int64
	// pluginLost and noDriver each stop the devices from being allocated.
	pluginLost bool
	noDriver   bool
	// graceExpired takes the devices out of the capacity too.
	graceExpired bool
}

func (h health) pluginDown() bool { return h.pluginLost || h.noDriver }

func (p pool) node(index int, capacity corev1.ResourceList, fitted hardware) corev1.Node {
	node := corev1.Node{}
	node.Name = fmt.Sprintf("%s-%d", p.Name, index)
	node.Labels = map[string]string{
		PoolLabel:                        p.Name,
		corev1.LabelHostname:             node.Name,
		corev1.LabelOSStable:             "linux",
		corev1.LabelArchStable:           "amd64",
		"node-role.kubernetes.io/worker": "",
		kernelLabel:                      "", // render fills this in.
	}
	maps.Copy(node.Labels, fitted.labels)
	maps.Copy(node.Labels, p.Labels)
	for _, t := range p.Taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
	}
	node.Status.Capacity = capacity.DeepCopy()
	for name, count := range fitted.devices {
		node.Status.Capacity[name] = quantityOf(count)
	}
	node.Status.Allocatable = node.Status.Capacity
	node.Status.NodeInfo.KernelVersion = p.Kernel
	return node
}

// withSoftware returns the machine with system's software, except where its plan names its own.
func (m machine) withSoftware(system corev1.NodeSystemInfo) machine {
	info := &m.node.Status.NodeInfo
	info.OperatingSystem = cmp.Or(info.OperatingSystem, system.OperatingSystem)
	info.Architecture = cmp.Or(info.Architecture, system.Architecture)
	info.OSImage = cmp.Or(info.OSImage, system.OSImage)
	info.KernelVersion = cmp.Or(info.KernelVersion, system.KernelVersion)
	info.KubeletVersion = cmp.Or(info.KubeletVersion, system.KubeletVersion)
	info.ContainerRuntimeVersion = cmp.Or(info.ContainerRuntimeVersion, system.ContainerRuntimeVersion)
	return m
}

func quantityOf(count int64) resource.Quantity {
	return *resource.NewQuantity(count, resource.DecimalSI)
}

func driverLabel(module string) string {
	return "kmm.node.kubernetes.io/" + strings.Replace(module, "/", ".", 1) + ".ready"
}

// deviceTotal is the number of devices that can fail.
func (m machine) deviceTotal() int64 {
	var units int64
	for _, count := range m.devices {
		units += count
	}
	return m.draDevices + units/max(1, m.perDevice)
}

// lost returns how many units of each device have failed. Failures take devices in order of name.
func (m machine) lost(h health) deviceCounts {
	counts := deviceCounts{}
	remaining := h.unhealthy * max(1, m.perDevice)
	for _, name := range slices.Sorted(maps.Keys(m.devices)) {
		counts[name] = min(remaining, m.devices[name])
		remaining -= counts[name]
	}
	return counts
}

// healthy returns how many units of each device the kubelet can hand out.
func (m machine) healthy(h health) deviceCounts {
	counts := deviceCounts{}
	for name, lost := range m.lost(h) {
		counts[name] = m.devices[name] - lost
		if h.pluginDown() {
			counts[name] = 0
		}
	}
	return counts
}

// render returns the Node that a kubelet would report.
func (m machine) render(h health) *corev1.Node {
	node := m.node.DeepCopy()
	node.Status.NodeInfo.KernelVersion = h.kernel
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: node.Name}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}}
	for name, count := range m.healthy(h) {
		node.Status.Allocatable[name] = quantityOf(count)
		if h.graceExpired {
			node.Status.Capacity[name] = quantityOf(0)
		}
	}
	if _, labelled := node.Labels[kernelLabel]; labelled {
		full := driver.Normalise(h.kernel)
		shortened := full[:min(len(full), validation.LabelValueMaxLength)]
		node.Labels[kernelLabel] = strings.Trim(shortened, "._-")
	}
	if m.module != "" && !h.noDriver {
		node.Labels[driverLabel(m.module)] = ""
	}
	if m.model.vendor == amd {
		for id := range h.unhealthy {
			node.Labels[fmt.Sprintf("metricsexporter.amd.com.gpu.%d.state", id)] = "unhealthy"
		}
	}
	return node
}

func (m machine) pristine() health { return health{kernel: m.node.Status.NodeInfo.KernelVersion} }

// sameAs reports whether the node was made from m and has no fault.
func (n *liveNode) sameAs(m machine) bool {
	return n.health == m.pristine() && reflect.DeepEqual(n.machine, m)
}
