// Package cabundle hands the DSCInitialization's trusted certificates to every user namespace.
package cabundle

import (
	"context"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	configMapName    = "odh-trusted-ca-bundle"
	injectAnnotation = "security.opendatahub.io/inject-trusted-ca-bundle"
	workers          = 4
)

// Add adds the controller, whose requests name namespaces.
func Add(env *engine.Env) error {
	return builder.ControllerManagedBy(env.Manager).Named("trustedcabundle").
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(api.Object(api.Namespace, "", "")).
		Watches(api.Object(api.ConfigMap, "", ""), handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			if obj.GetName() != configMapName {
				return nil
			}
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: obj.GetNamespace()}}}
		})).
		Watches(api.Object(api.DSCInitialization, "", ""), handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) (all []reconcile.Request) {
			namespaces := api.List(api.Namespace)
			_ = env.Cache.List(ctx, namespaces, client.UnsafeDisableDeepCopy)
			for _, namespace := range namespaces.Items {
				all = append(all, reconcile.Request{NamespacedName: client.ObjectKey{Name: namespace.GetName()}})
			}
			return all
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(controllers.Reconciler(func(ctx context.Context, key client.ObjectKey) error {
			return sync(ctx, env, key.Name)
		}))
}

func reserved(namespace string) bool {
	return namespace == "default" || namespace == "openshift" || strings.HasPrefix(namespace, "openshift-") || strings.HasPrefix(namespace, "kube-")
}

func optedOut(namespace *unstructured.Unstructured) bool {
	inject, err := strconv.ParseBool(namespace.GetAnnotations()[injectAnnotation])
	return err == nil && !inject
}

func sync(ctx context.Context, env *engine.Env, name string) error {
	namespace, err := engine.Find(ctx, env.Cache, api.Namespace, "", name)
	if namespace == nil || reserved(name) || api.Text(namespace, "status", "phase") != string(corev1.NamespaceActive) {
		return err
	}
	dsci, err := env.DSCI(ctx)
	if dsci == nil {
		return err
	}
	live, err := engine.Find(ctx, env.Cache, api.ConfigMap, name, configMapName)
	if err != nil {
		return err
	}
	switch bundle := dsci.Spec.TrustedCABundle; {
	case bundle == nil || optedOut(namespace) || bundle.ManagementState == common.Removed:
		if live != nil {
			return env.Client.Delete(ctx, live)
		}
	case bundle.ManagementState == common.Managed:
		wanted := engine.Label(engine.Object(api.ConfigMap, name, configMapName, engine.Fields{
			"data": engine.Fields{"odh-ca-bundle.crt": strings.TrimSpace(bundle.CustomCABundle) + "\n"},
		}), map[string]string{"app.kubernetes.io/part-of": "opendatahub-operator", "config.openshift.io/inject-trusted-cabundle": "true"})
		if live == nil || !api.Contains(live.Object, wanted.Object) {
			return env.ForceApply(ctx, wanted, "platform.opendatahub.io/trustedcabundle")
		}
	}
	return nil
}
