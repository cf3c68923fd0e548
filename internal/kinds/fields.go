package kinds

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
)

type property = apiextensionsv1.JSONSchemaProps

// A field is what holds for one path, in some releases. It exists only where its parent does.
type field struct {
	// Is names a type, such as "string", "list of container" or "map of quantity".
	Is string `json:"is"`
	span
	// Only names the one API version that has it.
	Only     string                          `json:"only"`
	Required bool                            `json:"required"`
	Rules    apiextensionsv1.ValidationRules `json:"rules"`
	// The other keys are OpenAPI's, such as enum and default.
	property
}

// variants are written as a type alone, as one field, or as a list of fields for different releases.
type variants []field

func (v *variants) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return yaml.UnmarshalStrict(data, (*[]field)(v))
	}
	*v = make(variants, 1)
	only := &(*v)[0]
	if bytes.HasPrefix(data, []byte("{")) {
		return yaml.UnmarshalStrict(data, only)
	}
	return json.Unmarshal(data, &only.Is)
}

// wholeObject is the path of the rules that are about more than the spec.
const wholeObject = "$"

// assemble builds the schema of one version.
func (d *Description) assemble(r *release.Release, version string) *property {
	root := &property{Type: "object"}
	// A path sorts after that of its parent.
	for _, path := range slices.Sorted(maps.Keys(d.Fields)) {
		for _, variant := range d.Fields[path] {
			if !variant.holds(r) || variant.Only != "" && variant.Only != version {
				continue
			}
			if path == wholeObject {
				root.XValidations = variant.Rules
			} else {
				insert(root, strings.Split(path, "."), variant)
			}
		}
	}
	return root
}

// insert does nothing if the field's parent is not there.
func insert(parent *property, path []string, f field) {
	key := path[0]
	switch {
	case key == schemas.Any && parent.Items != nil:
		insertItem(parent.Items.Schema, path[1:], f)
	case key == schemas.Any && parent.AdditionalProperties != nil:
		insertItem(parent.AdditionalProperties.Schema, path[1:], f)
	case len(path) > 1:
		child, exists := parent.Properties[key]
		if exists {
			insert(&child, path[1:], f)
			parent.Properties[key] = child
		}
	case parent.Type == "object":
		if parent.Properties == nil {
			parent.Properties = map[string]property{}
		}
		parent.Properties[key] = f.schema()
		if f.Required {
			parent.Required = append(parent.Required, key)
		}
	}
}

func insertItem(item *property, rest []string, f field) {
	if len(rest) == 0 {
		*item = f.schema()
		return
	}
	insert(item, rest, f)
}

func (f field) schema() property {
	shape := typeNamed(f.Is)
	schema := *f.DeepCopy()
	schema.Type = shape.Type
	schema.Properties = shape.Properties
	schema.Items = shape.Items
	schema.AdditionalProperties = shape.AdditionalProperties
	schema.XIntOrString = shape.XIntOrString
	schema.XPreserveUnknownFields = shape.XPreserveUnknownFields
	schema.XValidations = f.Rules
	if shape.Pattern != "" {
		schema.Pattern = shape.Pattern
	}
	return schema
}

// podParts gives the place in a pod's spec of each Kubernetes type that a description can name.
var podParts = map[string]string{
	"pod":               "",
	"affinity":          "affinity",
	"claim":             "volumes.*.ephemeral.volumeClaimTemplate.spec",
	"container":         "containers.*",
	"containerSecurity": "containers.*.securityContext",
	"env":               "containers.*.env.*",
	"envFrom":           "containers.*.envFrom.*",
	"envSource":         "containers.*.env.*.valueFrom",
	"podSecurity":       "securityContext",
	"quantity":          "overhead.*",
	"resourceClaim":     "resourceClaims.*",
	"resources":         "containers.*.resources",
	"selector":          "topologySpreadConstraints.*.labelSelector",
	"spread":            "topologySpreadConstraints.*",
	"toleration":        "tolerations.*",
	"volume":            "volumes.*",
	"volumeMount":       "containers.*.volumeMounts.*",
}

var loosePod = sync.OnceValue(openshift.LoosePodSchema)

func typeNamed(name string) *property {
	outer, inner, _ := strings.Cut(name, " of ")
	switch outer {
	case "string", "integer", "number", "boolean", "object":
		return &property{Type: name}
	case "intOrString":
		return &property{XIntOrString: true}
	case "open":
		return &property{Type: "object", XPreserveUnknownFields: new(true)}
	case "any", "":
		return &property{XPreserveUnknownFields: new(true)}
	case "list":
		return &property{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: typeNamed(inner)}}
	case "map":
		values := &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: typeNamed(inner)}
		return &property{Type: "object", AdditionalProperties: values}
	}
	place, known := podParts[name]
	if !known {
		panic("a description of a kind names the unknown type " + name)
	}
	path := fieldpath.Path(strings.FieldsFunc(place, func(char rune) bool { return char == '.' }))
	return release.FieldBelow(loosePod(), path).DeepCopy()
}
