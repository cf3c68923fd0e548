package install

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	parallelWrites   = 8
	discoveryPoll    = 20 * time.Millisecond
	discoveryTimeout = time.Minute
	// holdBack is how long after a CRD is established the API server delays the creation of its objects.
	holdBack = 2 * time.Second
)

// CRDs creates those of crds that do not exist, and waits until all are served.
func CRDs(ctx context.Context, c client.Client, config *rest.Config, crds ...*apiextensionsv1.CustomResourceDefinition) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	for _, crd := range crds {
		group.Go(func() error {
			crd = crd.DeepCopy()
			crd.ResourceVersion = ""
			err := c.Create(groupCtx, crd)
			if client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("creating CRD %s: %w", crd.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return AwaitCRDs(ctx, config, crds)
}

// CRDsAtOnce is CRDs for a simulated cluster that is in use. An API server holds back the objects of a CRD for its first
// two seconds, for the sake of the other API servers. This cluster has no others, so the CRDs are made to look older.
func CRDsAtOnce(ctx context.Context, c client.Client, config *rest.Config, crds ...*apiextensionsv1.CustomResourceDefinition) error {
	err := CRDs(ctx, c, config, crds...)
	if err != nil {
		return err
	}
	for _, crd := range crds {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return backdate(ctx, c, crd.Name) })
		if err != nil {
			return fmt.Errorf("backdating CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func backdate(ctx context.Context, c client.Client, name string) error {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err := c.Get(ctx, client.ObjectKey{Name: name}, crd)
	if err != nil {
		return err
	}
	established := apihelpers.FindCRDCondition(crd, apiextensionsv1.Established)
	if established == nil || time.Since(established.LastTransitionTime.Time) >= holdBack {
		return nil
	}
	established.LastTransitionTime.Time = established.LastTransitionTime.Add(-holdBack)
	return c.Status().Update(ctx, crd)
}

// AwaitCRDs waits until CRDs are served. It polls, since discovery cannot be watched and lags behind a CRD's Established condition.
func AwaitCRDs(ctx context.Context, config *rest.Config, crds []*apiextensionsv1.CustomResourceDefinition) error {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return fmt.Errorf("making a discovery client: %w", err)
	}
	var missing string
	err = wait.PollUntilContextTimeout(ctx, discoveryPoll, discoveryTimeout, true, func(context.Context) (bool, error) {
		// A group that fails to answer is left out of the lists, and is asked again at the next poll.
		_, lists, _ := server.ServerGroupsAndResources()
		served, err := discovery.GroupVersionResources(lists)
		for _, crd := range crds {
			if !isDiscovered(crd, served) {
				missing = crd.Name
				return false, err
			}
		}
		return true, err
	})
	if err != nil {
		return fmt.Errorf("waiting for CRD %s to be served: %w", missing, err)
	}
	return nil
}

// isDiscovered reports whether discovery lists a CRD's stored version. If that version is not served, there is nothing to wait for.
func isDiscovered(crd *apiextensionsv1.CustomResourceDefinition, served map[schema.GroupVersionResource]struct{}) bool {
	for _, version := range crd.Spec.Versions {
		if version.Served && version.Storage {
			resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
			_, found := served[resource]
			return found
		}
	}
	return true
}
