package simulated

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/driver"
	"github.com/odhsim/odhsim/internal/fleet"
)

// This file answers for the nodes what only the registry's content can tell.

// hasDriver reports whether a Module, named as namespace/name, has a driver for a kernel.
func (c *Cluster) hasDriver(ctx context.Context, moduleName, kernel string) bool {
	var module kmm.Module
	namespace, name, _ := strings.Cut(moduleName, "/")
	err := c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &module)
	if err != nil || module.DeletionTimestamp != nil {
		return false
	}
	if module.Spec.InTree() {
		return true
	}
	resolved, err := driver.Resolve(&module, kernel)
	if err != nil {
		return false
	}
	layers, err := resolved.Layers(ctx, c.Registry)
	return err == nil && resolved.Search(ctx, c.Registry, layers) == nil
}

// fateByImage ends one of KMM's pull pods at once if the registry has its image. Any other pod runs, whatever its image.
func (c *Cluster) fateByImage(ctx context.Context, pod *corev1.Pod) fleet.Fate {
	if pod.Labels[v1beta2.PullPodLabel] == "" {
		return fleet.Run
	}
	_, err := c.Registry.Pull(ctx, pod.Spec.Containers[0].Image)
	if err != nil {
		return fleet.FailToPull
	}
	return fleet.Succeed
}

// afterPush does at once what a kubelet would do at its next try. Its requests fail only if the object or the cluster has gone.
func (c *Cluster) afterPush(ctx context.Context) {
	_ = c.Fleet.CheckDrivers(ctx)
	var pods corev1.PodList
	_ = c.Client.List(ctx, &pods, client.HasLabels{v1beta2.PullPodLabel})
	for _, pod := range pods.Items {
		if !c.Fleet.HasFault(&pod) && c.fateByImage(ctx, &pod) == fleet.Succeed {
			_ = c.Fleet.SetPodFate(ctx, &pod, fleet.Succeed)
		}
	}
}
