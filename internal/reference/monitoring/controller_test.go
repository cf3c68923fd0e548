package monitoring

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

// reconciled returns a cluster after one pass. A failure of the pass shows in the Monitoring's status.
func reconciled(t *testing.T, spec string, others ...client.Object) enginetest.Cluster {
	t.Helper()
	monitoring := enginetest.Singleton(api.Monitoring, "spec: {namespace: opendatahub, "+spec+"}")
	cluster := enginetest.New(t, append(others, monitoring)...)
	if err := newController().Reconcile(t.Context(), cluster.Env); err != nil {
		t.Log(err)
	}
	return cluster
}

func operatorsAndCRDs(kinds ...string) []client.Object {
	var objects []client.Object
	for _, name := range []string{"opentelemetry-operator", "cluster-observability-operator", "tempo-operator"} {
		objects = append(objects, enginetest.InstalledOperator(name, "v1.0.0"))
	}
	for _, kind := range kinds {
		objects = append(objects, enginetest.EstablishedCRD(kind))
	}
	return objects
}

func TestMissingOperatorsAreListed(t *testing.T) {
	cluster := reconciled(t, "metrics: {replicas: 1}")
	cluster.ExpectCondition(api.Monitoring, "Ready", "False", "2 errors occurred:\n"+
		"\t* OpenTelemetryCollector operator must be installed for OpenTelemetry configuration\n"+
		"\t* ClusterObservability operator must be installed for metrics configuration\n\n")
}

func TestAFeatureNeedsAllItsCRDs(t *testing.T) {
	const metrics = "metrics: {storage: {size: 1Gi, retention: 7d}}"
	cluster := reconciled(t, metrics, operatorsAndCRDs("MonitoringStack")...)
	cluster.ExpectCondition(api.Monitoring, "ThanosQuerierAvailable", "False",
		"ThanosQuerier CRD Not Found (atomic deployment requires all CRDs)")
	cluster.ExpectAbsent(enginetest.Kind("MonitoringStack"), "opendatahub", "data-science-monitoringstack")

	cluster = reconciled(t, metrics, operatorsAndCRDs("MonitoringStack", "ThanosQuerier", "OpenTelemetryCollector")...)
	cluster.ExpectCondition(api.Monitoring, "ThanosQuerierAvailable", "True", "")
	cluster.ExpectCondition(api.Monitoring, "TempoAvailable", "False", noTracesText)
	cluster.Expect(enginetest.Kind("MonitoringStack"), "opendatahub", "data-science-monitoringstack",
		"spec: {retention: 7d, prometheusConfig: {replicas: 2, persistentVolumeClaim: {resources: {requests: {storage: 1Gi}}}}}")
}

func TestTheBackendChoosesTempo(t *testing.T) {
	for backend, kind := range map[string]string{"pv": "TempoMonolithic", "s3": "TempoStack"} {
		served := operatorsAndCRDs("TempoMonolithic", "TempoStack", "Instrumentation")
		cluster := reconciled(t, "traces: {storage: {backend: "+backend+"}}", served...)
		cluster.Expect(enginetest.Kind(kind), "opendatahub", "data-science-"+strings.ToLower(kind), "{}")
	}
}

func TestOnlyReadyComponentsGetAlertRules(t *testing.T) {
	const rules = "PrometheusRule.monitoring.rhobs"
	cluster := reconciled(t, "alerting: {}", enginetest.EstablishedCRD(rules),
		enginetest.Singleton(api.ComponentGroup.WithKind("Ray"), "status: {conditions: [{type: Ready, status: 'True'}]}"),
		enginetest.Singleton(api.ComponentGroup.WithKind("Kserve"), "{}"))
	cluster.Expect(enginetest.Kind(rules), "opendatahub", "ray-prometheusrules", "{}")
	cluster.ExpectAbsent(enginetest.Kind(rules), "opendatahub", "kserve-prometheusrules")
}
