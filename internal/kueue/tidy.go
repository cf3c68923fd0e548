package kueue

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
)

// inUseFinalizer keeps a queue or a flavor until Kueue has seen that nothing uses it.
const inUseFinalizer = group + "/resource-in-use"

// Tidy takes away what a Kueue that has gone would leave for good: its Workloads, and its finalizers on other objects.
// It does nothing while Kueue is installed.
func (i *Installation) Tidy(ctx context.Context) error {
	if i.converter.current() == nil {
		return nil
	}
	if err := i.Sync(ctx); err != nil {
		return err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.IsRunning() || !i.untidy {
		return nil
	}
	for _, name := range []string{"Workload", "ClusterQueue", "ResourceFlavor", "AdmissionCheck", "Topology"} {
		list := api.List(kind(name))
		err := i.Client.List(ctx, list)
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return fmt.Errorf("listing what Kueue has left: %w", err)
		}
		for _, obj := range list.Items {
			err := release(ctx, i.Client, &obj)
			if client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("releasing the %s %q: %w", name, obj.GetName(), err)
			}
		}
	}
	i.untidy = false
	return nil
}

func release(ctx context.Context, c client.Client, obj *unstructured.Unstructured) error {
	if slices.Contains(obj.GetFinalizers(), inUseFinalizer) {
		others := slices.DeleteFunc(obj.GetFinalizers(), func(finalizer string) bool { return finalizer == inUseFinalizer })
		if err := c.Patch(ctx, obj, install.MergePatch(map[string]any{"metadata": map[string]any{"finalizers": others}})); err != nil {
			return err
		}
	}
	if obj.GetKind() != "Workload" {
		return nil
	}
	return c.Delete(ctx, obj)
}
