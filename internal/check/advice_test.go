package check

import (
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/schemas"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAdviceNamesTheRightField(t *testing.T) {
	platform := must(schemas.New(must(release.Baseline().CRDs(api.ProjectODH, api.ODH))[0]))
	model := must(schemas.New(openshift.EnforcedCRD(openshift.MustAPI("InferenceService").CRD())))
	for _, test := range []struct {
		kind                *schemas.Kind
		version, path, want string
	}{
		{platform, "v2", "spec.components.dashbord", "did you mean dashboard?"},
		{platform, "v2", "spec.components.datasciencepipelines", "in v2 it is named aipipelines"},
		{platform, "v1", "spec.components.trainer", "only v2 has it"},
		{platform, "v2", "spec.components.codeflare", "removed in 3.3"},
		{platform, "v1", "spec.components.codeflare.managementState", "removed in 3.3"},
		{platform, "v1", "spec.components.ray.devFlags", "removed in 3.3"},
		{platform, "v2", "spec.components.ogx", "exists from 3.5"},
		{platform, "v2", "spec.components.kserve.wva", "exists from 3.4"},
		{platform, "v1", "spec.components.aipipelines", "in v1 it is named datasciencepipelines"},
		{platform, "v2", "spec.components.telescope", "release 3.4.0-ea.1 has no such field"},
		{platform, "v2", "spec.components.ray", ""},
		{model, "v1beta1", "spec.predictor.model.imgae", "did you mean image?"},
		{model, "v1beta1", "spec.predicter", "did you mean predictor?"},
		{model, "v1beta1", "spec.predictor.sklearn.storageURI", "did you mean storageUri?"},
		{model, "v1beta1", "spec.transformer.containers[0].resorces", "did you mean resources?"},
		{nil, "v1", "spec.a", ""},
	} {
		written := api.DataScienceCluster.GroupKind().WithVersion(test.version)
		got := advise(test.kind, written, must(fieldpath.Parse(test.path)), release.Baseline())
		if got != test.want {
			t.Errorf("%s: got %q", test.path, got)
		}
	}
}
