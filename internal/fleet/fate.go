package fleet

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/install"
)

// fates are those that a pod may ask for.
var fates = []Fate{Run, Crash, FailToPull, Succeed, Fail}

// misspelt is the fate of a pod that asks for an unknown one: its containers are not created.
const misspelt Fate = "misspelt"

// Check returns an error for an unknown fate.
func (f Fate) Check() error {
	if !slices.Contains(fates, f) {
		return fmt.Errorf("%s is %q, which is no fate: choose from %v", FateAnnotation, f, fates)
	}
	return nil
}

func (k *kubelet) forgetFates() {
	k.mu.Lock()
	defer k.mu.Unlock()
	clear(k.imageFates)
}

// SetImageFate decides what becomes of every pod, present and future, that has a container with the image.
func (f *Fleet) SetImageFate(ctx context.Context, image string, fate Fate) error {
	f.disturbed.Store(true)
	f.kubelet.mu.Lock()
	f.kubelet.imageFates[image] = fate
	f.kubelet.mu.Unlock()
	var pods corev1.PodList
	if err := f.Client.List(ctx, &pods); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	for _, pod := range pods.Items {
		if !hasImage(&pod, image) {
			continue
		}
		err := f.SetPodFate(ctx, &pod, fate)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func hasImage(pod *corev1.Pod, image string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == image })
}

// SetPodFate decides what becomes of one pod.
func (f *Fleet) SetPodFate(ctx context.Context, pod client.Object, fate Fate) error {
	return f.annotateFate(ctx, pod, &fate)
}

// annotateFate takes the annotation off if fate is nil.
func (f *Fleet) annotateFate(ctx context.Context, pod client.Object, fate *Fate) error {
	metadata := map[string]any{"annotations": map[string]*Fate{FateAnnotation: fate}}
	return f.Client.Patch(ctx, pod, install.MergePatch(map[string]any{"metadata": metadata}))
}
