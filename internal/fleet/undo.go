package fleet

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Undo puts back the parts of a change, and leaves all else as it is. It does not bring back pods that have ended or been evicted.
func (f *Fleet) Undo(ctx context.Context, change *Change) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	if err := f.restoreNodes(ctx, change); err != nil {
		return err
	}
	for p := range change.parts {
		if nodeAspects[p.aspect] == nil {
			continue
		}
		// A user may have deleted the Node since.
		err := f.restoreAspect(ctx, p.aspect, change.before.nodes[p.name])
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return f.restoreFates(ctx, change)
}

// restoreNodes removes the nodes that a change added, and creates those that it removed.
func (f *Fleet) restoreNodes(ctx context.Context, change *Change) error {
	var names []string
	for p := range change.parts {
		if p.aspect == existence {
			names = append(names, p.name)
		}
	}
	slices.Sort(names)
	if err := f.remove(ctx, names); err != nil {
		return err
	}
	for _, name := range names {
		was, existed := change.before.nodes[name]
		if !existed {
			continue
		}
		if err := f.bringBack(ctx, was); err != nil {
			return err
		}
	}
	return nil
}

// bringBack creates a node as it was, with its faults, and with the labels and taints that users had given it.
func (f *Fleet) bringBack(ctx context.Context, was nodeState) error {
	node := was.object.DeepCopy()
	node.ObjectMeta = metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, Annotations: node.Annotations}
	if was.machine == nil {
		if err := f.Client.Create(ctx, node); err != nil {
			return fmt.Errorf("adding node %s: %w", node.Name, err)
		}
		return nil
	}
	live := &liveNode{machine: *was.machine, health: was.health}
	if err := f.register(ctx, live, node); err != nil {
		return err
	}
	f.resetGrace(live)
	hasDriver := f.driverLookup(ctx)
	return f.update(ctx, live, func(h *health) { h.noDriver = !hasDriver(live.module, h.kernel) })
}

func (f *Fleet) restoreAspect(ctx context.Context, restored aspect, was nodeState) error {
	live := f.nodes[was.object.Name]
	if live == nil {
		return nil
	}
	if restored == cordoning {
		live.spared = nil
		return f.cordon(ctx, live.node.Name, was.object.Spec.Unschedulable)
	}
	hasDriver := f.driverLookup(ctx)
	return f.update(ctx, live, func(h *health) {
		switch restored {
		case failedDevices:
			h.unhealthy = was.health.unhealthy
		case lostPlugin:
			h.pluginLost = was.health.pluginLost
		case bootedKernel:
			h.kernel = was.health.kernel
			h.noDriver = !hasDriver(live.module, h.kernel)
		}
	})
}

func (f *Fleet) restoreFates(ctx context.Context, change *Change) error {
	undone := f.kubelet.restoreImageFates(change)
	var pods corev1.PodList
	if err := f.Client.List(ctx, &pods); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	for _, pod := range pods.Items {
		if !change.parts[part{podFate, string(pod.UID)}] && !followsAny(&pod, undone) {
			continue
		}
		err := f.restorePodFate(ctx, &pod, change.before.pods[pod.UID])
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("restoring the fate of pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	return nil
}

// restoreImageFates returns the fates that it has replaced.
func (k *kubelet) restoreImageFates(change *Change) map[string]Fate {
	k.mu.Lock()
	defer k.mu.Unlock()
	undone := map[string]Fate{}
	for p := range change.parts {
		if p.aspect != imageFate {
			continue
		}
		undone[p.name] = k.imageFates[p.name]
		delete(k.imageFates, p.name)
		if earlier := change.before.images[p.name]; earlier != "" {
			k.imageFates[p.name] = earlier
		}
	}
	return undone
}

// followsAny reports whether a pod has its fate from one of these images, as does one that was made after the fault.
func followsAny(pod *corev1.Pod, imageFates map[string]Fate) bool {
	annotated := Fate(pod.Annotations[FateAnnotation])
	for image, fate := range imageFates {
		if hasImage(pod, image) && (annotated == "" || annotated == fate) {
			return true
		}
	}
	return false
}

// restorePodFate gives a pod its earlier annotation. If it had none, it is annotated all the same, since only a change
// of the pod has the kubelet look at it again. The annotation is then taken off, unless it has a fault to hold.
func (f *Fleet) restorePodFate(ctx context.Context, pod *corev1.Pod, earlier Fate) error {
	if earlier != "" {
		return f.SetPodFate(ctx, pod, earlier)
	}
	delete(pod.Annotations, FateAnnotation)
	byImage := f.kubelet.fateAskedFor(pod)
	err := f.SetPodFate(ctx, pod, byImage)
	if err != nil || byImage != Run {
		return err
	}
	return f.annotateFate(ctx, pod, nil)
}
