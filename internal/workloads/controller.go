package workloads

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
)

// AddControllers adds a controller for each kind of workload.
func AddControllers(mgr manager.Manager) error {
	for _, k := range kinds {
		c := &controller{kind: k, cache: mgr.GetCache(), client: mgr.GetClient()}
		err := c.addTo(mgr)
		if err != nil {
			return fmt.Errorf("adding the controller for %s: %w", k.Kind, err)
		}
	}
	return nil
}

type controller struct {
	kind   kind
	cache  client.Reader
	client client.Client
}

func (c *controller) addTo(mgr manager.Manager) error {
	setup := builder.ControllerManagedBy(mgr).Named(strings.ToLower(c.kind.Kind)).For(api.Object(c.kind.GroupVersionKind, "", ""))
	if c.kind.child != api.Pod {
		setup = setup.Owns(api.Object(c.kind.child, "", ""))
	}
	// A Notebook has one pod, of which its StatefulSet tells enough.
	if c.kind.GroupVersionKind != api.Notebook.Kind {
		setup = setup.Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(c.workloadOfPod))
	}
	if c.usesRuntimes() {
		for _, runtime := range RuntimeKinds {
			setup = setup.Watches(api.Object(runtime, "", ""), handler.EnqueueRequestsFromMapFunc(c.usersOfRuntime))
		}
	}
	return setup.Complete(c)
}

func (c *controller) usesRuntimes() bool { return c.kind.GroupVersionKind == api.InferenceService.Kind }

func (c *controller) workloadOfPod(_ context.Context, pod client.Object) []reconcile.Request {
	if pod.GetLabels()[KindLabel] != c.kind.Kind {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()[NameLabel]}}}
}

func (c *controller) usersOfRuntime(ctx context.Context, runtime client.Object) []reconcile.Request {
	models := api.List(c.kind.GroupVersionKind)
	// The cache fails only when the cluster is stopping.
	_ = c.cache.List(ctx, models, client.InNamespace(runtime.GetNamespace()))
	var requests []reconcile.Request
	for i := range models.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&models.Items[i])})
	}
	return requests
}

// Reconcile makes one pass over a workload.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	p := &pass{controller: c, workload: api.Object(c.kind.GroupVersionKind, "", "")}
	result, err := controllers.Reconciler(p.run)(ctx, request)
	if err == nil && result.IsZero() {
		result.RequeueAfter = p.againAfter
	}
	return result, err
}

// runtimes reads from the server, so that a model that is made just after its runtime does not start without it.
func (c *controller) runtimes(ctx context.Context, namespace string) ([]unstructured.Unstructured, error) {
	if !c.usesRuntimes() {
		return nil, nil
	}
	var all []unstructured.Unstructured
	for _, kind := range RuntimeKinds {
		list := api.List(kind)
		err := c.client.List(ctx, list, client.InNamespace(namespace))
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("listing the %s objects: %w", kind.Kind, err)
		}
		all = append(all, list.Items...)
	}
	return all, nil
}
