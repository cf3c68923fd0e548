package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// nodesNamed returns the node of that name, or every node of the pool of that name. The caller holds f.changing.
func (f *Fleet) nodesNamed(nodeOrPool string) ([]*liveNode, error) {
	var found []*liveNode
	pools := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(f.nodes)) {
		live := f.nodes[name]
		pool := live.node.Labels[PoolLabel]
		if IsNamed(&live.node, nodeOrPool) {
			found = append(found, live)
		}
		if pool != "" {
			pools[pool] = true
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	if len(pools) == 0 {
		return nil, fmt.Errorf("the fleet has no node or pool named %q", nodeOrPool)
	}
	return nil, fmt.Errorf("the fleet has no node or pool named %q; its pools are %s", nodeOrPool, choices(pools))
}

// IsNamed reports whether a name is that of a node, or of its pool.
func IsNamed(node *corev1.Node, nodeOrPool string) bool {
	return nodeOrPool != "" && (node.Name == nodeOrPool || node.Labels[PoolLabel] == nodeOrPool)
}

// changeNodes runs change on the node of that name, or on every node of the pool of that name.
func (f *Fleet) changeNodes(nodeOrPool string, change func(*liveNode) error) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	f.disturbed.Store(true)
	nodes, err := f.nodesNamed(nodeOrPool)
	if err != nil {
		return err
	}
	for _, live := range nodes {
		if err := change(live); err != nil {
			return err
		}
	}
	return nil
}

// FailDevice makes one more accelerator unhealthy, if any is left. That is one in use, if there is one, and its pod keeps running.
func (f *Fleet) FailDevice(ctx context.Context, nodeOrPool string) error {
	return f.changeNodes(nodeOrPool, func(live *liveNode) error {
		total := live.deviceTotal()
		if total == 0 {
			return fmt.Errorf("node %s has no accelerator", live.node.Name)
		}
		return f.update(ctx, live, func(h *health) { h.unhealthy = min(total, h.unhealthy+1) })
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

// Remove takes a node away, with its pods.
func (f *Fleet) Remove(ctx context.Context, nodeOrPool string) error {
	var removed []string
	err := f.changeNodes(nodeOrPool, func(live *liveNode) error {
		removed = append(removed, live.node.Name)
		return f.deleteNode(ctx, live.node.Name)
	})
	return errors.Join(err, f.collectPods(ctx, removed))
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
	if after.unhealthy != before.unhealthy {
		f.kubelet.moveLoss(ctx, live.node.Name, live.lost(before), live.lost(after))
	}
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
