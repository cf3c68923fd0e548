// Package fleet simulates nodes: their accelerators as the vendors' plugins advertise them, and their kubelet.
package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

const (
	// FormatVersion is the version of the fleet file.
	FormatVersion = 1
	// DefaultPreset is the fleet that is used when none is named.
	DefaultPreset = "cpu"
	// MaxNodes is the most that a fleet may have.
	MaxNodes = 5000
)

type file struct {
	Version int    `yaml:"version"`
	Pools   []pool `yaml:"pools"`
}

type pool struct {
	Name         string            `yaml:"name"`
	Count        *int              `yaml:"count"`
	CPU          string            `yaml:"cpu"`
	Memory       string            `yaml:"memory"`
	Storage      string            `yaml:"ephemeralStorage"`
	Kernel       string            `yaml:"kernel"`
	Labels       map[string]string `yaml:"labels"`
	Taints       []taint           `yaml:"taints"`
	Accelerators *accelerators     `yaml:"accelerators"`
	Module       string            `yaml:"module"`
}

type taint struct {
	Key    string             `yaml:"key"`
	Value  string             `yaml:"value"`
	Effect corev1.TaintEffect `yaml:"effect"`
}

// A Plan is a checked description of nodes.
type Plan struct {
	// Name is the preset or file that it came from.
	Name     string
	machines []machine
}

// Size is the number of nodes.
func (p Plan) Size() int { return len(p.machines) }

// Presets lists the built-in fleets.
func Presets() []string {
	names, _ := fs.Glob(fixtures.Files, "fleets/*.yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, "fleets/"), ".yaml")
	}
	return names
}

// Load reads a preset, a fleet file, or the output of kubectl get nodes. The empty name is the default preset.
func Load(name string) (Plan, error) {
	name = cmp.Or(name, DefaultPreset)
	data, err := Read(name)
	if err != nil {
		return Plan{}, err
	}
	return Parse(name, data)
}

// Read returns the content of a preset or a file, for Parse.
func Read(name string) ([]byte, error) {
	data, err := fixtures.Files.ReadFile("fleets/" + name + ".yaml")
	if err != nil {
		data, err = manifest.ReadFile(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no fleet %q: name a file, or one of %s", name, strings.Join(Presets(), ", "))
	}
	return data, err
}

// Parse reads the content of a fleet file, or of kubectl get nodes.
func Parse(name string, data []byte) (Plan, error) {
	objects, _, err := manifest.Split(name, data)
	if err != nil {
		return Plan{}, err
	}
	if len(objects) > 0 {
		return fromNodes(name, objects)
	}
	var content file
	document, err := manifest.DecodeConfig(name, data, FormatVersion, &content)
	if err != nil {
		return Plan{}, err
	}
	if len(content.Pools) == 0 {
		return Plan{}, document.Errorf([]string{"pools"}, "a fleet needs at least one pool")
	}
	plan := Plan{Name: name}
	for i, p := range content.Pools {
		machines, fault := p.machines(MaxNodes - plan.Size())
		if slices.ContainsFunc(content.Pools[:i], func(earlier pool) bool { return earlier.Name == p.Name }) {
			fault = faultAt("name", "there is already a pool named %q", p.Name)
		}
		if fault != nil {
			path := append([]string{"pools", strconv.Itoa(i)}, fault.path...)
			return Plan{}, document.Errorf(path, "%s", fault.message)
		}
		plan.machines = append(plan.machines, machines...)
	}
	return plan, nil
}

// A fault is something wrong at a path within a pool.
type fault struct {
	path    []string
	message string
}

// faultAt takes a path whose segments are separated by spaces, since keys hold dots and slashes.
func faultAt(path, format string, args ...any) *fault {
	return &fault{path: strings.Fields(path), message: fmt.Sprintf(format, args...)}
}

func choices[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}

// machines returns the pool's nodes. room is how many more the fleet may have.
func (p pool) machines(room int) ([]machine, *fault) {
	count := 1
	if p.Count != nil {
		count = *p.Count
	}
	if count < 0 || count > room {
		return nil, faultAt("count", "a count of %d is not possible: choose from 0 to %d", count, room)
	}
	for _, check := range []func() *fault{p.checkName, p.checkLabels, p.checkTaints, p.checkModule} {
		if fault := check(); fault != nil {
			return nil, fault
		}
	}
	capacity, fault := p.capacity()
	if fault != nil {
		return nil, fault
	}
	var fitted hardware
	if p.Accelerators != nil {
		fitted, fault = p.Accelerators.hardware()
		if fault != nil {
			fault.path = append([]string{"accelerators"}, fault.path...)
			return nil, fault
		}
	}
	machines := make([]machine, count)
	for i := range machines {
		machines[i] = machine{node: p.node(i, capacity, fitted), hardware: fitted, module: p.Module}
	}
	return machines, nil
}

// capacity returns the resources of each node, apart from its accelerators.
func (p pool) capacity() (corev1.ResourceList, *fault) {
	capacity := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("250")}
	sizes := []struct {
		field    string
		resource corev1.ResourceName
		value    string
	}{
		{"cpu", corev1.ResourceCPU, cmp.Or(p.CPU, "32")},
		{"memory", corev1.ResourceMemory, cmp.Or(p.Memory, "128Gi")},
		{"ephemeralStorage", corev1.ResourceEphemeralStorage, cmp.Or(p.Storage, "500Gi")},
	}
	for _, size := range sizes {
		quantity, err := resource.ParseQuantity(size.value)
		if err != nil || quantity.Sign() <= 0 {
			return nil, faultAt(size.field, "%s %q is not a positive quantity, such as 16 or 64Gi", size.field, size.value)
		}
		capacity[size.resource] = quantity
	}
	return capacity, nil
}

func (p pool) checkName() *fault {
	longestNodeName := p.Name + "-0000"
	problems := validation.IsDNS1123Label(longestNodeName)
	if len(problems) > 0 || strings.HasSuffix(p.Name, "-") {
		return faultAt("name", "pool name %q must be at most 58 lower-case letters, digits and hyphens", p.Name)
	}
	return nil
}

func labelProblems(key, value string) []string {
	return append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...)
}

func (p pool) checkLabels() *fault {
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		problems := labelProblems(key, p.Labels[key])
		if len(problems) > 0 {
			return faultAt("labels "+key, "label %q: %s", key, problems[0])
		}
	}
	return nil
}

func (p pool) checkTaints() *fault {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, t := range p.Taints {
		path := fmt.Sprint("taints ", i)
		problems := labelProblems(t.Key, t.Value)
		if len(problems) > 0 {
			return faultAt(path, "taint %q: %s", t.Key, problems[0])
		}
		if !slices.Contains(effects, t.Effect) {
			return faultAt(path+" effect", "unknown effect %q: choose from %v", t.Effect, effects)
		}
	}
	return nil
}

func (p pool) checkModule() *fault {
	if p.Module == "" {
		return nil
	}
	namespace, name, _ := strings.Cut(p.Module, "/")
	if namespace == "" || name == "" || p.Accelerators == nil {
		return faultAt("module", "module %q must be namespace/name, in a pool that has accelerators", p.Module)
	}
	problems := validation.IsQualifiedName(driverLabel(p.Module))
	if len(problems) > 0 {
		return faultAt("module", "module %q: %s", p.Module, problems[0])
	}
	return nil
}

// fromNodes makes a plan from the output of kubectl get nodes.
func fromNodes(name string, objects []manifest.Object) (Plan, error) {
	plan := Plan{Name: name}
	seen := map[string]bool{}
	for _, obj := range objects {
		if obj.GroupVersionKind() != api.Node {
			return plan, obj.Source.Errorf(nil, "a fleet is made of Nodes, not of a %s", obj.GetKind())
		}
		var node corev1.Node
		if err := api.Reshape(obj, &node); err != nil {
			return plan, obj.Source.Errorf(nil, "%v", err)
		}
		if len(node.Status.Allocatable) == 0 || seen[node.Name] || plan.Size() == MaxNodes {
			const unusable = "node %q needs a status.allocatable and a name of its own, among at most %d nodes"
			return plan, obj.Source.Errorf(nil, unusable, node.Name, MaxNodes)
		}
		seen[node.Name] = true
		plan.machines = append(plan.machines, machineLike(node))
	}
	return plan, nil
}

// machineLike keeps what the scheduler and the operators read of a real node.
func machineLike(node corev1.Node) machine {
	var m machine
	m.node.Name = node.Name
	m.node.Labels = node.Labels
	m.node.Spec = corev1.NodeSpec{Taints: node.Spec.Taints, Unschedulable: node.Spec.Unschedulable}
	m.node.Status = corev1.NodeStatus{
		Capacity:    node.Status.Allocatable.DeepCopy(),
		Allocatable: node.Status.Allocatable,
		NodeInfo:    node.Status.NodeInfo,
	}
	maps.Copy(m.node.Status.Capacity, node.Status.Capacity)
	m.devices = deviceCounts{}
	for name, quantity := range node.Status.Allocatable {
		// The resources of device plugins have a vendor's prefix, and Kubernetes' own have none.
		if strings.Contains(string(name), "/") {
			m.devices[name] = quantity.Value()
		}
	}
	return m
}
