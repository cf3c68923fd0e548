package simulated

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
)

type (
	definition    = apiextensionsv1.CustomResourceDefinition
	servedVersion = apiextensionsv1.CustomResourceDefinitionVersion
)

// changedAmong leaves out the CRDs that are already served as they are wanted.
func (c *Cluster) changedAmong(wanted []*definition) []*definition {
	return slices.DeleteFunc(slices.Clone(wanted), func(crd *definition) bool {
		served := c.servedCRDs[crd.Name]
		return served != nil && equality.Semantic.DeepEqual(served.Spec, crd.Spec) && maps.Equal(served.Annotations, crd.Annotations)
	})
}

// replaceCRDs serves a platform's own CRDs, and its release's versions of the workloads. As with OLM, no CRD is taken away.
func (c *Cluster) replaceCRDs(ctx context.Context, members []member, afresh bool) error {
	wanted := c.ownCRDs(members)
	for _, standIn := range openshift.CRDs(c.Release) {
		isOwn := slices.ContainsFunc(wanted, func(own *definition) bool { return own.Name == standIn.Name })
		// An upgrade leaves the CRD of a retired kind as the old release had it.
		isRetired := standIn.Spec.Group == openshift.MustAPI("AcceleratorProfile").GVK().Group
		if !isOwn && (c.stillStandsIn(ctx, standIn) || afresh && isRetired) {
			wanted = append(wanted, standIn)
		}
	}
	wanted = c.changedAmong(wanted)
	var replacing errgroup.Group
	for _, crd := range wanted {
		c.servedCRDs[crd.Name] = crd
		replacing.Go(func() error {
			err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return c.replaceCRD(ctx, crd) })
			return inPhase(crd.Name, client.IgnoreNotFound(err))
		})
	}
	err := replacing.Wait()
	if err != nil {
		return err
	}
	err = install.CRDsAtOnce(ctx, c.Client, c.Config, wanted...)
	if err != nil {
		return err
	}
	// The server builds a kind's cache at the first request, and turns watches away for a second until it has.
	for _, crd := range wanted {
		if crd.Spec.Conversion == nil || crd.Spec.Conversion.Webhook == nil {
			kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
			_ = c.Client.List(ctx, api.List(kind), client.Limit(1))
		}
	}
	return nil
}

// stillStandsIn is true of a workload's CRD until a real operator has put the real one there. Its successor then sees to that.
func (c *Cluster) stillStandsIn(ctx context.Context, standIn *definition) bool {
	if !openshift.IsEnforced(standIn) {
		return false
	}
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(api.CRD)
	err := c.Client.Get(ctx, client.ObjectKeyFromObject(standIn), live)
	return err != nil || openshift.IsEnforced(live)
}

func (c *Cluster) replaceCRD(ctx context.Context, wanted *definition) error {
	live := &definition{}
	err := c.Client.Get(ctx, client.ObjectKeyFromObject(wanted), live)
	if err != nil {
		return err
	}
	err = c.forgetStoredVersions(ctx, live, wanted)
	if err != nil {
		return err
	}
	live.Labels = labels.Merge(live.Labels, wanted.Labels)
	live.Annotations = labels.Merge(live.Annotations, wanted.Annotations)
	live.Spec = *wanted.Spec.DeepCopy()
	err = c.Client.Update(ctx, live)
	if err != nil || !openshift.IsEnforced(wanted) {
		return err
	}
	return c.Client.Patch(ctx, live, install.MergePatch(openshift.StillEnforced(live)))
}

// forgetStoredVersions lets a CRD go back to an older one. The server keeps each version that has ever been stored, so
// that must first stop being the one that is stored, and then be taken off the record.
func (c *Cluster) forgetStoredVersions(ctx context.Context, live, wanted *definition) error {
	isWanted := func(name string) bool {
		return slices.ContainsFunc(wanted.Spec.Versions, func(v servedVersion) bool { return v.Name == name })
	}
	if !slices.ContainsFunc(live.Status.StoredVersions, func(name string) bool { return !isWanted(name) }) {
		return nil
	}
	kept := slices.IndexFunc(live.Spec.Versions, func(v servedVersion) bool { return isWanted(v.Name) })
	if kept < 0 {
		return errors.New("the two releases have no version in common")
	}
	for i := range live.Spec.Versions {
		live.Spec.Versions[i].Storage = i == kept
	}
	err := c.Client.Update(ctx, live)
	if err != nil {
		return err
	}
	live.Status.StoredVersions = []string{live.Spec.Versions[kept].Name}
	return c.Client.Status().Update(ctx, live)
}
