package steps

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/schemas"
)

func TestTheSpecIsChangedWhereThatDoesLeastAndCanBeUndone(t *testing.T) {
	const (
		crdWith = `spec: {group: a.test, scope: Cluster, names: {kind: A}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}]}`
		state     = "managementState: {type: string, enum: [Managed, Removed]}"
		immutable = "home: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}"
		rising    = "size: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}"
	)
	for _, row := range []struct {
		properties  string
		spec        fields
		forth, back string
	}{
		{state + ", verbose: {type: boolean}", fields{}, `{"verbose":true}`, `{"verbose":null}`},
		{"a: {type: object, properties: {b: {type: string}}}", fields{}, `{"a":{"b":"a"}}`, `{"a":null}`},
		{
			state + ", " + immutable + ", " + rising, fields{"managementState": "Managed", "home": "x", "size": int64(1)},
			`{"managementState":"Removed"}`, `{"managementState":"Managed"}`,
		},
		{"", fields{}, "null", "{}"},
	} {
		g := NewWithT(t)
		crd := &apiextensionsv1.CustomResourceDefinition{}
		g.Expect(yaml.Unmarshal(fmt.Appendf(nil, crdWith, row.properties), crd)).To(Succeed())
		kind, err := schemas.New(crd)
		g.Expect(err).NotTo(HaveOccurred())
		changes := reversibleChanges(t.Context(), kind.Stored, fields{"spec": row.spec})
		g.Expect(changes).NotTo(BeEmpty(), row.properties)
		g.Expect(api.JSON(changes[0].forth["spec"])).To(Equal(row.forth))
		g.Expect(api.JSON(changes[0].back["spec"])).To(Equal(row.back))
	}
}
