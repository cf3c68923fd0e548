package platform

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

var networkPolicy = api.Kind("networking.k8s.io/v1", "NetworkPolicy")

// productPorts are those of the applications that the product opens to all.
var productPorts = []int64{8443, 8080, 8081, 5432, 8082, 8099, 8181, 9443}

// applyNetworkPolicies limits who can reach the applications.
func (p dsciPass) applyNetworkPolicies(ctx context.Context, applications string) error {
	if p.Flavour.Name == api.RHOAI.Name && p.Release.Has("product-network-policies") {
		return p.applyProductPolicies(ctx, applications)
	}
	sources := []engine.Fields{
		namespacesWith(api.GeneratedNamespaceLabel, "true"),
		namespacesWith(api.ApplicationNamespaceLabel, "true"),
		namespacesWith("network.openshift.io/policy-group", "ingress"),
		namespaceNamed("openshift-host-network"),
		namespaceNamed("openshift-monitoring"),
	}
	if p.Release.Has("observability-ingress") {
		sources = append(sources, namespaceNamed("openshift-cluster-observability-operator"))
	}
	var rules []engine.Fields
	for _, source := range sources {
		rules = append(rules, engine.Fields{"from": []engine.Fields{source}})
	}
	return p.applyPolicy(ctx, applications, applications, engine.Fields{}, rules...)
}

// applyProductPolicies names each policy after the usual namespace, even if it is in another.
func (p dsciPass) applyProductPolicies(ctx context.Context, applications string) error {
	operator := p.Flavour.OperatorNamespace
	operatorPods := engine.Fields{"matchLabels": engine.Fields{"control-plane": "controller-manager"}}
	sources := []engine.Fields{
		namespaceNamed(p.Flavour.MonitoringNamespace),
		namespaceNamed("openshift-monitoring"),
		namespaceNamed("openshift-user-workload-monitoring"),
		namespaceNamed("openshift-console"),
		namespaceNamed("openshift-operators"),
		namespacesWith(api.GeneratedNamespaceLabel, "true"),
		namespacesWith("policy-group.network.openshift.io/host-network", ""),
	}
	if err := p.applyPolicy(ctx, operator, operator, operatorPods, engine.Fields{"from": sources}); err != nil {
		return err
	}
	// The real operator looks for the policy in its cache first.
	if p.OutsideCache(applications) {
		return fmt.Errorf("unable to get: %s/%s because of unknown namespace for the cache", applications, p.Flavour.ApplicationsNamespace)
	}
	var ports []engine.Fields
	for _, port := range productPorts {
		ports = append(ports, engine.Fields{"protocol": "TCP", "port": port})
	}
	return p.applyPolicy(ctx, applications, p.Flavour.ApplicationsNamespace, engine.Fields{}, engine.Fields{"ports": ports})
}

func (p dsciPass) applyPolicy(ctx context.Context, namespace, name string, pods engine.Fields, rules ...engine.Fields) error {
	spec := engine.Fields{"podSelector": pods, "policyTypes": []string{"Ingress"}, "ingress": rules}
	policy := engine.Object(networkPolicy, namespace, name, engine.Fields{"spec": spec})
	return p.apply(ctx, p.withOwner(policy))
}

func namespacesWith(label, value string) engine.Fields {
	return engine.Fields{"namespaceSelector": engine.Fields{"matchLabels": engine.Fields{label: value}}}
}

func namespaceNamed(name string) engine.Fields { return namespacesWith(corev1.LabelMetadataName, name) }
