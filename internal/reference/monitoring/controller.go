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
	return env.Add(&engine.Controller{
		Kind: api.Monitoring, Owns: []schema.GroupVersionKind{api.Deployment}, Run: run,
		Watches: []engine.Watch{{Kind: api.OperatorCondition}, {Kind: api.CRD}, {Kind: api.DataScienceCluster}},
	})
}

func run(ctx context.Context, common *engine.Pass) error {
	var monitoring services.Monitoring
	if err := api.Reshape(common.Object, &monitoring); err != nil {
		return engine.Unmet(err.Error())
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
			return engine.Unmetf("unable to compute template data: %v", err)
		}
	}
	if err := p.Apply(ctx, p.wanted...); err != nil {
		return err
	}
	return p.Collect(ctx, p.served...)
}

func (p *pass) requireOperators(ctx context.Context) error {
	var missing []string
	for _, need := range []struct {
		needed                     bool
		operator, product, purpose string
	}{
		{p.Metrics != nil || p.Traces != nil, "opentelemetry-operator", "OpenTelemetryCollector", "OpenTelemetry"},
		{p.Metrics != nil, "cluster-observability-operator", "ClusterObservability", "metrics"},
		{p.Traces != nil, "tempo-operator", "Tempo", "traces"},
	} {
		version, err := p.OperatorVersion(ctx, need.operator)
		if err != nil {
			return err
		}
		if need.needed && version == "" {
			missing = append(missing, fmt.Sprintf("%s operator must be installed for %s configuration", need.product, need.purpose))
		}
	}
	if len(missing) > 0 {
		failure := engine.UnmetList(missing)
		p.False("MonitoringAvailable", "MissingOperator", "Monitoring preconditions failed: "+string(failure))
		return failure
	}
	p.True("MonitoringAvailable")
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
		if complete = complete && served; served && !slices.Contains(p.served, part.kind.GVK()) {
			p.served = append(p.served, part.kind.GVK())
		}
	}
	for _, part := range f.parts {
		switch {
		case !f.configured:
			p.False(part.condition, f.reason, f.message)
		case !complete && f.atomic:
			p.False(part.condition, part.kind.Kind+"CRDNotFoundReason", part.kind.Kind+" CRD Not Found (atomic deployment requires all CRDs)")
		case !complete:
			p.False(part.condition, part.kind.Kind+"CRDNotFoundReason", part.kind.Kind+" CRD Not Found")
		default:
			p.True(part.condition)
			if err := part.add(ctx, part.kind.GVK()); err != nil {
				return err
			}
		}
	}
	return nil
}
