// Package gateway reconciles the GatewayConfig: it creates the Gateway, and reports its domain and readiness.
package gateway

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	name           = "data-science-gateway"
	readyCondition = "GatewayConfigReady"
)

var gateway = openshift.MustAPI("Gateway").GVK()

// Add adds the controller.
func Add(env *engine.Env) error {
	return env.Add(&engine.Controller{Kind: api.GatewayConfig, Dependents: []string{readyCondition}, Owns: []schema.GroupVersionKind{gateway}, Run: run})
}

func run(ctx context.Context, p *engine.Pass) (err error) {
	domain := api.Text(p.Object, "spec", "domain")
	if domain == "" {
		if domain, err = p.ClusterDomain(ctx); err != nil {
			return fmt.Errorf("failed to resolve domain: %w", err)
		}
	}
	host := cmp.Or(api.Text(p.Object, "spec", "subdomain"), "rh-ai") + "." + domain
	err = p.Apply(ctx, engine.Object(gateway, engine.IngressNamespace, name, engine.Fields{"spec": engine.Fields{
		"gatewayClassName": name + "-class",
		"listeners":        []engine.Fields{{"name": "https", "protocol": "HTTPS", "port": 443, "hostname": host}},
	}}))
	if err != nil {
		return err
	}
	p.Status["domain"] = host
	live, err := engine.Find(ctx, p.Cache, gateway, engine.IngressNamespace, name)
	if live == nil {
		p.False(readyCondition, "NotReady", "Gateway resource not found")
		return err
	}
	if accepted := api.StatusOf(live).Condition("Accepted"); accepted == nil || accepted.Status != metav1.ConditionTrue {
		p.False(readyCondition, "NotReady", "Gateway is not ready")
		return nil
	}
	p.Set(common.Condition{Type: readyCondition, Status: metav1.ConditionTrue, Reason: "Ready", Message: "Gateway is ready"})
	return nil
}
