package addons

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/openshift"
)

// gatewayController is what a GatewayClass names to be served by OpenShift.
const gatewayController = "openshift.io/gateway-controller/v1"

var (
	classKind   = openshift.MustAPI("GatewayClass").GVK()
	gatewayKind = openshift.MustAPI("Gateway").GVK()
	routeKind   = openshift.MustAPI("HTTPRoute").GVK()
	serviceKind = api.Kind("v1", "Service")

	networkKinds = []schema.GroupVersionKind{classKind, gatewayKind, routeKind, serviceKind, api.Namespace}
)

// gateways writes the statuses of the Gateway API. It carries no traffic.
type gateways struct{}

func (gateways) addTo(mgr manager.Manager) error {
	// The statuses depend on each other, so any change starts the same pass over all of them.
	toOnePass := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{}}
	})
	b := builder.ControllerManagedBy(mgr).Named("gateways")
	for _, kind := range networkKinds {
		b.Watches(api.Object(kind, "", ""), toOnePass)
	}
	return b.Complete(controllers.Reconciler(func(ctx context.Context, _ client.ObjectKey) error {
		return syncGateways(ctx, mgr.GetCache(), mgr.GetClient())
	}))
}

// A network holds the objects that the statuses follow from, by kind and name.
type network map[schema.GroupVersionKind]map[client.ObjectKey]*unstructured.Unstructured

func (n network) find(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	return n[kind][client.ObjectKey{Namespace: namespace, Name: name}]
}

func syncGateways(ctx context.Context, cache client.Reader, c client.Client) error {
	n := network{}
	for _, kind := range networkKinds {
		list := api.List(kind)
		if err := cache.List(ctx, list); err != nil {
			return err
		}
		n[kind] = map[client.ObjectKey]*unstructured.Unstructured{}
		for _, obj := range list.Items {
			n[kind][client.ObjectKeyFromObject(&obj)] = &obj
		}
	}
	var failures []error
	for obj, status := range n.statuses() {
		failures = append(failures, client.IgnoreNotFound(report(ctx, c, obj, status)))
	}
	return errors.Join(failures...)
}

// A listenerKey names one listener of a Gateway.
type listenerKey struct {
	gateway client.ObjectKey
	name    string
}

// statuses returns the status of each object that is this controller's.
func (n network) statuses() map[*unstructured.Unstructured]fields {
	statuses := map[*unstructured.Unstructured]fields{}
	for _, class := range n[classKind] {
		if isOurClass(class) {
			statuses[class] = fields{"conditions": holding(class, "Accepted")}
		}
	}
	attached := map[listenerKey]int64{}
	for _, route := range n[routeKind] {
		parents := n.parentsOf(route, attached)
		if len(parents) > 0 || route.Object["status"] != nil {
			statuses[route] = fields{"parents": parents}
		}
	}
	for key, gateway := range n[gatewayKind] {
		if !n.isOurs(gateway) {
			continue
		}
		listeners := []any{}
		for _, one := range listenersOf(gateway) {
			listeners = append(listeners, fields{
				"name":           one.Name,
				"attachedRoutes": attached[listenerKey{key, one.Name}],
				"supportedKinds": []any{fields{"group": routeKind.Group, "kind": routeKind.Kind}},
				"conditions":     holding(gateway, "Accepted", "Programmed"),
			})
		}
		statuses[gateway] = fields{"conditions": holding(gateway, "Accepted", "Programmed"), "listeners": listeners}
	}
	return statuses
}

// holding returns conditions that are true. In the Gateway API the reason for such a condition is its type.
func holding(obj *unstructured.Unstructured, types ...string) []any {
	var conditions []any
	for _, conditionType := range types {
		conditions = append(conditions, condition(obj, conditionType, true, conditionType))
	}
	return conditions
}

func isOurClass(class *unstructured.Unstructured) bool {
	return class != nil && api.Text(class, "spec", "controllerName") == gatewayController
}

func (n network) isOurs(gateway *unstructured.Unstructured) bool {
	return gateway != nil && isOurClass(n.find(classKind, "", classOf(gateway)))
}

type reference struct {
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	SectionName string `json:"sectionName"`
}

// parentsOf returns a route's status for each Gateway of ours that it names, and counts it in attached.
func (n network) parentsOf(route *unstructured.Unstructured, attached map[listenerKey]int64) []any {
	resolved := condition(route, "ResolvedRefs", true, "ResolvedRefs")
	if n.lacksBackend(route) {
		resolved = condition(route, "ResolvedRefs", false, "BackendNotFound")
	}
	parents := []any{}
	references, _, _ := unstructured.NestedSlice(route.Object, "spec", "parentRefs")
	for _, written := range references {
		var parent reference
		err := api.Reshape(written, &parent)
		gateway := n.find(gatewayKind, cmp.Or(parent.Namespace, route.GetNamespace()), parent.Name)
		if err != nil || parent.Kind != gatewayKind.Kind || !n.isOurs(gateway) {
			continue
		}
		listeners, reason := n.attach(route, gateway, parent.SectionName)
		for _, name := range listeners {
			attached[listenerKey{client.ObjectKeyFromObject(gateway), name}]++
		}
		accepted := condition(route, "Accepted", len(listeners) > 0, reason)
		conditions := []any{accepted, resolved}
		parents = append(parents, fields{"parentRef": written, "controllerName": gatewayController, "conditions": conditions})
	}
	return parents
}

// attach returns the listeners that take a route, with the reason for its Accepted condition.
func (n network) attach(route, gateway *unstructured.Unstructured, section string) (names []string, reason string) {
	reason = "NoMatchingParent"
	for _, one := range listenersOf(gateway) {
		if section != "" && section != one.Name {
			continue
		}
		reason = "NotAllowedByListeners"
		if n.allows(one, gateway.GetNamespace(), route.GetNamespace()) {
			names = append(names, one.Name)
		}
	}
	if len(names) > 0 {
		reason = "Accepted"
	}
	return names, reason
}

type listener struct {
	Name          string `json:"name"`
	Port          int64  `json:"port"`
	AllowedRoutes struct {
		Namespaces struct {
			From     string                `json:"from"`
			Selector *metav1.LabelSelector `json:"selector"`
		} `json:"namespaces"`
	} `json:"allowedRoutes"`
}

// listenersOf gives no listeners for a spec of another shape, which the open schema lets through.
func listenersOf(gateway *unstructured.Unstructured) []listener {
	var spec struct {
		Listeners []listener `json:"listeners"`
	}
	if api.Reshape(gateway.Object["spec"], &spec) != nil {
		return nil
	}
	return spec.Listeners
}

func (n network) allows(l listener, gatewayNamespace, routeNamespace string) bool {
	switch l.AllowedRoutes.Namespaces.From {
	case "All":
		return true
	case "Selector":
		selector, err := metav1.LabelSelectorAsSelector(l.AllowedRoutes.Namespaces.Selector)
		namespace := n.find(api.Namespace, "", routeNamespace)
		return err == nil && namespace != nil && selector.Matches(labels.Set(namespace.GetLabels()))
	default:
		return gatewayNamespace == routeNamespace
	}
}

func (n network) lacksBackend(route *unstructured.Unstructured) bool {
	var spec struct {
		Rules []struct {
			BackendRefs []reference `json:"backendRefs"`
		} `json:"rules"`
	}
	if api.Reshape(route.Object["spec"], &spec) != nil {
		return true
	}
	isMissing := func(backend reference) bool {
		namespace := cmp.Or(backend.Namespace, route.GetNamespace())
		return backend.Kind == serviceKind.Kind && n.find(serviceKind, namespace, backend.Name) == nil
	}
	for _, rule := range spec.Rules {
		if slices.ContainsFunc(rule.BackendRefs, isMissing) {
			return true
		}
	}
	return false
}
