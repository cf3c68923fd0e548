package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// admit hands a new pod its devices, or says why the node cannot. That only happens to a pod that bypassed the
// scheduler or raced a fault.
func (k *kubelet) admit(ctx context.Context, pod *corev1.Pod) error {
	if pod.Status.StartTime != nil || pod.DeletionTimestamp != nil {
		return nil
	}
	k.fleet.mu.Lock()
	live := k.fleet.nodes[pod.Spec.NodeName]
	var healthy map[corev1.ResourceName]int64
	if live != nil {
		healthy = live.healthy(live.health)
	}
	k.fleet.mu.Unlock()

	wanted := map[corev1.ResourceName]int64{}
	for _, container := range pod.Spec.Containers {
		for name := range healthy {
			limit := container.Resources.Limits[name]
			if live.oneAtMost && limit.Value() > 1 {
				return fmt.Errorf("invalid request: maximum request size for shared resources is 1; found %d", limit.Value())
			}
			if !limit.IsZero() {
				wanted[name] += limit.Value()
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	// Grants are not followed as pods end; they are put right only when the node seems full.
	if k.grant(pod, wanted, healthy) == nil {
		return nil
	}
	k.reclaim(ctx, pod.Spec.NodeName)
	return k.grant(pod, wanted, healthy)
}

func (k *kubelet) grant(pod *corev1.Pod, wanted, healthy map[corev1.ResourceName]int64) error {
	node := pod.Spec.NodeName
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		available := healthy[name]
		for uid, held := range k.granted[node] {
			if uid != pod.UID {
				available -= held[name]
			}
		}
		if healthy[name] == 0 {
			return fmt.Errorf("no healthy devices present; cannot allocate unhealthy devices %s", name)
		}
		if available < wanted[name] {
			return fmt.Errorf("requested number of devices unavailable for %s. Requested: %d, Available: %d", name, wanted[name], max(0, available))
		}
	}
	if k.granted[node] == nil {
		k.granted[node] = map[types.UID]map[corev1.ResourceName]int64{}
	}
	k.granted[node][pod.UID] = wanted
	return nil
}

func (k *kubelet) reclaim(ctx context.Context, node string) {
	var pods corev1.PodList
	if k.fleet.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}) != nil {
		return
	}
	maps.DeleteFunc(k.granted[node], func(uid types.UID, _ map[corev1.ResourceName]int64) bool {
		return !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
			return pod.UID == uid && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
		})
	})
}
