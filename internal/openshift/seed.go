package openshift

import (
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/install"
)

// Domain is the simulated cluster's ingress domain.
const Domain = "apps.odhsim.test"

// Seed returns the objects that describe an OpenShift cluster.
func Seed(release Release, authority *controlplane.Authority, singleNode bool) ([]*unstructured.Unstructured, error) {
	topology := "HighlyAvailable"
	if singleNode {
		topology = "SingleReplica"
	}
	variables := strings.NewReplacer(
		"${DOMAIN}", Domain,
		"${TOPOLOGY}", topology,
		"${RELEASE}", release.Name,
		"${VERSION}", release.Version(),
	)
	objects, err := install.Fixtures("openshift/*.yaml", variables.Replace)
	if err != nil {
		return nil, fmt.Errorf("reading OpenShift's objects: %w", err)
	}
	cert, key, err := authority.Issue("*." + Domain)
	if err != nil {
		return nil, fmt.Errorf("issuing the router's certificate: %w", err)
	}
	router := api.Object(api.Kind("v1", "Secret"), "openshift-ingress", "router-certs-default")
	router.Object["type"] = "kubernetes.io/tls"
	router.Object["stringData"] = map[string]any{"tls.crt": string(cert), "tls.key": string(key)}
	return append(objects, router), nil
}

// Installation returns the Subscription and ClusterServiceVersion that OLM would have left for the platform's operator.
func Installation(flavour api.Flavour, release string, crds []*apiextensionsv1.CustomResourceDefinition) []*unstructured.Unstructured {
	var owned []any
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			owned = append(owned, map[string]any{"name": crd.Name, "kind": crd.Spec.Names.Kind, "version": version.Name})
		}
	}
	csv := api.Object(api.ClusterServiceVersion, flavour.OperatorNamespace, flavour.Package+".v"+release)
	csv.Object["spec"] = map[string]any{
		"displayName":               flavour.Product,
		"version":                   release,
		"customresourcedefinitions": map[string]any{"owned": owned},
		"install":                   map[string]any{"strategy": "deployment", "spec": map[string]any{"deployments": []any{}}},
	}
	csv.Object["status"] = map[string]any{"phase": "Succeeded", "reason": "InstallSucceeded"}
	subscription := api.Object(api.Subscription, flavour.OperatorNamespace, flavour.Package)
	subscription.Object["spec"] = map[string]any{
		"name":            flavour.Package,
		"source":          "community-operators",
		"sourceNamespace": "openshift-marketplace",
	}
	subscription.Object["status"] = map[string]any{
		"installedCSV": csv.GetName(),
		"state":        "AtLatestKnown",
		"lastUpdated":  "2026-01-01T00:00:00Z",
	}
	return []*unstructured.Unstructured{csv, subscription}
}
