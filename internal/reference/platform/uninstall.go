package platform

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// addUninstaller removes the platform, its namespaces and its operator once a ConfigMap asks for that.
func addUninstaller(env *engine.Env) error {
	asks := func(configMap client.Object) bool { return api.AsksToUninstall(configMap, env.Flavour) }
	watches := []engine.Watch{{Kind: api.ConfigMap, Objects: asks}}
	return env.AddSingleton("uninstall", watches, func(ctx context.Context) error { return uninstall(ctx, env) })
}

func uninstall(ctx context.Context, env *engine.Env) error {
	requests := api.List(api.ConfigMap)
	labelled := client.MatchingLabels{api.UninstallLabel: "true"}
	err := env.Cache.List(ctx, requests, client.InNamespace(env.Flavour.OperatorNamespace), labelled)
	if len(requests.Items) == 0 {
		return err
	}
	// The webhook keeps the DSCInitialization until the DataScienceCluster has gone, so this fails and is tried again.
	for _, kind := range []schema.GroupVersionKind{api.DataScienceCluster, api.DSCInitialization} {
		err := env.Client.DeleteAllOf(ctx, api.Object(kind, "", ""), client.PropagationPolicy(metav1.DeletePropagationForeground))
		if err != nil {
			return fmt.Errorf("failure deleting the %s: %w", kind.Kind, err)
		}
	}
	generated := api.List(api.Namespace)
	err = env.Client.List(ctx, generated, client.MatchingLabels{api.GeneratedNamespaceLabel: "true"})
	if err != nil {
		return fmt.Errorf("error getting generated namespaces: %w", err)
	}
	var doomed []client.Object
	for _, namespace := range generated.Items {
		if namespace.GetDeletionTimestamp() == nil {
			doomed = append(doomed, &namespace)
		}
	}
	installation := openshift.Installation(env.Flavour, env.Installed.Version.String(), nil)
	csv := installation[0]
	subscription := installation[1]
	for _, obj := range append(doomed, subscription, csv) {
		err := client.IgnoreNotFound(env.Client.Delete(ctx, obj))
		if err != nil {
			return fmt.Errorf("error deleting %s: %w", obj.GetName(), err)
		}
	}
	return nil
}
