package testbed

import (
	"cmp"
	"context"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/manifest"
)

// InOrder returns objects in an order that works: each kind after those that it needs.
func InOrder(objects []manifest.Object) []manifest.Object {
	first := []string{
		api.CRD.Kind, api.Namespace.Kind, "ServiceAccount", "ConfigMap", "Secret",
		api.DSCInitialization.Kind, api.DataScienceCluster.Kind, api.HardwareProfile.Kind,
	}
	rank := func(obj manifest.Object) int {
		return slices.Index(append(slices.Clip(first), obj.GetKind()), obj.GetKind())
	}
	return slices.SortedStableFunc(slices.Values(objects), func(a, b manifest.Object) int { return rank(a) - rank(b) })
}

// Portable returns an object without what a server added to it, so that a dump of one cluster applies to another.
func Portable(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	delete(obj.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "ownerReferences", "finalizers", "selfLink"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	return obj
}

// Apply applies manifests to a simulated cluster for good, in a workable order, and supplies missing namespaces.
func (c *Cluster) Apply(ctx context.Context, objects []manifest.Object) error {
	for _, source := range InOrder(objects) {
		if err := c.applyOne(ctx, Portable(source.Unstructured)); err != nil {
			return source.Source.Errorf(nil, "%s %q: %v", source.GetKind(), source.GetName(), err)
		}
	}
	return nil
}

func (c *Cluster) applyOne(ctx context.Context, obj *unstructured.Unstructured) error {
	namespaced, err := c.Client.IsObjectNamespaced(obj)
	if err != nil {
		return err
	}
	if namespaced {
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault))
		if err := c.supplyNamespace(ctx, obj.GetNamespace()); err != nil {
			return err
		}
	}
	if err := c.send(ctx, Request{Verb: Apply, Object: obj}, obj.DeepCopy()); err != nil {
		return err
	}
	switch {
	case obj.GroupVersionKind() == api.CRD:
		return c.installCRD(ctx, obj)
	case api.HoldsApplications(obj):
		return c.Restart(ctx)
	}
	return nil
}

// installCRD creates a CRD unless it exists, and returns once it is served.
func (c *Cluster) installCRD(ctx context.Context, obj *unstructured.Unstructured) error {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := api.Reshape(obj, crd); err != nil {
		return err
	}
	return install.CRDs(ctx, c.Client, c.Config, crd)
}
