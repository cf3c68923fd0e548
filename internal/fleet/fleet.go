package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// DefaultPluginGrace is how long a kubelet keeps a lost plugin's devices in the capacity.
	DefaultPluginGrace = 5 * time.Minute

	parallelNodes = 16
)

// Options configure a fleet.
type Options struct {
	Config *rest.Config
	Client client.WithWatch
	// HasDriver reports whether a Module, as namespace/name, has a driver for a kernel.
	HasDriver func(ctx context.Context, module, kernel string) bool
	// RunsPrograms reports whether a pod's programs really run. The fleet plays such a pod only while it has a fault. It may be nil.
	RunsPrograms func(*corev1.PodSpec) bool
	// FateByImage returns the fate of a pod that depends on whether its image exists, and Run for any other. It may be nil.
	FateByImage func(context.Context, *corev1.Pod) Fate
	// PluginGrace is asked each time that a plugin is lost.
	PluginGrace func() time.Duration
	// System is the software of nodes whose plan does not name their own.
	System corev1.NodeSystemInfo
	// Warn is told of a fault that this version of Kubernetes cannot show.
	Warn func(string)
}

// A Fleet is the running nodes of a cluster.
type Fleet struct {
	Options
	lifetime context.Context
	kubelet  *kubelet

	// changing is held through each change of the fleet, and mu only while nodes or a node's health is touched.
	changing sync.Mutex
	mu       sync.Mutex
	nodes    map[string]*liveNode

	disturbed atomic.Bool
	evictions evictionLog
}

type liveNode struct {
	machine
	health
	// created is the Node's resource version when it was new.
	created string
	grace   *time.Timer
	// spared are the pods that a drain is still waiting to evict.
	spared []SparedPod
}

// Start plays the kubelet until ctx ends. The fleet is empty until Use is called.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	f := &Fleet{Options: options, lifetime: ctx, nodes: map[string]*liveNode{}}
	f.kubelet = newKubelet(f)
	return f, f.kubelet.start(ctx)
}

// Disturbed reports whether the fleet has been changed through this package since the last Reset.
func (f *Fleet) Disturbed() bool { return f.disturbed.Load() }

// Reset does what Use does, and then marks the fleet as undisturbed.
func (f *Fleet) Reset(ctx context.Context, plan Plan) error {
	defer f.disturbed.Store(false)
	return f.Use(ctx, plan)
}

// Use makes the cluster's nodes those of plan, in perfect health. It keeps the nodes that are already right.
func (f *Fleet) Use(ctx context.Context, plan Plan) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	f.kubelet.forgetFates()
	var present corev1.NodeList
	if err := f.Client.List(ctx, &present); err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	missing := f.machinesOf(plan)
	var unwanted []string
	for _, node := range present.Items {
		live := f.node(node.Name)
		untouched := live != nil && live.created == node.ResourceVersion
		i := slices.IndexFunc(missing, func(m machine) bool { return m.node.Name == node.Name })
		if untouched && i >= 0 && live.sameAs(missing[i]) {
			missing = slices.Delete(missing, i, i+1)
			continue
		}
		unwanted = append(unwanted, node.Name)
	}
	if err := f.remove(ctx, unwanted); err != nil {
		return err
	}
	return f.add(ctx, missing)
}

// Add adds the nodes of plan to the fleet.
func (f *Fleet) Add(ctx context.Context, plan Plan) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	return f.add(ctx, f.machinesOf(plan))
}

func (f *Fleet) machinesOf(plan Plan) []machine {
	machines := make([]machine, len(plan.machines))
	for i, m := range plan.machines {
		machines[i] = m.withSoftware(f.System)
	}
	return machines
}

func (f *Fleet) add(ctx context.Context, machines []machine) error {
	f.disturbed.Store(true)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelNodes)
	hasDriver := f.driverLookup(ctx)
	for _, m := range machines {
		live := &liveNode{machine: m, health: m.pristine()}
		live.noDriver = !hasDriver(live.module, live.kernel)
		// A plugin that never started has never put its devices in the capacity.
		live.graceExpired = live.noDriver
		group.Go(func() error { return f.register(ctx, live, m.render(live.health)) })
	}
	return group.Wait()
}

// register creates the Node of a machine that has come up.
func (f *Fleet) register(ctx context.Context, live *liveNode, node *corev1.Node) error {
	if err := f.Client.Create(ctx, node); err != nil {
		return fmt.Errorf("adding node %s: %w", node.Name, err)
	}
	live.created = node.ResourceVersion
	f.mu.Lock()
	f.nodes[node.Name] = live
	f.mu.Unlock()
	return f.publishSlice(ctx, live.machine, node, live.health)
}

func (f *Fleet) node(name string) *liveNode {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.nodes[name]
}

// remove deletes nodes, and only then their pods, so that a pod's successor does not start on a node that is about to go.
func (f *Fleet) remove(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := f.deleteNode(ctx, name); err != nil {
			return err
		}
	}
	return f.collectPods(ctx, names)
}

func (f *Fleet) deleteNode(ctx context.Context, name string) error {
	live := f.node(name)
	f.mu.Lock()
	delete(f.nodes, name)
	f.mu.Unlock()
	node := &corev1.Node{}
	node.Name = name
	if err := client.IgnoreNotFound(f.Client.Delete(ctx, node)); err != nil {
		return fmt.Errorf("deleting node %s: %w", name, err)
	}
	if live != nil && live.draDevices > 0 {
		if err := client.IgnoreNotFound(f.Client.Delete(ctx, live.emptySlice())); err != nil {
			return fmt.Errorf("deleting the ResourceSlice of node %s: %w", name, err)
		}
	}
	return nil
}

func (f *Fleet) podsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := f.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return nil, fmt.Errorf("listing the pods of node %s: %w", node, err)
	}
	return pods.Items, nil
}

// driverLookup returns a HasDriver that remembers its answers. A node that names no Module always has its driver.
func (f *Fleet) driverLookup(ctx context.Context) func(module, kernel string) bool {
	type question struct{ module, kernel string }
	answers := map[question]bool{}
	return func(module, kernel string) bool {
		if module == "" {
			return true
		}
		key := question{module: module, kernel: kernel}
		answer, asked := answers[key]
		if !asked {
			answer = f.HasDriver(ctx, module, kernel)
			answers[key] = answer
		}
		return answer
	}
}
