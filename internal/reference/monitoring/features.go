package monitoring

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A feature is a group of conditions that are all true or all false.
type feature struct {
	configured bool
	// reason and message are for when it is not configured.
	reason, message string
	// atomic changes only the wording of the message about a missing CRD.
	atomic bool
	parts  []part
}

type part struct {
	condition string
	kind      openshift.API
	add       adder
}

// An adder adds objects of a kind to those that the pass wants.
type adder func(context.Context, schema.GroupVersionKind) error

const (
	noMetrics     = "MetricsNotConfigured"
	noMetricsText = "Metrics not configured in DSCI CR"
	noTraces      = "TracesNotConfigured"
	noTracesText  = "Traces not configured in DSCI CR"
	neither       = noMetrics + "And" + noTraces
)

func (p *pass) features() []feature {
	metrics := p.Metrics != nil
	traces := p.Traces != nil
	kind := openshift.MustAPI
	tempo := part{"TempoAvailable", kind("TempoMonolithic"), p.addNamed("data-science-tempomonolithic")}
	if traces && p.Traces.Storage.Backend != "pv" {
		tempo = part{"TempoAvailable", kind("TempoStack"), p.addNamed("data-science-tempostack")}
	}
	addDatasources := p.addNamed("data-science-prometheus-datasource", "cluster-prometheus-datasource")
	return []feature{
		{
			configured: metrics, reason: noMetrics, message: noMetricsText, atomic: true,
			parts: []part{
				{"MonitoringStackAvailable", kind("MonitoringStack"), p.addStack},
				{"ThanosQuerierAvailable", kind("ThanosQuerier"), p.addNamed("data-science-thanos-querier")},
			},
		},
		{
			configured: traces, reason: noTraces, message: noTracesText, atomic: true,
			parts: []part{tempo, {"InstrumentationAvailable", kind("Instrumentation"), p.addNamed("data-science-instrumentation")}},
		},
		{
			configured: p.Alerting != nil, reason: "AlertingNotConfigured", message: "Alerting not configured in DSCI CR",
			parts: []part{{"AlertingAvailable", kind("PrometheusRule.monitoring.rhobs"), p.addRules}},
		},
		{
			configured: metrics || traces, reason: neither, message: noMetricsText + "\n" + noTracesText,
			parts: []part{{"OpenTelemetryCollectorAvailable", kind("OpenTelemetryCollector"), p.addCollector}},
		},
		{
			configured: metrics || traces, reason: neither, atomic: true,
			message: "Perses requires at least Metrics or Traces to be configured",
			parts:   []part{{"PersesAvailable", kind("Perses"), p.addNamed("data-science-perses")}},
		},
		{
			configured: traces, reason: noTraces, message: noTracesText,
			parts: []part{{"PersesTempoDataSourceAvailable", kind("PersesDatasource"), p.addNamed("tempo-datasource")}},
		},
		{
			configured: metrics, reason: noMetrics, message: "Prometheus datasource requires metrics configuration",
			parts: []part{{"PersesPrometheusDataSourceAvailable", kind("PersesDatasource"), addDatasources}},
		},
		{
			configured: metrics, reason: noMetrics, message: noMetricsText,
			parts: []part{{condition: "NodeMetricsEndpointAvailable", add: p.addProxy("cluster")}},
		},
	}
}

func (p *pass) want(kind schema.GroupVersionKind, name string, spec engine.Fields) {
	p.wanted = append(p.wanted, engine.Object(kind, string(p.Namespace), name, engine.Fields{"spec": spec}))
}

func (p *pass) addNamed(names ...string) adder {
	return func(_ context.Context, kind schema.GroupVersionKind) error {
		for _, name := range names {
			p.want(kind, name, engine.Fields{})
		}
		return nil
	}
}

func (p *pass) addProxy(scope string) adder {
	return func(context.Context, schema.GroupVersionKind) error {
		p.wanted = append(p.wanted, engine.StandInDeployment(string(p.Namespace), "data-science-prometheus-"+scope+"-proxy", nil, nil))
		return nil
	}
}

func (p *pass) addStack(ctx context.Context, kind schema.GroupVersionKind) error {
	size := "5Gi"
	retention := "90d"
	if storage := p.Metrics.Storage; storage != nil {
		retention = cmp.Or(storage.Retention, retention)
		if !storage.Size.IsZero() {
			size = storage.Size.String()
		}
	}
	p.want(kind, "data-science-monitoringstack", engine.Fields{"retention": retention, "prometheusConfig": engine.Fields{
		"replicas":              cmp.Or(p.Metrics.Replicas, p.DefaultReplicas(ctx)),
		"persistentVolumeClaim": engine.Fields{"resources": engine.Fields{"requests": engine.Fields{"storage": size}}},
	}})
	return p.addProxy("namespace")(ctx, kind)
}

func (p *pass) addCollector(_ context.Context, kind schema.GroupVersionKind) error {
	p.want(kind, "data-science-collector", engine.Fields{"replicas": p.CollectorReplicas})
	return nil
}

func (p *pass) addRules(ctx context.Context, kind schema.GroupVersionKind) error {
	p.want(kind, "operator-prometheusrules", engine.Fields{})
	for _, component := range p.Release.Components {
		obj, err := p.Singleton(ctx, component.GVK())
		if err != nil {
			return err
		}
		if component.Module || obj == nil || !engine.HasTrueCondition(obj, engine.Ready) {
			continue
		}
		if !component.NoAlertRules {
			p.want(kind, component.Name()+"-prometheusrules", engine.Fields{})
		} else if p.Defects.Hit(defects.AlertRulesMissing, "%s has no rules", component.Kind) {
			return engine.TerminalError("errors occurred while adding or cleaning up prometheus rules for components")
		}
	}
	return nil
}
