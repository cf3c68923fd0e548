package fleet

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// A PlannedNode is what a plan says about one node's need of a kernel driver.
type PlannedNode struct {
	Name   string
	Labels map[string]string
	// Module is the one that the node's pool names, as namespace/name, or "".
	Module string
	// Devices names the extended resources that it has. Devices that DRA publishes go by their vendor's usual resource.
	Devices []corev1.ResourceName
}

// PlannedNodes lists the nodes of the plan.
func (p Plan) PlannedNodes() []PlannedNode {
	var nodes []PlannedNode
	for _, m := range p.machines {
		node := PlannedNode{Name: m.node.Name, Labels: m.node.Labels, Module: m.module}
		for _, name := range slices.Sorted(maps.Keys(m.devices)) {
			if m.devices[name] > 0 {
				node.Devices = append(node.Devices, name)
			}
		}
		if m.draDevices > 0 {
			node.Devices = append(node.Devices, m.model.vendor.resource)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// Losing returns the plan without some devices, which are given by the name of their node. All other devices work,
// whatever Modules and images the cluster has.
func (p Plan) Losing(devices map[string][]corev1.ResourceName) Plan {
	p.machines = slices.Clone(p.machines)
	for i := range p.machines {
		m := &p.machines[i]
		lost := devices[m.node.Name]
		m.node = *m.node.DeepCopy()
		if m.module != "" && len(lost) == 0 {
			m.node.Labels = labels.Merge(m.node.Labels, labels.Set{driverLabel(m.module): ""})
		}
		m.module = ""
		m.devices = maps.Clone(m.devices)
		for _, name := range lost {
			delete(m.devices, name)
			delete(m.node.Status.Capacity, name)
			delete(m.node.Status.Allocatable, name)
			m.draDevices = 0
		}
	}
	return p
}
