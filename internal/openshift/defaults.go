package openshift

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
)

const gatewayGroup = "gateway.networking.k8s.io"

// defaultedSpecs holds, by CRD, the defaults of the real schemas that clients rely on. The specs stay open to any other field.
var defaultedSpecs = map[string]jsonSchema{
	"httproutes." + gatewayGroup: openWith(properties{
		"parentRefs": listOf(openWith(properties{
			"group": defaulted("string", gatewayGroup),
			"kind":  defaulted("string", "Gateway"),
		})),
		"rules": listOf(openWith(properties{
			"backendRefs": listOf(openWith(properties{
				"group":  defaulted("string", ""),
				"kind":   defaulted("string", "Service"),
				"weight": defaulted("integer", 1),
			})),
		})),
	}),
	"perses.perses.dev": openWith(properties{
		"storage": defaulted("object", map[string]string{"size": "1Gi"}),
	}),
}

type properties = map[string]jsonSchema

func openWith(known properties) jsonSchema {
	return jsonSchema{Type: "object", XPreserveUnknownFields: new(true), Properties: known}
}

func listOf(item jsonSchema) jsonSchema {
	return jsonSchema{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}}
}

func defaulted(jsonType string, value any) jsonSchema {
	schema := jsonSchema{Type: jsonType}
	if jsonType == "object" {
		schema = openWith(nil)
	}
	schema.Default = &apiextensionsv1.JSON{Raw: []byte(api.JSON(value))}
	return schema
}

// openSchema accepts any content, and fills in the kind's defaults.
func (a API) openSchema() jsonSchema {
	spec, hasDefaults := defaultedSpecs[a.CRDName()]
	if !hasDefaults {
		return openWith(nil)
	}
	return openWith(properties{"spec": spec})
}
