package target

import (
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
)

func TestEveryRoleIsGranted(t *testing.T) {
	in := Installation{Name: "op", Namespace: "ns", RBAC: []*unstructured.Unstructured{
		api.Object(api.Kind(rbacAPI, "Role"), "", "local"),
		api.Object(api.Kind(rbacAPI, "ClusterRole"), "", "wide"),
	}}
	var got []string
	for _, obj := range in.Objects("172.30.0.100", nil) {
		got = append(got, obj.GetKind()+" "+obj.GetNamespace()+"/"+obj.GetName())
	}
	want := []string{
		"Namespace /ns", "ServiceAccount ns/op", "Service ns/op",
		"Role ns/local", "RoleBinding ns/op:local", "ClusterRole /wide", "ClusterRoleBinding /op:wide",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestConversionGoesToTheProgramAndKeepsItsPath(t *testing.T) {
	in := Installation{Name: "op", Converts: []string{"named"}}
	for _, name := range []string{"plain", "named", "declared"} {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		crd.Name = name
		in.CRDs = append(in.CRDs, crd)
	}
	in.CRDs[2].Spec.Conversion = Installation{Name: "elsewhere"}.conversion("/own", nil)

	served := in.ServedCRDs(nil)
	if served[0].Spec.Conversion != nil {
		t.Error("a CRD without conversion got a webhook")
	}
	for i, path := range map[int]string{1: "/convert", 2: "/own"} {
		service := served[i].Spec.Conversion.Webhook.ClientConfig.Service
		if service.Name != "op" || *service.Path != path {
			t.Errorf("%s goes to %s%s", served[i].Name, service.Name, *service.Path)
		}
	}
}
