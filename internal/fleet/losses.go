package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
)

// A Loss is a pod that holds devices which have failed. Kubernetes does not evict it, and its status does not show it.
type Loss struct {
	Pod *corev1.Pod
	// Resource is the extended resource, or the DRA driver.
	Resource string
	Count    int64
}

// moveLoss follows a change in the number of a node's failed devices. Devices are handed out, and fail, in the same
// order, so a new failure hits the pod that has been there longest.
func (k *kubelet) moveLoss(ctx context.Context, node string, before, after deviceCounts) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.reclaim(ctx, node)
	holdings := slices.SortedFunc(maps.Values(k.granted[node]), func(a, b holding) int { return a.order - b.order })
	for name := range after {
		newlyLost := max(0, after[name]-before[name])
		stillLost := min(before[name], after[name])
		for _, h := range holdings {
			kept := min(h.lost[name], stillLost)
			stillLost -= kept
			added := min(h.held[name]-kept, newlyLost)
			newlyLost -= added
			h.lost[name] = kept + added
		}
	}
}

// Losses returns the pods that hold failed devices, by node.
func (f *Fleet) Losses(ctx context.Context) ([]Loss, error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	var losses []Loss
	for _, name := range slices.Sorted(maps.Keys(f.nodes)) {
		live := f.nodes[name]
		if live.unhealthy == 0 {
			continue
		}
		pods, err := f.podsOn(ctx, name)
		if err != nil {
			return nil, err
		}
		lostByPod, err := f.lostDevices(ctx, live)
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			lost := lostByPod[pod.UID]
			for _, resource := range slices.Sorted(maps.Keys(lost)) {
				if lost[resource] > 0 && !api.HasEnded(pod.Status.Phase) {
					losses = append(losses, Loss{Pod: &pod, Resource: string(resource), Count: lost[resource]})
				}
			}
		}
	}
	return losses, nil
}

// lostDevices returns how many failed devices each of a node's pods was given.
func (f *Fleet) lostDevices(ctx context.Context, live *liveNode) (map[types.UID]deviceCounts, error) {
	if live.draDevices > 0 {
		return f.lostClaims(ctx, live)
	}
	f.kubelet.mu.Lock()
	defer f.kubelet.mu.Unlock()
	lost := map[types.UID]deviceCounts{}
	for uid, h := range f.kubelet.granted[live.node.Name] {
		lost[uid] = maps.Clone(h.lost)
	}
	return lost, nil
}

// lostClaims is lostDevices for DRA, where the scheduler chooses the devices and writes them into claims.
func (f *Fleet) lostClaims(ctx context.Context, live *liveNode) (map[types.UID]deviceCounts, error) {
	var claims resourcev1.ResourceClaimList
	if err := f.Client.List(ctx, &claims); err != nil {
		return nil, fmt.Errorf("listing the claims on devices: %w", err)
	}
	failed := map[string]bool{}
	for minor := range live.unhealthy {
		failed[deviceName(minor)] = true
	}
	driver := live.model.vendor.draDriver
	lost := map[types.UID]deviceCounts{}
	for _, claim := range claims.Items {
		if claim.Status.Allocation == nil {
			continue
		}
		var count int64
		for _, given := range claim.Status.Allocation.Devices.Results {
			if given.Driver == driver && given.Pool == live.node.Name && failed[given.Device] {
				count++
			}
		}
		resource := corev1.ResourceName(driver)
		for _, consumer := range claim.Status.ReservedFor {
			lost[consumer.UID] = deviceCounts{resource: lost[consumer.UID][resource] + count}
		}
	}
	return lost, nil
}
