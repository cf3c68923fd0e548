package component

import (
	"fmt"
	"maps"

	"github.com/odhsim/odhsim/internal/release"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/openshift"
)

// CRDs derives the component kinds' definitions from the DataScienceCluster's: a spec is its stanza there, and is
// otherwise open. The columns are the same too.
func CRDs(components release.Components, dsc *apiextensionsv1.CustomResourceDefinition) []*apiextensionsv1.CustomResourceDefinition {
	stored := dsc.Spec.Versions[len(dsc.Spec.Versions)-1]
	stanzas := stored.Schema.OpenAPIV3Schema.Properties["spec"].Properties["components"].Properties
	var all []*apiextensionsv1.CustomResourceDefinition
	for _, component := range components {
		if component.Replaced {
			continue
		}
		kind := openshift.API{
			APIVersion: api.ComponentGroup.String(),
			Kind:       component.Kind,
			Plural:     component.Plural,
			Scope:      apiextensionsv1.ClusterScoped,
		}
		crd := kind.CRD()
		crd.Spec.Versions[0].AdditionalPrinterColumns = stored.AdditionalPrinterColumns
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema = schemaOf(component.Component, stanzas[component.Key])
		all = append(all, crd)
	}
	return all
}

func schemaOf(component api.Component, stanza apiextensionsv1.JSONSchemaProps) *apiextensionsv1.JSONSchemaProps {
	open := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	spec := open
	spec.Properties = maps.Clone(stanza.Properties)
	if component.Kind != "Kueue" {
		delete(spec.Properties, "managementState")
	}
	nameInMessage := component.ObjectName()
	if component.Kind == "FeastOperator" {
		// The real CRD of this one kind quotes the name.
		nameInMessage = "'" + nameInMessage + "'"
	}
	return &apiextensionsv1.JSONSchemaProps{
		Type:       "object",
		Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": spec, "status": open},
		XValidations: apiextensionsv1.ValidationRules{{
			Rule:    fmt.Sprintf("self.metadata.name == '%s'", component.ObjectName()),
			Message: component.Kind + " name must be " + nameInMessage,
		}},
	}
}
