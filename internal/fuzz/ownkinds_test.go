package fuzz

import (
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
)

func ownKind(g *WithT, properties string) *schemas.Kind {
	text := "spec: {group: a.test, scope: Cluster, names: {kind: A}, versions: [{name: v1, served: true, storage: true, " +
		"schema: {openAPIV3Schema: {type: object, properties: {" + properties + "}}}}]}"
	crd := &apiextensionsv1.CustomResourceDefinition{}
	g.Expect(yaml.Unmarshal([]byte(text), crd)).To(Succeed())
	kind, err := schemas.New(crd)
	g.Expect(err).NotTo(HaveOccurred())
	return kind
}

func TestAnOwnKindIsReconciledIfItHasConditions(t *testing.T) {
	g := NewWithT(t)
	for properties, want := range map[string]bool{
		"spec: {type: object}":   false,
		"status: {type: object}": false,
		"status: {type: object, x-kubernetes-preserve-unknown-fields: true}":                     true,
		"status: {type: object, properties: {conditions: {type: array, items: {type: object}}}}": true,
	} {
		g.Expect(subject{kind: ownKind(g, properties), own: true}.isReconciled()).To(Equal(want), properties)
	}
}

func TestNoOperatorIsAskedForManyPods(t *testing.T) {
	g := NewWithT(t)
	kind := ownKind(g, "minReplicas: {type: integer}, port: {type: integer}")
	g.Expect(asksForManyPods(kind, mutation.Creation(kind.Stored, schemas.Fields{"minReplicas": int64(1000)}))).To(BeTrue())
	few := schemas.Fields{"minReplicas": int64(2), "port": int64(80)}
	g.Expect(asksForManyPods(kind, mutation.Creation(kind.Stored, few))).To(BeFalse())
}
