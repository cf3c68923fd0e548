package engine_test

import (
	"strings"
	"testing"

	"k8s.io/client-go/tools/events"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

func TestInstallationIsReadAtStart(t *testing.T) {
	const spec = "spec: {version: 3.4.0, customresourcedefinitions: {owned: [{kind: DataScienceCluster}]}}"
	cluster := enginetest.New(t,
		enginetest.Object(api.ClusterServiceVersion, api.ODH.OperatorNamespace, "another", "spec: {version: 9.9.9}"),
		enginetest.Object(api.ClusterServiceVersion, api.ODH.OperatorNamespace, "odh", spec),
		enginetest.Object(api.Namespace, "", "custom", "metadata: {labels: {opendatahub.io/application-namespace: 'true'}}"))
	if got := cluster.Installed.Version.String(); got != "3.4.0" {
		t.Errorf("the version is %s", got)
	}
	if cluster.OutsideCache("opendatahub") {
		t.Error("a namespace is outside the cache with the defect off")
	}
	cluster.TurnOn(defects.NamespaceOutsideCache)
	if cluster.OutsideCache("custom") || !cluster.OutsideCache("opendatahub") {
		t.Error("the labelled namespace should take the place of the usual one")
	}
}

func TestServesNeedsAnEstablishedCRDThatStoredTheVersion(t *testing.T) {
	cases := map[string]bool{
		"{storedVersions: [v1], conditions: [{type: Established, status: 'True'}]}":  true,
		"{storedVersions: [v9], conditions: [{type: Established, status: 'True'}]}":  false,
		"{storedVersions: [v1], conditions: [{type: Established, status: 'False'}]}": false,
		"{storedVersions: [v1]}": false,
	}
	route := openshift.MustAPI("Route")
	for status, want := range cases {
		cluster := enginetest.New(t, enginetest.Object(api.CRD, "", route.CRDName(), "status: "+status))
		got, err := cluster.Serves(t.Context(), route)
		if err != nil || got != want {
			t.Errorf("%s: got %t, %v", status, got, err)
		}
	}
}

func TestClusterDomainPrefersTheAppsDomain(t *testing.T) {
	for spec, want := range map[string]string{"{domain: a, appsDomain: b}": "b", "{domain: a}": "a", "{}": ""} {
		cluster := enginetest.New(t, enginetest.Object(enginetest.Kind("Ingress"), "", "cluster", "spec: "+spec))
		got, err := cluster.ClusterDomain(t.Context())
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", spec, got, err)
		}
	}
}

func TestOperatorVersionMatchesWholeNames(t *testing.T) {
	cluster := enginetest.New(t, enginetest.InstalledOperator("kueue-operator", "v1.2.0"))
	for name, want := range map[string]string{"kueue-operator": "v1.2.0", "kueue": ""} {
		got, err := cluster.OperatorVersion(t.Context(), name)
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWarningsAreCutAtACharacter(t *testing.T) {
	recorder := events.NewFakeRecorder(1)
	env := &engine.Env{Events: recorder}
	env.Warn(enginetest.DSCI(), "Why", strings.Repeat("€", 400))
	got := strings.TrimPrefix(<-recorder.Events, "Warning Why ")
	if got != strings.Repeat("€", 341) {
		t.Errorf("the note is %q", got)
	}
}
