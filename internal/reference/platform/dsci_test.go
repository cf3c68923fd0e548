package platform

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

func withMonitoring(monitoring string) *unstructured.Unstructured {
	return enginetest.Singleton(api.DSCInitialization, "spec: {applicationsNamespace: apps, monitoring: "+monitoring+"}")
}

func TestInitializationCreatesNamespacesAndDefaults(t *testing.T) {
	usersAuth := enginetest.Singleton(api.Auth, "spec: {adminGroups: [mine]}")
	dsci := withMonitoring("{managementState: Managed, namespace: watch, metrics: {storage: {retention: 1d}}}")
	cluster := enginetest.New(t, dsci, usersAuth, enginetest.Object(api.Namespace, "", "apps", "metadata: {labels: {mine: kept}}"))
	enginetest.Must(t, reconcileDSCI(t.Context(), cluster.Env))
	cluster.Expect(api.DSCInitialization, "", "default-dsci", "{metadata: {finalizers: ["+dsciFinalizer+"]}, status: {phase: Ready}}")
	cluster.Expect(api.Namespace, "", "apps", "metadata: {labels: {mine: kept, "+podSecurityLabel+": baseline}}")
	cluster.Expect(api.Namespace, "", "watch", "metadata: {labels: {openshift.io/cluster-monitoring: 'true'}}")
	cluster.Expect(networkPolicy, "apps", "apps", "spec: {policyTypes: [Ingress]}")
	cluster.Expect(api.Monitoring, "", "default-monitoring", "spec: {collectorReplicas: 2}")
	cluster.Expect(api.HardwareProfile, "apps", api.DefaultProfile, "spec: {identifiers: [{defaultCount: 2}, {defaultCount: 4Gi}]}")
	cluster.Expect(api.Auth, "", "auth", "spec: {adminGroups: [mine]}")
}

func TestAnotherLabelledNamespaceIsAnError(t *testing.T) {
	labelled := enginetest.Object(api.Namespace, "", "other", "metadata: {labels: {opendatahub.io/application-namespace: 'true'}}")
	cluster := enginetest.New(t, withMonitoring("{}"), labelled)
	if err := reconcileDSCI(t.Context(), cluster.Env); err == nil {
		t.Error("the pass succeeded")
	}
	cluster.ExpectCondition(api.DSCInitialization, "Available", "False",
		"DSCI must used the same namespace which has opendatahub.io/application-namespace=true label")
	cluster.ExpectAbsent(api.Namespace, "", "apps")
}

func TestExportersWithoutStorageAreDroppedOnlyWithTheDefect(t *testing.T) {
	for _, on := range [][]defects.ID{nil, {defects.ExportersDropped}} {
		cluster := enginetest.New(t,
			withMonitoring("{managementState: Managed, namespace: apps, metrics: {exporters: {debug: {verbosity: basic}}}}"))
		cluster.TurnOn(on...)
		enginetest.Must(t, reconcileDSCI(t.Context(), cluster.Env))
		monitoring := cluster.Find(api.Monitoring, "", "default-monitoring")
		dropped := api.Text(monitoring, "spec", "metrics", "exporters", "debug", "verbosity") == ""
		if dropped != (on != nil) {
			t.Errorf("with defects %v the Monitoring is %s", on, api.JSON(monitoring))
		}
	}
}
