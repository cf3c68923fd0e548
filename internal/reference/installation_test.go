package reference

import (
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/api"
)

func TestEachProjectInstallsItsOwnKinds(t *testing.T) {
	cases := []struct {
		project         api.Project
		crds, converted int
	}{
		{api.ProjectODH, 6 + len(release.Baseline().Components), 2},
		{api.ProjectKMM, 3, 2},
		{api.ProjectOLM, 1, 0},
	}
	for _, test := range cases {
		got, err := Installation(test.project, release.Baseline(), api.ODH)
		if err != nil {
			t.Fatal(err)
		}
		if len(got.CRDs) != test.crds || len(got.Converts) != test.converted || len(got.RBAC) == 0 {
			t.Errorf("%s has %d CRDs and %d roles, and converts %v", test.project, len(got.CRDs), len(got.RBAC), got.Converts)
		}
	}
}

func TestDefaultsFollowTheFlavour(t *testing.T) {
	crds, err := release.Baseline().CRDs(api.ProjectODH, api.RHOAI)
	if err != nil {
		t.Fatal(err)
	}
	text := api.JSON(crds)
	defaults := map[string]bool{
		"redhat-ods-applications": true,
		"redhat-ods-monitoring":   true,
		"rhods-notebooks":         true,
		"rhoai-model-registries":  true,
		"opendatahub":             false,
		"odh-model-registries":    false,
	}
	for namespace, want := range defaults {
		got := strings.Contains(text, `"default":"`+namespace+`"`)
		if got != want {
			t.Errorf("whether a field defaults to %s is %t", namespace, got)
		}
	}
}
