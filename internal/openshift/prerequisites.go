package openshift

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
)

// OperatorsNamespace is where prerequisite operators are installed.
const OperatorsNamespace = "openshift-operators"

// A Prerequisite is another operator that some part of the platform needs.
type Prerequisite struct {
	// Name is what the platform looks for; Packages are its other names in OLM's catalogues.
	Name     string
	Packages []string
	Version  string
	// APIs come with it, besides those of the facade.
	APIs []API
	// Config is the kind of the object named "cluster" that its administrator would create, if any.
	Config string
}

// Prerequisites lists the operators that can be marked as installed.
var Prerequisites = []Prerequisite{
	{Name: "jobset-operator", Packages: []string{"job-set"}, Version: "1.0.0", Config: "JobSetOperator"},
	{Name: "kueue-operator", Version: "1.2.0"},
	{Name: "rhcl-operator", Version: "1.2.0", APIs: []API{
		{"authorino.kuadrant.io/v1beta3", "AuthConfig", "authconfigs", namespaced},
		{"extensions.kuadrant.io/v1alpha1", "TelemetryPolicy", "telemetrypolicies", namespaced},
	}},
	{Name: "openshift-cert-manager-operator", Version: "1.18.0"},
	{Name: "openshift-custom-metrics-autoscaler-operator", Version: "2.17.2"},
	{Name: "leader-worker-set", Version: "1.0.0", APIs: []API{
		{"operator.openshift.io/v1", "LeaderWorkerSetOperator", "leaderworkersetoperators", cluster},
	}},
	{Name: "opentelemetry-operator", Packages: []string{"opentelemetry-product"}, Version: "0.140.0", APIs: []API{
		{"opentelemetry.io/v1beta1", "OpenTelemetryCollector", "opentelemetrycollectors", namespaced},
		{"opentelemetry.io/v1alpha1", "Instrumentation", "instrumentations", namespaced},
	}},
	{Name: "tempo-operator", Packages: []string{"tempo-product"}, Version: "0.19.0", APIs: []API{
		{"tempo.grafana.com/v1alpha1", "TempoMonolithic", "tempomonolithics", namespaced},
		{"tempo.grafana.com/v1alpha1", "TempoStack", "tempostacks", namespaced},
	}},
	{Name: "cluster-observability-operator", Version: "1.3.0", APIs: []API{
		{"monitoring.rhobs/v1alpha1", "MonitoringStack", "monitoringstacks", namespaced},
		{"monitoring.rhobs/v1alpha1", "ThanosQuerier", "thanosqueriers", namespaced},
		{"monitoring.rhobs/v1", "PrometheusRule", "prometheusrules", namespaced},
		{"monitoring.rhobs/v1", "ServiceMonitor", "servicemonitors", namespaced},
		{"perses.dev/v1alpha1", "Perses", "perses", namespaced},
		{"perses.dev/v1alpha1", "PersesDatasource", "persesdatasources", namespaced},
		{"perses.dev/v1alpha1", "PersesDashboard", "persesdashboards", namespaced},
	}},
}

// PrerequisiteNamed finds an operator by its name, with or without "-operator", or by a package name.
// A version may follow an "@".
func PrerequisiteNamed(name string) (Prerequisite, error) {
	name, version, versioned := strings.Cut(name, "@")
	var names []string
	for _, p := range Prerequisites {
		if p.Name == name || p.Name == name+"-operator" || slices.Contains(p.Packages, name) {
			if versioned {
				p.Version = strings.TrimPrefix(version, "v")
			}
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Prerequisite{}, fmt.Errorf("unknown prerequisite operator %q: choose from %s", name, strings.Join(names, ", "))
}

// CRDs returns the definitions that come with the operator.
func (p Prerequisite) CRDs() []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, brought := range p.APIs {
		crds = append(crds, brought.CRD())
	}
	return crds
}

// Objects returns what shows that the operator is installed.
func (p Prerequisite) Objects() []*unstructured.Unstructured {
	condition := api.Object(api.OperatorCondition, OperatorsNamespace, p.Name+".v"+p.Version)
	condition.Object["spec"] = map[string]any{}
	subscription := api.Object(api.Subscription, OperatorsNamespace, p.Name)
	subscription.Object["spec"] = map[string]any{"name": p.Name, "source": "redhat-operators", "sourceNamespace": "openshift-marketplace"}
	objects := []*unstructured.Unstructured{condition, subscription}
	if p.Config != "" {
		config := api.Object(MustAPI(p.Config).GVK(), "", "cluster")
		config.Object["spec"] = map[string]any{}
		objects = append(objects, config)
	}
	return objects
}
