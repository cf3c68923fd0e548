package catalog

import (
	"context"
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/openshift"
)

// Creator creates an object in a caller's own way, such as one that can be undone.
type Creator func(context.Context, *unstructured.Unstructured) error

// Install does what an administrator would: it subscribes to an operator in its usual namespace, waits until its
// ClusterServiceVersion has succeeded, and creates its configuration. What exists already is left as it is.
func Install(ctx context.Context, c client.WithWatch, create Creator, p openshift.Prerequisite) error {
	for _, obj := range subscriptionTo(p) {
		err := create(ctx, obj)
		if client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating the %s for %s: %w", obj.GetKind(), p.Name, err)
		}
	}
	csv := await.Query{Kind: api.ClusterServiceVersion, Namespace: p.Namespace, Name: p.CSVName()}
	if err := await.Until(ctx, c, csv, await.One(hasSucceeded)); err != nil {
		return fmt.Errorf("waiting for %s to be installed: %w", p.Name, err)
	}
	return Configure(ctx, create, p)
}

// Configure creates the object that sets an operator up, if it has one and that does not exist.
func Configure(ctx context.Context, create Creator, p openshift.Prerequisite) error {
	if p.Config == "" {
		return nil
	}
	config := api.Object(openshift.MustAPI(p.Config).GVK(), "", "cluster")
	config.Object["spec"] = map[string]any{}
	err := create(ctx, config)
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating the %s: %w", p.Config, err)
	}
	return nil
}

// subscriptionTo returns a Subscription, after what its namespace needs.
func subscriptionTo(p openshift.Prerequisite) []*unstructured.Unstructured {
	subscription := api.Object(api.Subscription, p.Namespace, p.Package)
	subscription.Object["spec"] = map[string]any{
		"name":            p.Package,
		"source":          defaultSource,
		"sourceNamespace": marketplace,
		"startingCSV":     p.CSVName(),
	}
	if p.Namespace == openshift.OperatorsNamespace {
		return []*unstructured.Unstructured{subscription}
	}
	group := api.Object(operatorGroupKind, p.Namespace, p.Package)
	group.Object["spec"] = map[string]any{"targetNamespaces": []any{p.Namespace}}
	return []*unstructured.Unstructured{api.Object(api.Namespace, "", p.Namespace), group, subscription}
}

func hasSucceeded(csv *unstructured.Unstructured) error {
	phase := api.Text(csv, "status", "phase")
	if phase != string(v1alpha1.CSVPhaseSucceeded) {
		return fmt.Errorf("its phase is %q: %s", phase, api.Text(csv, "status", "message"))
	}
	return nil
}

// InstalledCSV returns the name of the ClusterServiceVersion that an operator has in any namespace, or "" if it has none.
func InstalledCSV(ctx context.Context, c client.Reader, p openshift.Prerequisite) (string, error) {
	csvs := api.List(api.ClusterServiceVersion)
	if err := c.List(ctx, csvs, client.MatchingLabels{PackageLabel: p.Package}); err != nil {
		return "", fmt.Errorf("looking for %s: %w", p.Name, err)
	}
	if len(csvs.Items) == 0 {
		return "", nil
	}
	return csvs.Items[0].GetName(), nil
}
