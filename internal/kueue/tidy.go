package kueue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
)

// finalized are the kinds on which Kueue puts finalizers.
var finalized = []schema.GroupVersionKind{
	kind("Workload"), kind("ClusterQueue"), kind("ResourceFlavor"), kind("AdmissionCheck"), kind("Topology"), api.Pod,
}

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
	for _, one := range finalized {
		list := api.List(one)
		err := i.Client.List(ctx, list)
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return fmt.Errorf("listing what Kueue has left: %w", err)
		}
		for _, obj := range list.Items {
			err := cleanUp(ctx, i.Client, &obj)
			if client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("releasing the %s %q: %w", one.Kind, obj.GetName(), err)
			}
		}
	}
	i.untidy = false
	return nil
}

// cleanUp takes Kueue's finalizers off an object, and deletes it if it is a Workload.
func cleanUp(ctx context.Context, c client.Client, obj *unstructured.Unstructured) error {
	others := slices.DeleteFunc(obj.GetFinalizers(), func(finalizer string) bool { return strings.HasPrefix(finalizer, group+"/") })
	if len(others) < len(obj.GetFinalizers()) {
		if err := c.Patch(ctx, obj, install.MergePatch(map[string]any{"metadata": map[string]any{"finalizers": others}})); err != nil {
			return err
		}
	}
	if obj.GetKind() != "Workload" {
		return nil
	}
	return c.Delete(ctx, obj)
}
