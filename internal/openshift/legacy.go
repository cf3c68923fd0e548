package openshift

import (
	"context"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// HasLegacyProfiles reports whether a cluster has the AcceleratorProfile's CRD from a release that used it. The simulator serves
// an open stand-in for it on every release, so that a manifest of one gets the webhook's refusal, and that does not count.
func HasLegacyProfiles(ctx context.Context, c client.Reader) (bool, error) {
	kind := MustAPI("AcceleratorProfile")
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err := c.Get(ctx, client.ObjectKey{Name: kind.CRDName()}, crd)
	if err != nil {
		return false, client.IgnoreNotFound(err)
	}
	if len(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties) > 0 {
		return true, nil
	}
	profiles := api.List(kind.GVK())
	err = c.List(ctx, profiles, client.Limit(1))
	return len(profiles.Items) > 0, err
}
