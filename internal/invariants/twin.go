package invariants

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/mutation"
	"github.com/odhsim/odhsim/internal/schemas"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// TwinSuffix ends the group of a twin.
const TwinSuffix = ".twin.odhsim.test"

// Twin returns a CRD with the same schemas in another group, where no webhook or controller touches its objects.
func Twin(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	twin := &apiextensionsv1.CustomResourceDefinition{Spec: *crd.Spec.DeepCopy()}
	twin.SetGroupVersionKind(api.CRD)
	twin.Spec.Group = strings.TrimSuffix(crd.Spec.Group, TwinSuffix) + TwinSuffix
	twin.Name = twin.Spec.Names.Plural + "." + twin.Spec.Group
	twin.Spec.Conversion = nil
	twin.Spec.Names.ShortNames = nil
	twin.Spec.Names.Categories = nil
	return twin
}

// InstallTwins serves the twins of CRDs, for as long as the cluster runs.
func InstallTwins(
	ctx context.Context, cluster *simulated.Cluster, crds ...*apiextensionsv1.CustomResourceDefinition,
) ([]*schemas.Kind, error) {
	var twins []*apiextensionsv1.CustomResourceDefinition
	var kinds []*schemas.Kind
	for _, crd := range crds {
		kind, err := schemas.New(Twin(crd))
		if err != nil {
			return nil, fmt.Errorf("compiling the schemas of %s: %w", crd.Name, err)
		}
		twins = append(twins, kind.CRD)
		kinds = append(kinds, kind)
	}
	return kinds, install.CRDsAtOnce(ctx, cluster.Client, cluster.Config, twins...)
}

// tiersAgree is meant for a twin, and for writes that each give a whole body through one version.
func tiersAgree(ctx context.Context, t *trial, sequence mutation.Sequence) error {
	var old fields
	_, err := t.sendAll(ctx, sequence, dryRun, func(write mutation.Write, response testbed.Response) error {
		body := write.Body
		if write.Status {
			body = schemas.Set(old, []string{"status"}, body["status"])
		}
		verdict := t.kind.Version(write.Version).Admit(ctx, body, old, write.Status)
		var inProcess, fromServer []string
		for _, problem := range verdict.Errors {
			inProcess = append(inProcess, problem.Field+": "+problem.ErrorBody())
		}
		for _, cause := range causesOf(response.Err) {
			fromServer = append(fromServer, cause.Field+": "+cause.Message)
		}
		t.noteVerdict()
		// The server refuses unknown fields before it validates anything.
		sameCauses := len(verdict.Unknown) > 0 || sameInAnyOrder(inProcess, fromServer)
		if verdict.Accepted() != (response.Err == nil) || !sameCauses {
			t.noteViolation("verdict", "", "in process: %v, unknown %v; the server: %v", inProcess, verdict.Unknown, response.Err)
		} else if response.Err == nil {
			old = verdict.Object
		}
		return nil
	})
	return err
}

func sameInAnyOrder(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
