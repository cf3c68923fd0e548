package platform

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
	gatewayName        = "data-science-gateway"
	gatewayConfigReady = "GatewayConfigReady"
)

var gatewayKind = openshift.MustAPI("Gateway").GVK()

// gatewayController creates the GatewayConfig's Gateway, and reports its domain and readiness.
func gatewayController() *engine.Controller {
	return &engine.Controller{
		Kind:       api.GatewayConfig,
		Dependents: []string{gatewayConfigReady},
		Owns:       []schema.GroupVersionKind{gatewayKind},
		Run:        reconcileGateway,
	}
}

func reconcileGateway(ctx context.Context, p *engine.Pass) error {
	host, err := gatewayHost(ctx, p)
	if err != nil {
		return err
	}
	gateway := engine.Object(gatewayKind, engine.IngressNamespace, gatewayName, engine.Fields{"spec": engine.Fields{
		"gatewayClassName": gatewayName + "-class",
		"listeners":        []engine.Fields{{"name": "https", "protocol": "HTTPS", "port": 443, "hostname": host}},
	}})
	if err := p.Apply(ctx, gateway); err != nil {
		return err
	}
	if p.Release.Has("gateway-domain") {
		p.Status["domain"] = host
	}
	live, err := engine.Find(ctx, p.Cache, gatewayKind, engine.IngressNamespace, gatewayName)
	switch {
	case live == nil:
		p.SetFalse(gatewayConfigReady, "NotReady", "Gateway resource not found")
	case !engine.HasTrueCondition(live, "Accepted"):
		p.SetFalse(gatewayConfigReady, "NotReady", "Gateway is not ready")
	default:
		p.Set(common.Condition{Type: gatewayConfigReady, Status: metav1.ConditionTrue, Reason: "Ready", Message: "Gateway is ready"})
	}
	return err
}

func gatewayHost(ctx context.Context, p *engine.Pass) (string, error) {
	usual := gatewayName
	if p.Release.Has("gateway-domain") {
		usual = "rh-ai"
	}
	subdomain := cmp.Or(api.Text(p.Object, "spec", "subdomain"), usual)
	domain := api.Text(p.Object, "spec", "domain")
	if domain != "" {
		return subdomain + "." + domain, nil
	}
	domain, err := p.ClusterDomain(ctx)
	if err != nil {
		return "", fmt.Errorf("failed to resolve domain: %w", err)
	}
	return subdomain + "." + domain, nil
}
