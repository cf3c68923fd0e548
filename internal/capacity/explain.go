package capacity

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/workloads"
)

const (
	// explainAfter gathers changes into one reading of the cluster. Most pods have started by then, and need none.
	explainAfter = 500 * time.Millisecond
	// explainAgainAfter covers the changes that are not watched, such as those of a queue, while something waits.
	explainAgainAfter = 5 * time.Second
)

// An explainer writes into the status of each workload why it waits.
type explainer struct {
	cache client.Reader
	// live reads from the server, so that no cache is started for each kind that the answer needs.
	live client.Client
}

// AddExplainer adds the controller that gives the workloads' statuses the reasons that Read gives.
func AddExplainer(mgr manager.Manager) error {
	options := client.Options{Scheme: api.Scheme, HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()}
	live, err := client.New(mgr.GetConfig(), options)
	if err != nil {
		return fmt.Errorf("making a client to explain waiting workloads: %w", err)
	}
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	soon := handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, q queue) { q.AddAfter(reconcile.Request{}, explainAfter) },
		UpdateFunc: func(_ context.Context, _ event.UpdateEvent, q queue) { q.AddAfter(reconcile.Request{}, explainAfter) },
		DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { q.AddAfter(reconcile.Request{}, explainAfter) },
	}
	setup := builder.ControllerManagedBy(mgr).Named("waiting-workloads").Watches(&corev1.Pod{}, soon)
	for _, kind := range workloads.Kinds() {
		setup = setup.Watches(api.Object(kind, "", ""), soon)
	}
	err = setup.Complete(explainer{cache: mgr.GetCache(), live: live})
	if err != nil {
		return fmt.Errorf("adding the controller that explains waiting workloads: %w", err)
	}
	return nil
}

// Reconcile explains all workloads at once.
func (e explainer) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	waiting, err := e.waiting(ctx)
	if err == nil && len(waiting) == 0 {
		return reconcile.Result{}, nil
	}
	if err == nil {
		err = e.explain(ctx, waiting)
	}
	if err != nil && ctx.Err() == nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: explainAgainAfter}, nil
}

func (e explainer) waiting(ctx context.Context) (map[reports.Ref]*unstructured.Unstructured, error) {
	waiting := map[reports.Ref]*unstructured.Unstructured{}
	for _, kind := range workloads.Kinds() {
		list := api.List(kind)
		err := e.cache.List(ctx, list)
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			obj := &list.Items[i]
			if workloads.WaitsForPods(obj) {
				waiting[RefOf(obj)] = obj
			}
		}
	}
	return waiting, nil
}

func (e explainer) explain(ctx context.Context, waiting map[reports.Ref]*unstructured.Unstructured) error {
	answer, err := Read(ctx, e.live)
	if err != nil {
		return err
	}
	for _, workload := range answer.Waiting() {
		obj := waiting[workload.Ref]
		if obj == nil {
			continue
		}
		err = workloads.Explain(ctx, e.live, obj, workload.Reason)
		// The change that caused a conflict brings another pass.
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("writing why %s waits: %w", workload.Ref, err)
		}
	}
	return nil
}

// RefOf returns the name that a workload has in the answer.
func RefOf(obj *unstructured.Unstructured) reports.Ref {
	return reports.Ref{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
