package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/install"
)

// changeNodes runs change on the node of that name, or on every node of the pool of that name.
func (f *Fleet) changeNodes(nodeOrPool string, change func(*liveNode) error) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	f.disturbed.Store(true)
	found := false
	for _, name := range slices.Sorted(maps.Keys(f.nodes)) {
		live := f.nodes[name]
		if name != nodeOrPool && live.node.Labels[PoolLabel] != nodeOrPool {
			continue
		}
		found = true
		if err := change(live); err != nil {
			return err
		}
	}
	if !found {
		return fmt.Errorf("the fleet has no node or pool named %q", nodeOrPool)
	}
	return nil
}

// FailDevice makes one more accelerator unhealthy. Pods that use it keep running.
func (f *Fleet) FailDevice(ctx context.Context, nodeOrPool string) error {
	return f.changeNodes(nodeOrPool, func(live *liveNode) error {
		if len(live.devices) == 0 && live.draDevices == 0 {
			return fmt.Errorf("node %s has no accelerator", live.node.Name)
		}
		return f.update(ctx, live, func(h *health) { h.unhealthy++ })
	})
}

// LosePlugin disconnects the device plugin.
func (f *Fleet) LosePlugin(ctx context.Context, nodeOrPool string) error {
	return f.changeNodes(nodeOrPool, func(live *liveNode) error {
		return f.update(ctx, live, func(h *health) { h.pluginLost = true })
	})
}

// RestartPlugin brings the device plugin back, with every device healthy.
func (f *Fleet) RestartPlugin(ctx context.Context, nodeOrPool string) error {
	return f.changeNodes(nodeOrPool, func(live *liveNode) error {
		return f.update(ctx, live, func(h *health) {
			h.pluginLost = false
			h.unhealthy = 0
		})
	})
}

// SetKernel boots another kernel. Accelerators that need a Module work only if it has a driver for that kernel.
func (f *Fleet) SetKernel(ctx context.Context, nodeOrPool, kernel string) error {
	hasDriver := f.driverLookup(ctx)
	return f.changeNodes(nodeOrPool, func(live *liveNode) error {
		return f.update(ctx, live, func(h *health) {
			h.kernel = kernel
			h.noDriver = !hasDriver(live.module, kernel)
		})
	})
}

// CheckDrivers looks again for the drivers that nodes need, after a Module or an image has changed.
func (f *Fleet) CheckDrivers(ctx context.Context) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	hasDriver := f.driverLookup(ctx)
	for _, live := range f.nodes {
		err := f.update(ctx, live, func(h *health) { h.noDriver = !hasDriver(live.module, live.kernel) })
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// Drain cordons a node and deletes its pods, apart from those of DaemonSets.
func (f *Fleet) Drain(ctx context.Context, nodeOrPool string) error {
	return f.changeNodes(nodeOrPool, func(live *liveNode) error {
		cordon := install.MergePatch(map[string]any{"spec": map[string]any{"unschedulable": true}})
		if err := f.Client.Patch(ctx, live.node.DeepCopy(), cordon); err != nil {
			return fmt.Errorf("cordoning node %s: %w", live.node.Name, err)
		}
		return f.deletePods(ctx, live.node.Name, func(pod *corev1.Pod) bool {
			owner := metav1.GetControllerOf(pod)
			return owner == nil || owner.Kind != "DaemonSet"
		})
	})
}

// Remove takes a node away, with its pods.
func (f *Fleet) Remove(ctx context.Context, nodeOrPool string) error {
	return f.changeNodes(nodeOrPool, func(live *liveNode) error { return f.remove(ctx, live.node.Name) })
}

// update changes a node's health, and patches the Node with the difference. The caller holds f.changing.
func (f *Fleet) update(ctx context.Context, live *liveNode, change func(*health)) error {
	before := live.health
	after := before
	change(&after)
	if !after.pluginDown() {
		after.graceExpired = false
	}
	if after == before {
		return nil
	}
	f.mu.Lock()
	live.health = after
	f.mu.Unlock()
	if after.pluginDown() != before.pluginDown() {
		f.resetGrace(live)
	}
	difference := client.MergeFrom(live.render(before))
	node := live.render(after)
	if err := f.Client.Patch(ctx, node.DeepCopy(), difference); err != nil {
		return fmt.Errorf("updating the labels of node %s: %w", node.Name, err)
	}
	if err := f.Client.Status().Patch(ctx, node, difference); err != nil {
		return fmt.Errorf("updating the status of node %s: %w", node.Name, err)
	}
	return f.publishSlice(ctx, live.machine, node, after)
}

// resetGrace stops the node's grace period, and starts a new one if its plugin is down.
func (f *Fleet) resetGrace(live *liveNode) {
	if live.grace != nil {
		live.grace.Stop()
	}
	if !live.pluginDown() {
		return
	}
	live.grace = time.AfterFunc(f.PluginGrace(), func() {
		f.changing.Lock()
		defer f.changing.Unlock()
		if f.nodes[live.node.Name] == live {
			// This fails only if the node or the cluster has gone.
			_ = f.update(f.lifetime, live, func(h *health) { h.graceExpired = true })
		}
	})
}
