package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// deviceCounts holds a number of units for each device resource, such as nvidia.com/gpu.
type deviceCounts = map[corev1.ResourceName]int64

// A holding is the devices of one admitted pod.
type holding struct {
	// order counts the pods that were admitted earlier.
	order int
	held  deviceCounts
	// lost is how many of them have failed since.
	lost deviceCounts
}

// admit hands a new pod its devices, or says why the node cannot. A refusal only happens to a pod that bypassed the
// scheduler, or that was scheduled just before a fault.
func (k *kubelet) admit(ctx context.Context, pod *corev1.Pod) error {
	if pod.Status.StartTime != nil || pod.DeletionTimestamp != nil {
		return nil
	}
	live := k.fleet.node(pod.Spec.NodeName)
	if live == nil {
		return nil
	}
	k.fleet.mu.Lock()
	healthy := live.healthy(live.health)
	k.fleet.mu.Unlock()

	wanted, err := devicesWanted(pod, healthy, live.oneAtMost)
	if err != nil || len(wanted) == 0 {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	err = k.grant(pod, wanted, healthy)
	if err == nil {
		return nil
	}
	// The devices of pods that have ended are taken back only now, when the node seems full.
	k.reclaim(ctx, pod.Spec.NodeName)
	return k.grant(pod, wanted, healthy)
}

// devicesWanted adds up what a pod's containers ask for of the devices that a node offers.
func devicesWanted(pod *corev1.Pod, offered deviceCounts, oneAtMost bool) (deviceCounts, error) {
	wanted := deviceCounts{}
	for _, container := range pod.Spec.Containers {
		for name := range offered {
			limit := container.Resources.Limits[name]
			if oneAtMost && limit.Value() > 1 {
				return nil, fmt.Errorf("invalid request: maximum request size for shared resources is 1; found %d", limit.Value())
			}
			if !limit.IsZero() {
				wanted[name] += limit.Value()
			}
		}
	}
	return wanted, nil
}

// grant records that a pod holds devices, if enough are free. The caller holds k.mu.
func (k *kubelet) grant(pod *corev1.Pod, wanted, healthy deviceCounts) error {
	node := pod.Spec.NodeName
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		available := healthy[name]
		for uid, other := range k.granted[node] {
			if uid != pod.UID {
				available -= other.held[name] - other.lost[name]
			}
		}
		if healthy[name] == 0 {
			return fmt.Errorf("no healthy devices present; cannot allocate unhealthy devices %s", name)
		}
		if available < wanted[name] {
			const tooFew = "requested number of devices unavailable for %s. Requested: %d, Available: %d"
			return fmt.Errorf(tooFew, name, wanted[name], max(0, available))
		}
	}
	if k.granted[node] == nil {
		k.granted[node] = map[types.UID]holding{}
	}
	k.granted[node][pod.UID] = holding{order: k.admitted, held: wanted, lost: deviceCounts{}}
	k.admitted++
	return nil
}

// reclaim takes back the devices of a node's pods that have ended or gone. The caller holds k.mu.
func (k *kubelet) reclaim(ctx context.Context, node string) {
	var pods corev1.PodList
	err := k.fleet.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node})
	if err != nil {
		return
	}
	running := map[types.UID]bool{}
	for _, pod := range pods.Items {
		running[pod.UID] = !api.HasEnded(pod.Status.Phase)
	}
	maps.DeleteFunc(k.granted[node], func(uid types.UID, _ holding) bool { return !running[uid] })
}
