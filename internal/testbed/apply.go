package testbed

import (
	"cmp"
	"context"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"sigs.k8s.io/controller-runtime/pkg/client"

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

// setByTheServer are the fields of metadata that mean nothing on another cluster.
var setByTheServer = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	"managedFields", "ownerReferences", "finalizers", "selfLink",
}

// Portable returns an object without what a server added to it, so that a dump of one cluster applies to another.
func Portable(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	delete(obj.Object, "status")
	for _, field := range setByTheServer {
		unstructured.RemoveNestedField(obj.Object, "metadata", field)
	}
	return obj
}

// ApplyAll applies manifests for good, in a workable order, and supplies missing namespaces.
func ApplyAll(ctx context.Context, cluster Cluster, objects []manifest.Object) error {
	for _, source := range InOrder(objects) {
		if err := applyOne(ctx, cluster, Portable(source.Unstructured)); err != nil {
			return source.Source.Errorf(nil, "%s %q: %v", source.GetKind(), source.GetName(), err)
		}
	}
	return nil
}

func applyOne(ctx context.Context, cluster Cluster, obj *unstructured.Unstructured) error {
	info := cluster.About()
	namespaced, err := info.Client.IsObjectNamespaced(obj)
	if err != nil {
		return err
	}
	if namespaced {
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault))
		if err := info.supplyNamespace(ctx, obj.GetNamespace()); err != nil {
			return err
		}
	}
	if err := info.Send(ctx, Request{Verb: Apply, Object: obj}).Err; err != nil {
		return err
	}
	switch {
	case obj.GroupVersionKind() == api.CRD:
		return info.InstallCRD(ctx, obj)
	case api.HoldsApplications(obj):
		return cluster.RestartTarget(ctx)
	}
	return nil
}

// InstallCRD creates a CRD unless it exists, and returns once it is served.
func (i *Info) InstallCRD(ctx context.Context, obj *unstructured.Unstructured) error {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := api.Reshape(obj, crd); err != nil {
		return err
	}
	return install.CRDs(ctx, i.Client, i.Config, crd)
}

// supplyNamespace makes a namespace unless it exists, and returns once it can have pods.
func (i *Info) supplyNamespace(ctx context.Context, name string) error {
	err := i.Client.Create(ctx, api.Object(api.Namespace, "", name))
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return i.AwaitDefaultAccount(ctx, name)
}
