package webhook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/blang/semver/v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

// The real webhooks decode a DataScienceCluster into Go types and encode it again, and clients see what that does. This
// file does the same to an open object, from its schema, so that one reference serves every release.

// A goForm rewrites values as Go would.
type goForm struct {
	// pointers names the fields that stay absent, and that keep a false.
	pointers []string
}

// of returns a value with a key for each struct below it, and without empty scalars, lists and maps or unknown fields.
// It is an error if the value does not have the schema's type.
func (f goForm) of(schema *apiextensionsv1.JSONSchemaProps, value any, path string) (any, error) {
	if schema.XIntOrString {
		quantity, err := resource.ParseQuantity(fmt.Sprint(value))
		return quantity.String(), err
	}
	if found := jsonType(value); found != schema.Type {
		return nil, fmt.Errorf("json: cannot unmarshal %s into Go struct field %s of type %s", found, path, schema.Type)
	}
	switch value := value.(type) {
	case []any:
		return f.ofList(schema.Items.Schema, value, path)
	case engine.Fields:
		if schema.AdditionalProperties != nil {
			return f.ofMap(schema.AdditionalProperties.Schema, value, path)
		}
		return f.ofStruct(schema, value, path)
	}
	return value, nil
}

func (f goForm) ofList(item *apiextensionsv1.JSONSchemaProps, given []any, path string) ([]any, error) {
	var items []any
	for _, value := range given {
		written, err := f.of(item, value, path)
		if err != nil {
			return nil, err
		}
		items = append(items, written)
	}
	return items, nil
}

func (f goForm) ofMap(entry *apiextensionsv1.JSONSchemaProps, given engine.Fields, path string) (engine.Fields, error) {
	entries := engine.Fields{}
	for key, value := range given {
		written, err := f.of(entry, value, path)
		if err != nil {
			return nil, err
		}
		entries[key] = written
	}
	return entries, nil
}

func (f goForm) ofStruct(schema *apiextensionsv1.JSONSchemaProps, given engine.Fields, path string) (engine.Fields, error) {
	fields := engine.Fields{}
	// The order decides which of two faults is reported.
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		field := schema.Properties[name]
		isStruct := field.Type == "object" && field.AdditionalProperties == nil
		isPointer := slices.Contains(f.pointers, name)
		value := given[name]
		if value == nil && isStruct && !isPointer {
			value = engine.Fields{}
		}
		if value == nil {
			continue
		}
		written, err := f.of(&field, value, path+"."+name)
		if err != nil {
			return nil, err
		}
		if isStruct || isPointer || slices.Contains(schema.Required, name) || !isEmpty(written) {
			fields[name] = written
		}
	}
	return fields, nil
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case engine.Fields:
		return len(value) == 0
	}
	return value == "" || value == false || value == int64(0)
}

func jsonType(value any) string {
	switch value.(type) {
	case engine.Fields:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	}
	return "number"
}

// rewriteDSC gives the spec and the status of a DataScienceCluster the form that the release's Go types would.
func rewriteDSC(r *release.Release, dsc *unstructured.Unstructured) error {
	schema := r.Schema(dsc.GroupVersionKind())
	if schema == nil {
		return fmt.Errorf("release %s has no %s", r.Name, dsc.GroupVersionKind())
	}
	content := engine.Fields{"spec": dsc.Object["spec"], "status": dsc.Object["status"]}
	written, err := goForm{pointers: r.Conversion.Pointers}.ofStruct(schema, content, api.DataScienceCluster.Kind)
	if err != nil {
		return err
	}
	dsc.Object["spec"] = written["spec"]
	dsc.Object["status"] = written["status"]
	// The version has a type of its own, which refuses other text and has a zero.
	version, err := semver.Parse(cmp.Or(api.Text(dsc, "status", "release", "version"), "0.0.0"))
	if err != nil {
		return err
	}
	return unstructured.SetNestedField(dsc.Object, version.String(), "status", "release", "version")
}
