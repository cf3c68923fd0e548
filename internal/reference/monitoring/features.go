package monitoring

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A feature is a group of conditions that stand or fall together.
type feature struct {
	configured bool
	// reason and message are for when it is not configured.
	reason, message string
	atomic          bool
	parts           []part
}

type part struct {
	condition string
	kind      openshift.API
	add       adder
}

// An adder adds objects of a kind to those that the pass wants.
type adder func(context.Context, schema.GroupVersionKind) error

const (
	noMetrics, noMetricsText = "MetricsNotConfigured", "Metrics not configured in DSCI CR"
	noTraces, noTracesText   = "TracesNotConfigured", "Traces not configured in DSCI CR"
	neither                  = noMetrics + "And" + noTraces
)

// withoutRules are the components whose alert rules the real operator lacks.
var withoutRules = []string{"MLflowOperator", "SparkOperator", "ModelsAsService"}

func (p *pass) features() []feature {
	metrics, traces, kind := p.Metrics != nil, p.Traces != nil, openshift.MustAPI
	tempo := part{"TempoAvailable", kind("TempoMonolithic"), p.named("data-science-tempomonolithic")}
	if traces && p.Traces.Storage.Backend != "pv" {
		tempo = part{"TempoAvailable", kind("TempoStack"), p.named("data-science-tempostack")}
	}
	return []feature{
		{metrics, noMetrics, noMetricsText, true, []part{
			{"MonitoringStackAvailable", kind("MonitoringStack"), p.addStack},
			{"ThanosQuerierAvailable", kind("ThanosQuerier"), p.named("data-science-thanos-querier")},
		}},
		{traces, noTraces, noTracesText, true, []part{
			tempo, {"InstrumentationAvailable", kind("Instrumentation"), p.named("data-science-instrumentation")},
		}},
		{p.Alerting != nil, "AlertingNotConfigured", "Alerting not configured in DSCI CR", false, []part{
			{"AlertingAvailable", kind("PrometheusRule.monitoring.rhobs"), p.addRules},
		}},
		{metrics || traces, neither, noMetricsText + "\n" + noTracesText, false, []part{
			{"OpenTelemetryCollectorAvailable", kind("OpenTelemetryCollector"), p.addCollector},
		}},
		{metrics || traces, neither, "Perses requires at least Metrics or Traces to be configured", true, []part{
			{"PersesAvailable", kind("Perses"), p.named("data-science-perses")},
		}},
		{traces, noTraces, noTracesText, false, []part{
			{"PersesTempoDataSourceAvailable", kind("PersesDatasource"), p.named("tempo-datasource")},
		}},
		{metrics, noMetrics, "Prometheus datasource requires metrics configuration", false, []part{
			{"PersesPrometheusDataSourceAvailable", kind("PersesDatasource"), p.named("data-science-prometheus-datasource", "cluster-prometheus-datasource")},
		}},
		{metrics, noMetrics, noMetricsText, false, []part{{condition: "NodeMetricsEndpointAvailable", add: p.addProxy("cluster")}}},
	}
}

func (p *pass) want(kind schema.GroupVersionKind, name string, spec engine.Fields) {
	p.wanted = append(p.wanted, engine.Object(kind, string(p.Namespace), name, engine.Fields{"spec": spec}))
}

func (p *pass) named(names ...string) adder {
	return func(_ context.Context, kind schema.GroupVersionKind) error {
		for _, name := range names {
			p.want(kind, name, engine.Fields{})
		}
		return nil
	}
}

func (p *pass) addProxy(scope string) adder {
	return func(context.Context, schema.GroupVersionKind) error {
		p.wanted = append(p.wanted, engine.StandIn(string(p.Namespace), "data-science-prometheus-"+scope+"-proxy", nil, nil))
		return nil
	}
}

func (p *pass) addStack(ctx context.Context, kind schema.GroupVersionKind) error {
	size, retention := "5Gi", "90d"
	if storage := p.Metrics.Storage; storage != nil {
		if retention = cmp.Or(storage.Retention, retention); !storage.Size.IsZero() {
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
	for _, component := range api.Components {
		obj, err := p.Only(ctx, component.GVK())
		if err != nil {
			return err
		}
		if obj == nil {
			continue
		}
		if ready := api.StatusOf(obj).Condition(engine.Ready); ready == nil || ready.Status != metav1.ConditionTrue {
			continue
		}
		if slices.Contains(withoutRules, component.Kind) && p.Defects.Hit(defects.AlertRulesMissing, "%s has no rules", component.Kind) {
			return engine.Unmet("errors occurred while adding or cleaning up prometheus rules for components")
		}
		p.want(kind, component.Name()+"-prometheusrules", engine.Fields{})
	}
	return nil
}
