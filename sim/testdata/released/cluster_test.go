package mine

import (
	"testing"

	"github.com/odhsim/odhsim/sim"
	"github.com/odhsim/odhsim/sim/api"
	"github.com/odhsim/odhsim/sim/await"
	"github.com/odhsim/odhsim/sim/manifest"
)

const platform = `
{apiVersion: dscinitialization.opendatahub.io/v2, kind: DSCInitialization, metadata: {name: default-dsci}, spec: {}}
---
apiVersion: datasciencecluster.opendatahub.io/v2
kind: DataScienceCluster
metadata: {name: default-dsc}
spec: {components: {dashboard: {managementState: Managed}}}
`

func TestDashboard(t *testing.T) {
	cluster, err := sim.Start(t.Context(), sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Stop()

	// cluster.Config is a *rest.Config, and cluster.Client a controller-runtime client.
	objects, _ := manifest.Objects("platform", []byte(platform))
	if err := cluster.Apply(t.Context(), objects); err != nil {
		t.Fatal(err)
	}
	dashboard := await.Query{Kind: api.Deployment, Namespace: "opendatahub", Name: "odh-dashboard"}
	if err := await.Until(t.Context(), cluster.Client, dashboard, await.Exists); err != nil {
		t.Fatal(err)
	}
}
