// Package monitoring reconciles the Monitoring service.
package monitoring

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	services "github.com/odhsim/odhsim/internal/api/services/v1alpha1"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

type pass struct {
	*engine.Pass
	services.MonitoringSpec
	// wanted is applied only once every check has passed.
	wanted []*unstructured.Unstructured
	// served lists the optional kinds that may hold objects of an earlier pass.
	served []schema.GroupVersionKind
}

// Add adds the controller.
func Add(env *engine.Env) error {
	controller := newController()
	if env.Release.Has("monitoring-readiness") {
		controller.Dependents = deciding
	}
	return env.Add(controller)
}

// deciding are the conditions that have a say in Ready, in a release where any has.
var deciding = []string{
	"MonitoringAvailable", "MonitoringStackAvailable", "TempoAvailable", "OpenTelemetryCollectorAvailable", "InstrumentationAvailable",
	"AlertingAvailable", "ThanosQuerierAvailable", "PersesAvailable", "PersesTempoDataSourceAvailable",
	"PersesPrometheusDataSourceAvailable", "NodeMetricsEndpointAvailable",
}

func newController() *engine.Controller {
	return &engine.Controller{
		Kind:    api.Monitoring,
		Owns:    []schema.GroupVersionKind{api.Deployment},
		Watches: []engine.Watch{{Kind: api.OperatorCondition}, {Kind: api.CRD}, {Kind: api.DataScienceCluster}},
		Run:     run,
	}
}

func run(ctx context.Context, common *engine.Pass) error {
	var monitoring services.Monitoring
	if err := api.Reshape(common.Object, &monitoring); err != nil {
		return engine.TerminalError(err.Error())
	}
	p := &pass{Pass: common, MonitoringSpec: monitoring.Spec}
	if err := p.CountDeployments(ctx, string(p.Namespace)); err != nil {
		return err
	}
	if err := p.requireOperators(ctx); err != nil {
		return err
	}
	for _, f := range p.features() {
		if err := p.plan(ctx, f); err != nil {
			return err
		}
	}
	if len(p.wanted) > 0 {
		if err := p.checkExporters(); err != nil {
			return engine.TerminalErrorf("unable to compute template data: %v", err)
		}
	}
	if err := p.Apply(ctx, p.wanted...); err != nil {
		return err
	}
	return p.DeleteUnapplied(ctx, p.served...)
}

func (p *pass) requireOperators(ctx context.Context) error {
	var missing []string
	needs := []struct {
		needed                     bool
		operator, product, purpose string
	}{
		{p.Metrics != nil || p.Traces != nil, "opentelemetry-operator", "OpenTelemetryCollector", "OpenTelemetry"},
		{p.Metrics != nil, "cluster-observability-operator", "ClusterObservability", "metrics"},
		{p.Traces != nil, "tempo-operator", "Tempo", "traces"},
	}
	for _, need := range needs {
		version, err := p.OperatorVersion(ctx, need.operator)
		if err != nil {
			return err
		}
		if need.needed && version == "" {
			missing = append(missing, fmt.Sprintf("%s operator must be installed for %s configuration", need.product, need.purpose))
		}
	}
	if len(missing) > 0 {
		failure := engine.JoinFailures(missing)
		p.SetFalse("MonitoringAvailable", "MissingOperator", "Monitoring preconditions failed: "+string(failure))
		return failure
	}
	p.SetTrue("MonitoringAvailable")
	return nil
}

// plan sets a feature's conditions, and adds its objects to those wanted if it is configured and all its kinds are served.
func (p *pass) plan(ctx context.Context, f feature) error {
	complete := true
	for _, part := range f.parts {
		if part.kind.Kind == "" {
			continue
		}
		served, err := p.Serves(ctx, part.kind)
		if err != nil {
			return err
		}
		if !served {
			complete = false
			continue
		}
		if !slices.Contains(p.served, part.kind.GVK()) {
			p.served = append(p.served, part.kind.GVK())
		}
	}
	for _, part := range f.parts {
		switch {
		case !f.configured && p.Release.Has("monitoring-readiness"):
			p.SetFalseAsInfo(part.condition, f.reason, f.message)
		case !f.configured:
			p.SetFalse(part.condition, f.reason, f.message)
		case !complete && f.atomic:
			message := part.kind.Kind + " CRD Not Found (atomic deployment requires all CRDs)"
			p.SetFalse(part.condition, part.kind.Kind+"CRDNotFoundReason", message)
		case !complete:
			p.SetFalse(part.condition, part.kind.Kind+"CRDNotFoundReason", part.kind.Kind+" CRD Not Found")
		default:
			p.SetTrue(part.condition)
			if err := part.add(ctx, part.kind.GVK()); err != nil {
				return err
			}
		}
	}
	return nil
}
