package addons

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
)

// gatewayServices gives each Gateway a Service, as Istio does. The service CA issues a certificate for one that asks for it.
type gatewayServices struct{}

func (gatewayServices) addTo(mgr manager.Manager) error {
	toUsers := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, used client.Object) (requests []reconcile.Request) {
		all := api.List(gatewayKind)
		_ = mgr.GetCache().List(ctx, all, client.UnsafeDisableDeepCopy)
		for _, gateway := range all.Items {
			if used.GetName() == parametersOf(&gateway) || used.GetName() == classOf(&gateway) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&gateway)})
			}
		}
		return requests
	})
	pass := func(ctx context.Context, key client.ObjectKey) error {
		return syncGatewayService(ctx, mgr.GetClient(), key)
	}
	return builder.ControllerManagedBy(mgr).
		For(api.Object(gatewayKind, "", "")).
		Owns(api.Object(serviceKind, "", "")).
		Watches(api.Object(classKind, "", ""), toUsers).
		WatchesMetadata(&corev1.ConfigMap{}, toUsers).
		Complete(controllers.Reconciler(pass))
}

func classOf(gateway *unstructured.Unstructured) string {
	return api.Text(gateway, "spec", "gatewayClassName")
}

// parametersOf names the ConfigMap whose "service" entry adds to a Gateway's Service.
func parametersOf(gateway *unstructured.Unstructured) string {
	return api.Text(gateway, "spec", "infrastructure", "parametersRef", "name")
}

func syncGatewayService(ctx context.Context, c client.Client, key client.ObjectKey) error {
	gateway := api.Object(gatewayKind, "", "")
	if err := c.Get(ctx, key, gateway); err != nil {
		return err
	}
	if gateway.GetDeletionTimestamp() != nil || classOf(gateway) == "" || len(listenersOf(gateway)) == 0 {
		return nil
	}
	class := api.Object(classKind, "", "")
	err := c.Get(ctx, client.ObjectKey{Name: classOf(gateway)}, class)
	if err != nil || !isOurClass(class) {
		return err
	}
	parameters := api.Object(api.ConfigMap, key.Namespace, parametersOf(gateway))
	if parameters.GetName() != "" {
		if err := c.Get(ctx, client.ObjectKeyFromObject(parameters), parameters); err != nil {
			return err
		}
	}
	service, err := serviceFor(gateway, api.Text(parameters, "data", "service"))
	if err != nil {
		return reconcile.TerminalError(err)
	}
	return apply(ctx, c, service)
}

// serviceFor takes the annotations and the type from overlay, which is a part of a Service in YAML.
func serviceFor(gateway *unstructured.Unstructured, overlay string) (*unstructured.Unstructured, error) {
	var wishes corev1.Service
	if err := yaml.Unmarshal([]byte(overlay), &wishes); err != nil {
		return nil, fmt.Errorf("reading the service entry of the ConfigMap %s: %w", parametersOf(gateway), err)
	}
	var ports []any
	taken := map[int64]bool{}
	for _, one := range listenersOf(gateway) {
		if !taken[one.Port] {
			ports = append(ports, fields{"name": one.Name, "port": one.Port})
		}
		taken[one.Port] = true
	}
	service := api.Object(serviceKind, gateway.GetNamespace(), gateway.GetName()+"-"+classOf(gateway))
	service.SetAnnotations(wishes.Annotations)
	service.SetLabels(map[string]string{MadeForLabel: gatewayKind.Kind})
	service.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(gateway, gatewayKind)})
	service.Object["spec"] = fields{"type": string(cmp.Or(wishes.Spec.Type, corev1.ServiceTypeLoadBalancer)), "ports": ports}
	return service, nil
}
