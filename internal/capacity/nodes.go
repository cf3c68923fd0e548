package capacity

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

// poolLabels name a node's pool, in order of preference. The first is odhsim's own.
var poolLabels = []string{"odhsim.io/pool", corev1.LabelInstanceTypeStable, "nvidia.com/gpu.product", "amd.com/gpu.product-name"}

// amounts are quantities of resources, in the units of reports.Usage.
type amounts map[corev1.ResourceName]int64

func amountOf(name corev1.ResourceName, quantity resource.Quantity) int64 {
	// Anything larger is beyond every node, and would overflow when it is added up.
	const largest = 1 << 52
	if quantity.CmpInt64(largest) > 0 {
		return largest
	}
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func amountsOf(list corev1.ResourceList) amounts {
	converted := amounts{}
	for name, quantity := range list {
		converted[name] = amountOf(name, quantity)
	}
	return converted
}

// requestsOf returns what the scheduler sets aside for a pod.
func requestsOf(pod *corev1.Pod) amounts {
	requests := amountsOf(podresource.PodRequests(pod, podresource.PodResourcesOptions{}))
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
	requests[corev1.ResourcePods] = 1
	return requests
}

// A machine is a node with what is on it.
type machine struct {
	*corev1.Node
	// whenHealthy is what the node could give if it were empty and no device had failed, and free is what it can give now.
	whenHealthy amounts
	free        amounts
	used        amounts
	holders     map[corev1.ResourceName][]reports.Holder
	devices     []reports.Devices
}

func (s *survey) findMachines() []*machine {
	var machines []*machine
	byName := map[string]*machine{}
	for i := range s.nodes.Items {
		m := &machine{Node: &s.nodes.Items[i], used: amounts{}, holders: map[corev1.ResourceName][]reports.Holder{}}
		machines = append(machines, m)
		byName[m.Name] = m
	}
	for i := range s.pods.Items {
		pod := &s.pods.Items[i]
		m := byName[pod.Spec.NodeName]
		if m != nil && !api.HasEnded(pod.Status.Phase) {
			m.seat(pod, s.family.head(pod.UID).ref())
		}
	}
	published := s.publishedDevices()
	for _, m := range machines {
		m.devices = slices.Concat(m.pluginDevices(), published[m.Name])
		m.addLostDevices()
		m.countRoom(s.extendedResources())
	}
	slices.SortFunc(machines, func(a, b *machine) int { return compareNames(a.Name, b.Name) })
	return machines
}

func (m *machine) seat(pod *corev1.Pod, workload reports.Ref) {
	for name, amount := range requestsOf(pod) {
		m.used[name] += amount
		if isDevice(name) {
			m.holders[name] = append(m.holders[name], reports.Holder{Workload: workload, Pod: pod.Name, Count: amount})
		}
	}
}

// countRoom works out what the node has for pods. A DRA driver's devices also count as the extended resource that stands for them.
func (m *machine) countRoom(extendedResources map[string]corev1.ResourceName) {
	m.whenHealthy = amountsOf(m.Status.Allocatable)
	m.free = amounts{}
	for name, amount := range m.whenHealthy {
		m.free[name] = max(0, amount-m.used[name])
	}
	for _, devices := range m.devices {
		names := []corev1.ResourceName{corev1.ResourceName(devices.Resource)}
		extended, hasExtended := extendedResources[devices.Resource]
		if devices.DRA && hasExtended {
			names = append(names, extended)
		}
		for _, name := range names {
			m.whenHealthy[name] = devices.Total
			m.free[name] = devices.Free
		}
	}
}

// unavailable says why the node takes no new pods, or is empty if it does.
func (m *machine) unavailable() string {
	if m.Spec.Unschedulable {
		return "cordoned"
	}
	for _, condition := range m.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			return "not ready"
		}
	}
	return ""
}

// lastingTaints leaves out the taints that only discourage, and those that Kubernetes sets while a node is in trouble.
func (m *machine) lastingTaints() []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(m.Spec.Taints), func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectPreferNoSchedule || strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	})
}

func (m *machine) pool() string { return PoolOf(m.Labels) }

// PoolOf returns the name of the pool that a node with these labels is in.
func PoolOf(labels map[string]string) string {
	for _, label := range poolLabels {
		if labels[label] != "" {
			return labels[label]
		}
	}
	return "nodes"
}

func (m *machine) usage(name corev1.ResourceName) reports.Usage {
	return reports.Usage{Resource: string(name), Total: m.whenHealthy[name], Used: m.used[name], Free: m.free[name]}
}

func (m *machine) describe() reports.Node {
	node := reports.Node{
		Name:        m.Name,
		Unavailable: m.unavailable(),
		CPU:         m.usage(corev1.ResourceCPU),
		Memory:      m.usage(corev1.ResourceMemory),
		Devices:     slices.Clone(m.devices),
	}
	for _, taint := range m.lastingTaints() {
		node.Taints = append(node.Taints, taint.ToString())
	}
	if node.Unavailable != "" {
		node.CPU.Free = 0
		node.Memory.Free = 0
		for i := range node.Devices {
			node.Devices[i].Free = 0
		}
	}
	return node
}

func (s *survey) pools() []reports.Pool {
	nodes := map[string][]reports.Node{}
	for _, m := range s.machines {
		nodes[m.pool()] = append(nodes[m.pool()], m.describe())
	}
	pools := []reports.Pool{}
	for _, name := range slices.SortedFunc(maps.Keys(nodes), compareNames) {
		pools = append(pools, reports.Pool{Name: name, Nodes: nodes[name], Totals: totalsOf(nodes[name])})
	}
	return pools
}

func totalsOf(nodes []reports.Node) []reports.Usage {
	var totals []reports.Usage
	add := func(usage reports.Usage) {
		i := slices.IndexFunc(totals, func(total reports.Usage) bool { return total.Resource == usage.Resource })
		if i < 0 {
			totals = append(totals, usage)
			return
		}
		totals[i].Total += usage.Total
		totals[i].Used += usage.Used
		totals[i].Free += usage.Free
		totals[i].Unhealthy += usage.Unhealthy
	}
	for _, node := range nodes {
		add(node.CPU)
		add(node.Memory)
		for _, devices := range node.Devices {
			add(devices.Usage)
		}
	}
	return totals
}
