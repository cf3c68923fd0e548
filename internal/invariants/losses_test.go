package invariants

import (
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/crdcheck"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/schemas"
)

func publishedVersions(t *testing.T) map[string]*schemas.Version {
	crds, err := crdcheck.Published(release.Baseline(), api.ODH)
	if err != nil {
		t.Fatal(err)
	}
	versions := map[string]*schemas.Version{}
	for _, crd := range crds {
		kind, err := schemas.New(crd)
		if err != nil {
			t.Fatal(err)
		}
		for _, version := range kind.Versions {
			versions[version.GVK.Kind+"/"+version.GVK.Version] = version
		}
	}
	return versions
}

func TestNoDeclaredLossCoversAWholeSpecOrStatus(t *testing.T) {
	versions := publishedVersions(t)
	for name, losses := range release.Baseline().Conversion.Losses {
		for _, l := range losses {
			node := versions[name].Root.At(strings.Split(l.Path, "."))
			if node == nil {
				t.Fatalf("%s has no %s", name, l.Path)
			}
			// A field that is all that its parent holds stands for the parent.
			for len(node.Path) > 1 && len(node.Parent.Children) == 1 {
				node = node.Parent
			}
			if len(node.Path) == 1 && l.Keys == nil {
				t.Errorf("%s: %s is the whole %s", name, l.Path, node.Path)
			}
		}
	}
}

func TestOnlyAnEntryWithNoNamespaceMayBeLost(t *testing.T) {
	v1beta1 := publishedVersions(t)["PreflightValidation/v1beta1"]
	for key, declared := range map[string]bool{"bare": true, "namespace/name": false} {
		if isDeclaredLoss(release.Baseline(), v1beta1, fieldpath.Path{"status", "crStatuses", key, "statusReason"}) != declared {
			t.Errorf("the loss of %s: declared is not %v", key, declared)
		}
	}
}
