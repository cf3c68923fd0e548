package status

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/release"
)

// A Platform is the DataScienceCluster, and those of its components that are switched on.
type Platform struct {
	// Name is empty if there is no DataScienceCluster.
	Name string `json:"name,omitempty"`
	Readiness
	Components []Component `json:"components"`
}

// A Component is one stanza of the DataScienceCluster.
type Component struct {
	Name  string                 `json:"name"`
	State common.ManagementState `json:"state"`
	Readiness
}

// Readiness repeats a Ready condition. Why is empty if it is true.
type Readiness struct {
	Ready bool   `json:"ready"`
	Why   string `json:"why,omitempty"`
}

func readPlatform(ctx context.Context, c client.Client) (Platform, error) {
	none := Platform{Components: []Component{}}
	mapping, err := api.Mapping(c.RESTMapper(), api.DataScienceCluster.GroupKind())
	if meta.IsNoMatchError(err) {
		return none, nil
	}
	if err != nil {
		return none, fmt.Errorf("looking up the DataScienceCluster's API: %w", err)
	}
	found, err := await.Query{Kind: mapping.GroupVersionKind}.List(ctx, c)
	if err != nil {
		return none, fmt.Errorf("reading the DataScienceCluster: %w", err)
	}
	if len(found.Items) == 0 {
		return none, nil
	}
	return describePlatform(&found.Items[0]), nil
}

func describePlatform(dsc *unstructured.Unstructured) Platform {
	platform := Platform{Name: dsc.GetName(), Readiness: readiness(dsc, "Ready"), Components: []Component{}}
	stanzas, _, _ := unstructured.NestedMap(dsc.Object, "spec", "components")
	for _, key := range slices.Sorted(maps.Keys(stanzas)) {
		state := common.ManagementState(api.Text(dsc, "spec", "components", key, "managementState"))
		if state == "" || state == common.Removed {
			continue
		}
		component := Component{Name: key, State: state, Readiness: readiness(dsc, conditionsFor(key)...)}
		platform.Components = append(platform.Components, component)
	}
	return platform
}

// conditionsFor returns the types that a component's condition has had, so that the answer holds on any release.
func conditionsFor(key string) []string {
	types := []string{key + "Ready"}
	for _, component := range release.EveryComponent() {
		if component.Key == key {
			types = append(types, component.ReadyCondition(), component.Kind+"Ready")
		}
	}
	return types
}

func readiness(dsc *unstructured.Unstructured, types ...string) Readiness {
	for _, condition := range api.StatusOf(dsc).Conditions {
		isWanted := slices.ContainsFunc(types, func(wanted string) bool { return strings.EqualFold(wanted, condition.Type) })
		if !isWanted {
			continue
		}
		if api.Current(dsc, condition.Type) != nil {
			return Readiness{Why: "the operator has not answered the latest change yet"}
		}
		if condition.Status == metav1.ConditionTrue {
			return Readiness{Ready: true}
		}
		return Readiness{Why: strings.Trim(condition.Reason+": "+condition.Message, ": ")}
	}
	return Readiness{Why: "the operator reports nothing about it"}
}

// InstalledRelease returns the version of the platform's operator that OLM has installed now, which an upgrade changes.
// It is empty if the cluster shows none.
func InstalledRelease(ctx context.Context, c client.Reader, flavour api.Flavour) (string, error) {
	subscriptions, err := await.Query{Kind: api.Subscription}.List(ctx, c)
	if err != nil {
		return "", fmt.Errorf("reading the platform's Subscription: %w", err)
	}
	for _, subscription := range subscriptions.Items {
		installed := api.Text(&subscription, "status", "installedCSV")
		if api.Text(&subscription, "spec", "name") != flavour.Package || installed == "" {
			continue
		}
		found, err := await.Query{Kind: api.ClusterServiceVersion, Namespace: subscription.GetNamespace(), Name: installed}.List(ctx, c)
		if err != nil {
			return "", fmt.Errorf("reading the platform's ClusterServiceVersion: %w", err)
		}
		if len(found.Items) > 0 {
			return api.Text(&found.Items[0], "spec", "version"), nil
		}
	}
	return "", nil
}
