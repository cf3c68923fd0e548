package release

// WalkSchemas calls WalkSchema for each version of a CRD.
func WalkSchemas(crd *definition, change func(field string, schema *property)) {
	for _, served := range crd.Spec.Versions {
		if served.Schema != nil {
			WalkSchema(served.Schema.OpenAPIV3Schema, change)
		}
	}
}

// WalkSchema lets change edit a schema and each one below it. It is given the name of the schema's field, which is empty
// for the root and for the items of a list or a map.
func WalkSchema(root *property, change func(field string, schema *property)) {
	walkField("", root, change)
}

func walkField(field string, schema *property, change func(field string, schema *property)) {
	change(field, schema)
	for name, child := range schema.Properties {
		walkField(name, &child, change)
		schema.Properties[name] = child
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		walkField("", schema.Items.Schema, change)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		walkField("", schema.AdditionalProperties.Schema, change)
	}
}
