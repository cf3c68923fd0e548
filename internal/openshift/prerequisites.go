package openshift

import (
	"fmt"
	"strings"

	"github.com/blang/semver/v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// A Prerequisite is another operator that some part of the platform needs, as OpenShift's catalogue offers it.
type Prerequisite struct {
	// Name is what its ClusterServiceVersion and its OperatorCondition are named after, and so what the platform looks for.
	Name string
	// Package is what a Subscription asks for.
	Package string
	Version string
	// Namespace is where it is usually installed, and Deployment is the name of its own Deployment there.
	Namespace  string
	Deployment string
	// APIs are those that it owns. The facade serves some of them even without it.
	APIs []API
	// Config is the kind of the object named "cluster" that its administrator would create, if any.
	Config string
}

// Prerequisites lists the operators that can be installed.
var Prerequisites = []Prerequisite{
	{
		Name: "jobset-operator", Package: "job-set", Version: "1.0.0",
		Namespace: "openshift-jobset-operator", Deployment: "jobset-operator",
		APIs: []API{jobSetOperator}, Config: jobSetOperator.Kind,
	},
	{
		Name: "kueue-operator", Package: "kueue-operator", Version: "1.2.0",
		Namespace: "openshift-kueue-operator", Deployment: "openshift-kueue-operator",
		APIs: []API{kueueOperator},
	},
	{
		Name: "rhcl-operator", Package: "rhcl-operator", Version: "1.2.0",
		Namespace: "kuadrant-system", Deployment: "kuadrant-operator-controller-manager",
		APIs: []API{
			{"authorino.kuadrant.io/v1beta3", "AuthConfig", "authconfigs", namespaced},
			{"extensions.kuadrant.io/v1alpha1", "TelemetryPolicy", "telemetrypolicies", namespaced},
			{"kuadrant.io/v1", "AuthPolicy", "authpolicies", namespaced},
			{"kuadrant.io/v1", "RateLimitPolicy", "ratelimitpolicies", namespaced},
			{"kuadrant.io/v1alpha1", "TokenRateLimitPolicy", "tokenratelimitpolicies", namespaced},
		},
	},
	{
		Name: "cert-manager-operator", Package: "openshift-cert-manager-operator", Version: "1.18.0",
		Namespace: "cert-manager-operator", Deployment: "cert-manager-operator-controller-manager",
	},
	{
		Name: "custom-metrics-autoscaler", Package: "openshift-custom-metrics-autoscaler-operator", Version: "2.17.2",
		Namespace: "openshift-keda", Deployment: "custom-metrics-autoscaler-operator",
	},
	{
		Name: "leader-worker-set", Package: "leader-worker-set", Version: "1.0.0",
		Namespace: "openshift-lws-operator", Deployment: "openshift-lws-operator",
		APIs: []API{{"operator.openshift.io/v1", "LeaderWorkerSetOperator", "leaderworkersetoperators", cluster}},
	},
	{
		Name: "opentelemetry-operator", Package: "opentelemetry-product", Version: "0.140.0",
		Namespace: "openshift-opentelemetry-operator", Deployment: "opentelemetry-operator-controller-manager",
		APIs: []API{
			{"opentelemetry.io/v1beta1", "OpenTelemetryCollector", "opentelemetrycollectors", namespaced},
			{"opentelemetry.io/v1alpha1", "Instrumentation", "instrumentations", namespaced},
		},
	},
	{
		Name: "tempo-operator", Package: "tempo-product", Version: "0.19.0",
		Namespace: "openshift-tempo-operator", Deployment: "tempo-operator-controller",
		APIs: []API{
			{"tempo.grafana.com/v1alpha1", "TempoMonolithic", "tempomonolithics", namespaced},
			{"tempo.grafana.com/v1alpha1", "TempoStack", "tempostacks", namespaced},
		},
	},
	{
		Name: "cluster-observability-operator", Package: "cluster-observability-operator", Version: "1.3.0",
		Namespace: "openshift-cluster-observability-operator", Deployment: "observability-operator",
		APIs: []API{
			{"monitoring.rhobs/v1alpha1", "MonitoringStack", "monitoringstacks", namespaced},
			{"monitoring.rhobs/v1alpha1", "ThanosQuerier", "thanosqueriers", namespaced},
			{"monitoring.rhobs/v1", "PrometheusRule", "prometheusrules", namespaced},
			{"monitoring.rhobs/v1", "ServiceMonitor", "servicemonitors", namespaced},
			{"perses.dev/v1alpha1", "Perses", "perses", namespaced},
			{"perses.dev/v1alpha1", "PersesDatasource", "persesdatasources", namespaced},
			{"perses.dev/v1alpha1", "PersesDashboard", "persesdashboards", namespaced},
		},
	},
	{
		Name: "servicemeshoperator3", Package: "servicemeshoperator3", Version: "3.2.0",
		Namespace: OperatorsNamespace, Deployment: "servicemesh-operator3",
	},
	{
		Name: "lvms-operator", Package: "lvms-operator", Version: "4.21.0",
		Namespace: "openshift-lvm-storage", Deployment: "lvms-operator",
	},
}

// OperatorsNamespace comes with an OperatorGroup, so any operator can be installed there.
const OperatorsNamespace = "openshift-operators"

// PrerequisiteNamed finds an operator by its name or its package, with or without "-operator". A version may follow an "@".
func PrerequisiteNamed(text string) (Prerequisite, error) {
	name, version, versioned := strings.Cut(text, "@")
	var names []string
	for _, p := range Prerequisites {
		if !p.answersTo(name) && !p.answersTo(name+"-operator") {
			names = append(names, p.Name)
			continue
		}
		if versioned {
			return p.AtVersion(version)
		}
		return p, nil
	}
	return Prerequisite{}, fmt.Errorf("unknown prerequisite operator %q: choose from %s", name, strings.Join(names, ", "))
}

func (p Prerequisite) answersTo(name string) bool { return p.Name == name || p.Package == name }

// AtVersion returns the same operator in another version, such as 1.1 or v1.1.0.
func (p Prerequisite) AtVersion(text string) (Prerequisite, error) {
	version, err := semver.ParseTolerant(text)
	if err != nil {
		return Prerequisite{}, fmt.Errorf("%q is no version of %s: give one such as %s", text, p.Name, p.Version)
	}
	// The version becomes part of objects' names, which cannot hold a "+".
	version.Build = nil
	p.Version = strings.ToLower(version.String())
	return p, nil
}

// CSVName is the name of its ClusterServiceVersion and of its OperatorCondition.
func (p Prerequisite) CSVName() string { return p.Name + ".v" + p.Version }

// CRDs returns the definitions that the operator owns.
func (p Prerequisite) CRDs() []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, owned := range p.APIs {
		crds = append(crds, owned.CRD())
	}
	return crds
}
