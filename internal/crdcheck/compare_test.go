package crdcheck

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const widget = `
spec:
  scope: Cluster
  names: {shortNames: [w]}
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        required: [size]
        x-kubernetes-validations: [{rule: self.size > 0}]
        properties:
          size: {type: integer, maximum: 9}
          mode: {type: string, enum: [a, b], default: a}
          tags: {type: array, items: {type: string, pattern: x}}
          free: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func parseCRD(t *testing.T, text string) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict([]byte(text), crd); err != nil {
		t.Fatal(err)
	}
	return crd
}

func TestEachChangeIsFoundAndJudged(t *testing.T) {
	for _, row := range []struct{ old, replacement, want string }{
		{"size > 0", "size  >  0", ""},
		{"served: true", "served: false", "breaking: v1: version removed"},
		{"name: v1", "name: v2", "breaking: v1: version removed; compatible: v2: version added"},
		{"Cluster", "Namespaced", "breaking: : scope changed from Cluster to Namespaced"},
		{"[w]", "[]", "breaking: : short name removed: w"},
		{"mode: {", "style: {", "breaking: v1 mode: field removed; compatible: v1 style: field added"},
		{"type: integer", "type: string", "breaking: v1 size: type changed from integer to string"},
		{"type: integer", "x-kubernetes-int-or-string: true", "compatible: v1 size: type changed from integer to int-or-string"},
		{"[a, b]", "[a, c]", `breaking: v1 mode: enum value removed: "b"; compatible: v1 mode: enum value added: "c"`},
		{"[a, b]", "[]", `compatible: v1 mode: enum changed from ["a" "b"] to []`},
		{"default: a", "default: b", `breaking: v1 mode: default changed from "a" to "b"`},
		{"[size]", "[mode]", "compatible: v1: required field removed: size; breaking: v1: required field added: mode"},
		{"> 0", "> 1", "compatible: v1: rule removed: self.size > 0; breaking: v1: rule added: self.size > 1"},
		{"maximum: 9", "maximum: 8", "breaking: v1 size: maximum changed from 9 to 8"},
		{"maximum: 9", "maximum: 10", "compatible: v1 size: maximum changed from 9 to 10"},
		{"maximum: 9", "maximum: 9, minimum: 1", "breaking: v1 size: minimum changed from null to 1"},
		{"pattern: x", "pattern: z", `breaking: v1 tags[*]: pattern changed from "x" to "z"`},
		{"fields: true", "fields: false", "breaking: v1 free: its content is no longer kept"},
	} {
		served := parseCRD(t, strings.Replace(widget, row.old, row.replacement, 1))
		var changes []string
		for _, change := range Compare(parseCRD(t, widget), served) {
			changes = append(changes, change.String())
		}
		got := strings.Join(changes, "; ")
		if got != row.want {
			t.Errorf("%s to %s: got %q, want %q", row.old, row.replacement, got, row.want)
		}
	}
}
