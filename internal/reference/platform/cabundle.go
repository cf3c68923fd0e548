package platform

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
	caBundleName     = "odh-trusted-ca-bundle"
	injectAnnotation = "security.opendatahub.io/inject-trusted-ca-bundle"
	caBundleWorkers  = 4
)

// addCABundleController hands the DSCInitialization's trusted certificates to every user namespace. Its requests name namespaces.
func addCABundleController(env *engine.Env) error {
	toItsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		if obj.GetName() != caBundleName {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: obj.GetNamespace()}}}
	})
	toEveryNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		namespaces := api.List(api.Namespace)
		_ = env.Cache.List(ctx, namespaces, client.UnsafeDisableDeepCopy)
		var all []reconcile.Request
		for _, namespace := range namespaces.Items {
			all = append(all, reconcile.Request{NamespacedName: client.ObjectKey{Name: namespace.GetName()}})
		}
		return all
	})
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return builder.ControllerManagedBy(env.Manager).
		Named("trustedcabundle").
		WithOptions(controller.Options{MaxConcurrentReconciles: caBundleWorkers}).
		For(api.Object(api.Namespace, "", "")).
		Watches(api.Object(api.ConfigMap, "", ""), toItsNamespace).
		Watches(api.Object(api.DSCInitialization, "", ""), toEveryNamespace, specChanged).
		Complete(controllers.Reconciler(func(ctx context.Context, key client.ObjectKey) error {
			return syncCABundle(ctx, env, key.Name)
		}))
}

func isSystemNamespace(name string) bool {
	return name == "default" || name == "openshift" || strings.HasPrefix(name, "openshift-") || strings.HasPrefix(name, "kube-")
}

func refusesCABundle(namespace *unstructured.Unstructured) bool {
	inject, err := strconv.ParseBool(namespace.GetAnnotations()[injectAnnotation])
	return err == nil && !inject
}

func syncCABundle(ctx context.Context, env *engine.Env, name string) error {
	namespace, err := engine.Find(ctx, env.Cache, api.Namespace, "", name)
	if namespace == nil || isSystemNamespace(name) || api.Text(namespace, "status", "phase") != string(corev1.NamespaceActive) {
		return err
	}
	dsci, err := env.DSCI(ctx)
	if dsci == nil {
		return err
	}
	live, err := engine.Find(ctx, env.Cache, api.ConfigMap, name, caBundleName)
	if err != nil {
		return err
	}
	bundle := dsci.Spec.TrustedCABundle
	switch {
	case bundle == nil || refusesCABundle(namespace) || bundle.ManagementState == common.Removed:
		if live != nil {
			return env.Client.Delete(ctx, live)
		}
	case bundle.ManagementState == common.Managed:
		data := engine.Fields{"odh-ca-bundle.crt": strings.TrimSpace(bundle.CustomCABundle) + "\n"}
		wanted := engine.Object(api.ConfigMap, name, caBundleName, engine.Fields{"data": data})
		wanted.SetLabels(map[string]string{
			"app.kubernetes.io/part-of":                   "opendatahub-operator",
			"config.openshift.io/inject-trusted-cabundle": "true",
		})
		if live == nil || !api.Contains(live.Object, wanted.Object) {
			return env.ForceApply(ctx, wanted, "platform.opendatahub.io/trustedcabundle")
		}
	}
	return nil
}
