package kueue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
)

// generatedAnnotation tells the CRDs of this package from those that someone else has installed.
const generatedAnnotation = "odhsim.io/generated-from"

// converted are the kinds whose versions differ by more than their names.
var converted = []string{"ClusterQueue", "Cohort", "LocalQueue", "Workload"}

// CRDs returns Kueue's definitions. bundle is the certificate of the cluster's service CA.
func CRDs(bundle []byte) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	objects, err := install.Fixtures("kueue/*.yaml", strings.Clone)
	if err != nil {
		return nil, fmt.Errorf("reading Kueue's CRDs: %w", err)
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, obj := range objects {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := api.Reshape(obj.Object, crd); err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", obj.GetName(), err)
		}
		metav1.SetMetaDataAnnotation(&crd.ObjectMeta, generatedAnnotation, "sigs.k8s.io/kueue")
		if slices.Contains(converted, crd.Spec.Names.Kind) {
			crd.Spec.Conversion = conversion(bundle)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func conversion(bundle []byte) *apiextensionsv1.CustomResourceConversion {
	service := &apiextensionsv1.ServiceReference{Namespace: serviceNamespace, Name: serviceName, Path: new(ConvertPath)}
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: service, CABundle: bundle},
			ConversionReviewVersions: []string{"v1"},
		},
	}
}

// A crdSurvey sorts Kueue's CRDs by what the cluster has in their places.
type crdSurvey struct {
	missing  []*apiextensionsv1.CustomResourceDefinition
	standIns []*apiextensionsv1.CustomResourceDefinition
	// foreign names those that someone else has installed.
	foreign []string
}

func surveyCRDs(ctx context.Context, c client.Reader, crds []*apiextensionsv1.CustomResourceDefinition) (crdSurvey, error) {
	var survey crdSurvey
	for _, crd := range crds {
		live := &apiextensionsv1.CustomResourceDefinition{}
		err := c.Get(ctx, client.ObjectKeyFromObject(crd), live)
		switch {
		case apierrors.IsNotFound(err):
			survey.missing = append(survey.missing, crd)
		case err != nil:
			return survey, fmt.Errorf("reading the CRD %s: %w", crd.Name, err)
		case live.Annotations[generatedAnnotation] != "":
		case isStandIn(live):
			survey.standIns = append(survey.standIns, crd)
		default:
			survey.foreign = append(survey.foreign, crd.Name)
		}
	}
	return survey, nil
}

// isStandIn reports whether a CRD is one of the facade's, which describe no fields.
func isStandIn(crd *apiextensionsv1.CustomResourceDefinition) bool {
	for _, version := range crd.Spec.Versions {
		if len(version.Schema.OpenAPIV3Schema.Properties) > 0 {
			return false
		}
	}
	return true
}

// replaceStandIn keeps the objects that were stored under the stand-in.
func replaceStandIn(ctx context.Context, c client.Client, crd *apiextensionsv1.CustomResourceDefinition) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live := &apiextensionsv1.CustomResourceDefinition{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(crd), live); err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&live.ObjectMeta, generatedAnnotation, crd.Annotations[generatedAnnotation])
		live.Spec = *crd.Spec.DeepCopy()
		return c.Update(ctx, live)
	})
	if err != nil {
		return fmt.Errorf("replacing the stand-in for the CRD %s: %w", crd.Name, err)
	}
	return nil
}
