// Package bridge makes a Workload for whatever names a queue, and holds its pods back until Kueue has admitted that.
// It stands in for Kueue's own job integrations, which cannot be built with our version of Kubernetes.
//
// Every pod that is queued gets a scheduling gate when it is created. The flavor's labels and tolerations go on the pod as
// the gate comes off, so no template has to be changed and put back.
package bridge

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	podconstants "sigs.k8s.io/kueue/pkg/controller/jobs/pod/constants"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/kueue"
)

const (
	// jobAnnotation is on queued pods and on Workloads, and names their job, as in "StatefulSet/lab".
	jobAnnotation = "odhsim.io/queued-as"
	// byJob is the index of pods and Workloads by their job.
	byJob = "job"

	// A job's name starts with one of these, or else with the kind of its owner.
	onePod   = "Pod"
	podGroup = "PodGroup"
)

type bridge struct {
	// client reads from the cache, and live from the server.
	client client.Client
	live   client.Reader
	events events.EventRecorder
	orders kueue.Orders
	// namespaces selects those whose workloads are queued.
	namespaces labels.Selector
	// served are the owners whose kinds the cluster has.
	served []owner
}

// AddTo adds the bridge's controller and webhooks. Its passes see the values of ctx.
func AddTo(ctx context.Context, mgr manager.Manager, orders kueue.Orders) error {
	namespaces, err := metav1.LabelSelectorAsSelector(kueue.ManagedNamespaces(orders.OwnNamespace))
	if err != nil {
		return err
	}
	b := &bridge{
		client:     mgr.GetClient(),
		live:       mgr.GetAPIReader(),
		events:     mgr.GetEventRecorder("kueue-job-controller"),
		orders:     orders,
		namespaces: namespaces,
	}
	for _, obj := range []client.Object{&corev1.Pod{}, &v1beta2.Workload{}} {
		if err := mgr.GetFieldIndexer().IndexField(ctx, obj, byJob, jobNames); err != nil {
			return err
		}
	}
	mgr.GetWebhookServer().Register(kueue.PodPath, admission.WithDefaulter(mgr.GetScheme(), podWebhook{b}))
	mgr.GetWebhookServer().Register(kueue.OwnerPath, &admission.Webhook{Handler: admission.HandlerFunc(b.admitOwner)})
	return b.addController(ctx, mgr)
}

// addController adds one with a single worker, so that Workloads join their queues in the order that their jobs came.
func (b *bridge) addController(ctx context.Context, mgr manager.Manager) error {
	toItsJob := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		return requests(obj.GetNamespace(), jobNames(obj)...)
	})
	toAllJobs := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return b.jobsIn(ctx, metav1.NamespaceAll)
	})
	toJobsInside := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, namespace client.Object) []reconcile.Request {
		return b.jobsIn(ctx, namespace.GetName())
	})
	controller := builder.ControllerManagedBy(mgr).
		Named("bridge").
		Watches(&corev1.Pod{}, toItsJob).
		Watches(&v1beta2.Workload{}, toItsJob).
		Watches(&corev1.Namespace{}, toJobsInside, builder.WithPredicates(predicate.LabelChangedPredicate{})).
		Watches(&v1beta2.WorkloadPriorityClass{}, toAllJobs).
		Watches(&schedulingv1.PriorityClass{}, toAllJobs)
	if isServed(mgr.GetRESTMapper(), kueue.ConfigKind) {
		controller.Watches(api.Object(kueue.ConfigKind, "", ""), toAllJobs, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	}
	for _, o := range owners {
		if !isServed(mgr.GetRESTMapper(), o.kind) {
			continue
		}
		b.served = append(b.served, o)
		// This has the manager fill the cache before Kueue can count as idle.
		if _, err := mgr.GetCache().GetInformer(ctx, api.Object(o.kind, "", "")); err != nil {
			return err
		}
		toItself := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
			return requests(obj.GetNamespace(), o.jobName(obj))
		})
		controller.Watches(api.Object(o.kind, "", ""), toItself)
	}
	err := controller.Complete(controllers.Reconciler(func(passCtx context.Context, key client.ObjectKey) error {
		end := controllers.BeginPass(ctx)
		defer end()
		return b.sync(passCtx, key)
	}))
	if err != nil {
		return fmt.Errorf("adding its controller: %w", err)
	}
	return nil
}

func isServed(mapper meta.RESTMapper, kind schema.GroupVersionKind) bool {
	_, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	return !meta.IsNoMatchError(err)
}

// jobNames returns the name of the job that a pod or a Workload belongs to, or nothing if it is not the bridge's.
func jobNames(obj client.Object) []string {
	name := obj.GetAnnotations()[jobAnnotation]
	switch name {
	case "":
		return nil
	case onePod:
		// A pod may have no name yet when the webhook sees it.
		return []string{onePod + "/" + obj.GetName()}
	case podGroup:
		return []string{podGroup + "/" + obj.GetLabels()[podconstants.GroupNameLabel]}
	}
	return []string{name}
}

func splitJobName(jobName string) (kind, name string) {
	kind, name, _ = strings.Cut(jobName, "/")
	return kind, name
}

func requests(namespace string, jobNames ...string) []reconcile.Request {
	var all []reconcile.Request
	for _, name := range jobNames {
		all = append(all, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}})
	}
	return all
}

// jobsIn returns a request for each job of a namespace, for a change that may matter to any of them.
func (b *bridge) jobsIn(ctx context.Context, namespace string) []reconcile.Request {
	var all []reconcile.Request
	for _, o := range b.served {
		list := api.List(o.kind)
		_ = b.client.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		for _, obj := range list.Items {
			all = append(all, requests(obj.GetNamespace(), o.jobName(&obj))...)
		}
	}
	var pods corev1.PodList
	_ = b.client.List(ctx, &pods, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	for _, pod := range pods.Items {
		all = append(all, requests(pod.Namespace, jobNames(&pod)...)...)
	}
	return all
}

func (b *bridge) config(ctx context.Context) (kueue.Config, error) {
	return kueue.ReadConfig(ctx, b.client, b.orders.OwnNamespace)
}
