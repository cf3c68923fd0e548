package kernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/odhsim/odhsim/internal/capacity"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/reports"
)

// A family is one vendor's accelerators: how their resources start, and the kernel modules that drive them.
type family struct {
	resources, drivers []string
}

var families = []family{
	{resources: []string{"amd.com/"}, drivers: []string{"amdgpu"}},
	{resources: []string{"nvidia.com/gpu", "nvidia.com/mig-"}, drivers: []string{"nvidia"}},
	{resources: []string{"gpu.intel.com/"}, drivers: []string{"i915", "xe"}},
	{resources: []string{"habana.ai/"}, drivers: []string{"habanalabs"}},
	{resources: []string{"aws.amazon.com/neuron"}, drivers: []string{"neuron"}},
}

func (fam family) devicesOf(node fleet.PlannedNode) []corev1.ResourceName {
	return slices.DeleteFunc(slices.Clone(node.Devices), func(device corev1.ResourceName) bool {
		return !slices.ContainsFunc(fam.resources, func(prefix string) bool { return strings.HasPrefix(string(device), prefix) })
	})
}

// A pool is those nodes of one pool of the fleet that have the same accelerators, and get their driver from the same Module.
type pool struct {
	poolKey
	nodes   []string
	devices []corev1.ResourceName
}

type poolKey struct {
	name string
	// resources lists the devices, for a message.
	resources string
	// module is nil if the input has none that drives them. named is then the one that the fleet names, if any.
	module *module
	named  string
	// otherKernel is set if the kernel is for another architecture, so that these nodes cannot boot it.
	otherKernel bool
}

func (p *pool) outlook() outlook {
	if p.module == nil || p.otherKernel {
		return unknown
	}
	return p.module.outlook
}

func (f *Forecast) findPools() {
	byKey := map[poolKey]*pool{}
	nodes := f.nodes.PlannedNodes()
	for _, node := range nodes {
		for _, fam := range families {
			devices := fam.devicesOf(node)
			if len(devices) == 0 {
				continue
			}
			key := poolKey{
				name:        capacity.PoolOf(node.Labels),
				resources:   strings.Trim(fmt.Sprint(devices), "[]"),
				module:      f.driverOf(node, fam),
				named:       node.Module,
				otherKernel: !f.canBoot(node),
			}
			if byKey[key] == nil {
				byKey[key] = &pool{poolKey: key, devices: devices}
				f.pools = append(f.pools, byKey[key])
			}
			byKey[key].nodes = append(byKey[key].nodes, node.Name)
		}
	}
	f.excuseUnusedModules(nodes)
}

// excuseUnusedModules gives only a warning for a Module that is on none of the nodes that will boot the kernel. Only a dump
// of real nodes can show that, since a fleet file has few of their labels.
func (f *Forecast) excuseUnusedModules(nodes []fleet.PlannedNode) {
	for _, m := range f.modules {
		mayUse := func(node fleet.PlannedNode) bool {
			return node.Labels[fleet.PoolLabel] != "" || f.canBoot(node) && m.selects(node)
		}
		if !slices.ContainsFunc(nodes, mayUse) {
			m.softenErrors("it selects no node that can boot this kernel")
		}
	}
}

// architectures holds the label that a node has, by how the versions of its kernels end.
var architectures = map[string]string{".x86_64": "amd64", ".aarch64": "arm64", ".ppc64le": "ppc64le", ".s390x": "s390x"}

func (f *Forecast) canBoot(node fleet.PlannedNode) bool {
	own := node.Labels[corev1.LabelArchStable]
	for suffix, architecture := range architectures {
		if strings.Contains(f.kernel, suffix) && own != "" {
			return own == architecture
		}
	}
	return true
}

// driverOf returns the Module that the node's pool names, or else one that selects the node and loads the family's driver.
// Of several it is the one with the best outlook, since any of them can bring the driver.
func (f *Forecast) driverOf(node fleet.PlannedNode, fam family) *module {
	var best *module
	for _, m := range f.modules {
		drives := m.isNamedBy(node) || node.Module == "" && m.selects(node) && m.loadsOneOf(fam.drivers)
		if drives && (best == nil || m.outlook > best.outlook) {
			best = m
		}
	}
	return best
}

// isNamedBy lets a manifest that has no namespace stand for the Module of that name in any.
func (m *module) isNamedBy(node fleet.PlannedNode) bool {
	namespace, name, _ := strings.Cut(node.Module, "/")
	return name != "" && name == m.source.GetName() && cmp.Or(m.source.GetNamespace(), namespace) == namespace
}

func (m *module) selects(node fleet.PlannedNode) bool {
	return labels.SelectorFromValidatedSet(m.typed.Spec.Selector).Matches(labels.Set(node.Labels))
}

func (m *module) loadsOneOf(drivers []string) bool {
	modprobe := containerPath.Child("modprobe")
	loaded, _ := modprobe.Child("modulesLoadingOrder").In(m.source.Object).([]any)
	loaded = append(slices.Clip(loaded), m.container().Modprobe.ModuleName)
	return slices.ContainsFunc(drivers, func(driver string) bool { return slices.Contains(loaded, any(driver)) })
}

// doubtAbout says why it is not certain that a Module which has no driver is on the cluster as it was read, or returns "".
func (f *Forecast) doubtAbout(m *module) string {
	if f.borrowed {
		return "if " + m.Name + ", from elsewhere in the tree, is on this cluster"
	}
	doubt := f.input.Doubt(m.source, m.Remarks[0].Text)
	if doubt == "" {
		return ""
	}
	return "not certain, since " + doubt
}

// doubtAboutLosses returns "" if any pool is sure to lose its devices.
func (f *Forecast) doubtAboutLosses() string {
	doubt := ""
	for _, p := range f.pools {
		if p.outlook() != noDriver {
			continue
		}
		doubt = f.doubtAbout(p.module)
		if doubt == "" {
			break
		}
	}
	return doubt
}

func (f *Forecast) poolCase(p *pool) reports.Case {
	name := fmt.Sprintf("pool %s (%s on %s)", p.name, p.resources, someOf(p.nodes))
	if p.module == nil || p.otherKernel {
		return f.unknownPoolCase(p, name)
	}
	m := p.module
	v := newVerdict(&f.input, m.source, name, nil)
	switch m.outlook {
	case hasDriver:
		v.Verdict = "keeps its GPUs"
	case unknown:
		v.leaveUnknown(m.decisive, "it keeps its GPUs only if %s has a driver", m.Name)
	case noDriver:
		v.Verdict = "loses its GPUs"
		v.add(reports.Error, topicLostGPUs, m.decisive, "%s has no driver for the kernel", m.Name)
		v.softenErrors(f.doubtAbout(m))
	}
	return v.Case
}

// unknownPoolCase is about a pool on which no manifest bears, so it points to the fleet.
func (f *Forecast) unknownPoolCase(p *pool, name string) reports.Case {
	reason := "no Module of the input both selects these nodes and loads their driver. If one does, name it as the pool's module"
	switch {
	case p.otherKernel:
		reason = "the kernel is for another architecture"
	case p.named != "":
		reason = "their driver comes from Module " + p.named + ", which is not in the input"
	}
	remark := reports.Remark{Level: reports.Note, Topic: reports.TopicNotChecked, File: f.nodes.Name, Text: reason}
	return reports.Case{
		Suite:   f.input.Name,
		Name:    name,
		File:    f.nodes.Name,
		Outcome: reports.Skipped,
		Verdict: verdictUnknown,
		Message: reason,
		Remarks: []reports.Remark{remark},
	}
}

func someOf(nodes []string) string {
	if len(nodes) == 1 {
		return nodes[0]
	}
	return fmt.Sprintf("%s and %d more", nodes[0], len(nodes)-1)
}

// devicesWith lists, by the name of their node, the devices whose driver has an outlook.
func (f *Forecast) devicesWith(wanted outlook) map[string][]corev1.ResourceName {
	devices := map[string][]corev1.ResourceName{}
	for _, p := range f.pools {
		if p.outlook() != wanted {
			continue
		}
		for _, node := range p.nodes {
			devices[node] = append(devices[node], p.devices...)
		}
	}
	return devices
}

// NodesBefore returns the fleet with all its devices. It is nil if no pool loses any, since there is then nothing to compare.
func (f *Forecast) NodesBefore() *fleet.Plan {
	if len(f.devicesWith(noDriver)) == 0 {
		return nil
	}
	return new(f.nodes.Losing(nil))
}

// NodesAfter returns the fleet without the devices that are sure to be lost. It is nil if every pool is sure to keep its own.
func (f *Forecast) NodesAfter() *fleet.Plan {
	lost := f.devicesWith(noDriver)
	if len(lost) == 0 && len(f.devicesWith(unknown)) == 0 {
		return nil
	}
	return new(f.nodes.Losing(lost))
}
