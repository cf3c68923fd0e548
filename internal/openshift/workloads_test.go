package openshift

import (
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/release"
)

func TestEveryReleaseBuildsItsWorkloadSchemas(t *testing.T) {
	for _, r := range release.All() {
		for _, workload := range api.Workloads {
			crd := MustAPI(workload.Kind.Kind).CRDIn(r)
			if crd == nil {
				continue
			}
			for _, version := range crd.Spec.Versions {
				kind := workload.Kind.GroupKind().WithVersion(version.Name)
				_, err := workloadVersion{release: r.Name, kind: kind}.closedSchema()
				if err != nil {
					t.Error(err)
				}
			}
		}
	}
}

func TestTheLLMInferenceServiceFollowsTheRelease(t *testing.T) {
	cases := []struct {
		release, stored, field string
		known                  bool
	}{
		{"3.3", "v1alpha1", "model.criticality", true},
		{"3.3", "v1alpha1", "labels", false},
		{"3.3", "v1alpha1", "template.hostnameOverride", false},
		{"3.4", "v1alpha2", "model.criticality", false},
		{"3.4", "v1alpha2", "template.hostnameOverride", true},
		{"3.4", "v1alpha2", "tracing", false},
		{"3.5", "v1alpha2", "tracing", true},
	}
	for _, test := range cases {
		r, err := release.Named(test.release)
		if err != nil {
			t.Fatal(err)
		}
		stored := EnforcedCRD(MustAPI("LLMInferenceService").CRDIn(r)).Spec.Versions[0]
		field, known := stored.Schema.OpenAPIV3Schema.Properties["spec"]
		for name := range strings.SplitSeq(test.field, ".") {
			field, known = field.Properties[name]
		}
		if stored.Name != test.stored || !stored.Storage || known != test.known {
			t.Errorf("%+v: %s is stored, and known is %t", test, stored.Name, known)
		}
	}
}
