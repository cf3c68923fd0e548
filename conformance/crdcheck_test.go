package conformance_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/crdcheck"
)

const widget = `
spec:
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
`

func parseCRD(text string) *apiextensionsv1.CustomResourceDefinition {
	GinkgoHelper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	Expect(yaml.UnmarshalStrict([]byte(text), crd)).To(Succeed())
	return crd
}

var _ = DescribeTable("Comparing CRDs",
	func(old, replacement string, want ...string) {
		var got []string
		for _, change := range crdcheck.Compare(parseCRD(widget), parseCRD(strings.Replace(widget, old, replacement, 1))) {
			got = append(got, change.String())
		}
		Expect(got).To(Equal(want))
	},
	Entry(nil, "served: true", "served: false", "breaking: v1: version removed"),
	Entry(nil, "mode: {", "style: {", "breaking: v1 mode: field removed", "compatible: v1 style: field added"),
	Entry(nil, "type: integer", "type: string", "breaking: v1 size: type changed from integer to string"),
	Entry(nil, "[a, b]", "[a, c]", `breaking: v1 mode: enum value removed: "b"`, `compatible: v1 mode: enum value added: "c"`),
	Entry(nil, "default: a", "default: b", `breaking: v1 mode: default changed from "a" to "b"`),
	Entry(nil, "[size]", "[mode]", "compatible: v1: required field removed: size", "breaking: v1: required field added: mode"),
	Entry(nil, "> 0", "> 1", "compatible: v1: rule removed: self.size > 0", "breaking: v1: rule added: self.size > 1"),
	Entry(nil, "maximum: 9", "maximum: 8", "breaking: v1 size: maximum changed from 9 to 8"),
	Entry(nil, "maximum: 9", "maximum: 10", "compatible: v1 size: maximum changed from 9 to 10"),
)
