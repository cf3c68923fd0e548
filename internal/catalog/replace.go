package catalog

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// A Refusal is why OLM fails the InstallPlan of an upgrade, in its words. The old operator then goes on running.
type Refusal struct {
	Message string
	// Object and Field are set if a stored object is in the way.
	Object *unstructured.Unstructured
	Field  string
}

func (r *Refusal) Error() string { return r.Message }

// CheckReplacement returns a *Refusal if OLM would not put a CRD in place of the one that the cluster has.
func CheckReplacement(ctx context.Context, c client.Reader, next *apiextensionsv1.CustomResourceDefinition) error {
	current := &apiextensionsv1.CustomResourceDefinition{}
	err := c.Get(ctx, client.ObjectKeyFromObject(next), current)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, version := range next.Spec.Versions {
		old := versionNamed(current, version.Name)
		if old == nil || !old.Served || !version.Served {
			continue
		}
		err := checkStoredObjects(ctx, c, next, version)
		if err != nil {
			return err
		}
	}
	for _, stored := range current.Status.StoredVersions {
		if versionNamed(next, stored) == nil {
			const format = "risk of data loss updating %q: " +
				"new CRD removes version %s that is listed as a stored version on the existing CRD"
			return &Refusal{Message: fmt.Sprintf(format, next.Name, stored)}
		}
	}
	return nil
}

func versionNamed(crd *apiextensionsv1.CustomResourceDefinition, name string) *apiextensionsv1.CustomResourceDefinitionVersion {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == name })
	if i < 0 {
		return nil
	}
	return &crd.Spec.Versions[i]
}

// checkStoredObjects holds each object to the new schema of a version. OLM does not evaluate the schema's CEL rules.
func checkStoredObjects(
	ctx context.Context, c client.Reader, crd *apiextensionsv1.CustomResourceDefinition,
	version apiextensionsv1.CustomResourceDefinitionVersion,
) error {
	objects := api.List(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
	err := c.List(ctx, objects)
	if err != nil {
		return fmt.Errorf("listing the %s: %w", crd.Name, err)
	}
	if len(objects.Items) == 0 || version.Schema == nil {
		return nil
	}
	var internal apiextensions.JSONSchemaProps
	err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &internal, nil)
	if err != nil {
		return fmt.Errorf("reading the new schema of %s: %w", crd.Name, err)
	}
	validator, _, err := validation.NewSchemaValidator(&internal)
	if err != nil {
		return fmt.Errorf("compiling the new schema of %s: %w", crd.Name, err)
	}
	for _, obj := range objects.Items {
		faults := validation.ValidateCustomResource(nil, obj.Object, validator)
		if len(faults) == 0 {
			continue
		}
		name := obj.GetName()
		if obj.GetNamespace() != "" {
			name = obj.GetNamespace() + "/" + name
		}
		const format = "error validating existing CRs against new CRD's schema for %q: " +
			"error validating %s %q: updated validation is too restrictive: %v"
		message := fmt.Sprintf(format, crd.Name, obj.GroupVersionKind(), name, faults.ToAggregate())
		return &Refusal{Message: message, Object: &obj, Field: faults[0].Field}
	}
	return nil
}
