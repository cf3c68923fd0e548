package catalog

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
)

func widgetCRD(t *testing.T, version, size string) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err := yaml.Unmarshal([]byte(`{metadata: {name: widgets.example.test}, status: {storedVersions: [`+version+`]},
spec: {group: example.test, names: {kind: Widget}, versions: [{name: `+version+`, served: true,
schema: {openAPIV3Schema: {type: object, properties: {size: `+size+`}}}}]}}`), crd)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return crd
}

func TestACRDIsReplacedOnlyIfWhatIsStoredFitsIt(t *testing.T) {
	widget := api.Object(api.Kind("example.test/v1", "Widget"), "team-a", "big")
	widget.Object["size"] = int64(9)
	cluster := fake.NewClientBuilder().WithScheme(api.Scheme).WithObjects(widgetCRD(t, "v1", "{type: integer}"), widget).Build()
	cases := []struct{ version, size, refusal, field string }{
		{version: "v1", size: "{type: integer, maximum: 9}"},
		{version: "v1", size: "{type: integer, x-kubernetes-validations: [{rule: 'self < 5'}]}"},
		{version: "v1", size: "{type: integer, maximum: 8}", refusal: `"team-a/big": updated validation is too restrictive`, field: "size"},
		{version: "v2", size: "{type: integer}", refusal: "new CRD removes version v1"},
	}
	for _, test := range cases {
		g := NewWithT(t)
		err := CheckReplacement(t.Context(), cluster, widgetCRD(t, test.version, test.size))
		if test.refusal == "" {
			g.Expect(err).NotTo(HaveOccurred())
			continue
		}
		var refusal *Refusal
		g.Expect(errors.As(err, &refusal)).To(BeTrue(), "%+v gave %v", test, err)
		g.Expect(refusal.Message).To(ContainSubstring(test.refusal))
		g.Expect(refusal.Field).To(Equal(test.field))
	}
}
