package check

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/schemas"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAdviceNamesTheRightField(t *testing.T) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	err := yaml.Unmarshal(must(fixtures.Files.ReadFile("crds/datasciencecluster.opendatahub.io_datascienceclusters.yaml")), crd)
	if err != nil {
		t.Fatal(err)
	}
	platform := must(schemas.New(crd))
	model := must(schemas.New(openshift.EnforcedCRD(openshift.MustAPI("InferenceService").CRD())))
	for _, test := range []struct {
		kind                *schemas.Kind
		version, path, want string
	}{
		{platform, "v2", "spec.components.dashbord", "did you mean dashboard?"},
		{platform, "v2", "spec.components.datasciencepipelines", "in v2 it is named aipipelines"},
		{platform, "v1", "spec.components.trainer", "only v2 has it"},
		{platform, "v2", "spec.components.codeflare", "removed in 3.x"},
		{platform, "v2", "spec.components.telescope", "release 9.9 has no such field"},
		{platform, "v2", "spec.components.ray", ""},
		{model, "v1beta1", "spec.predicter", "did you mean predictor?"},
		{model, "v1beta1", "spec.predictor.sklearn.storageURI", "did you mean storageUri?"},
		{model, "v1beta1", "spec.transformer.containers[0].resorces", "did you mean resources?"},
		{nil, "v1", "spec.a", ""},
	} {
		got := advise(test.kind, test.version, must(fieldpath.Parse(test.path)), "9.9")
		if got != test.want {
			t.Errorf("%s: got %q", test.path, got)
		}
	}
}
