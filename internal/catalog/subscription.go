package catalog

import (
	"context"
	"errors"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
)

func (c *Catalog) addSubscriptionController(mgr manager.Manager) error {
	toNeighbours := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		subscriptions := api.List(api.Subscription)
		_ = mgr.GetCache().List(ctx, subscriptions, client.InNamespace(changed.GetNamespace()), client.UnsafeDisableDeepCopy)
		for _, sub := range subscriptions.Items {
			_, known := Offer(api.Text(&sub, "spec", "name"))
			if known {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&sub)})
			}
		}
		return requests
	})
	return builder.ControllerManagedBy(mgr).
		Named("subscriptions").
		WithOptions(controller.Options{MaxConcurrentReconciles: parallelInstalls}).
		For(api.Object(api.Subscription, "", "")).
		Watches(api.Object(api.InstallPlan, "", ""), toNeighbours).
		Watches(api.Object(api.ClusterServiceVersion, "", ""), toNeighbours).
		Watches(api.Object(operatorGroupKind, "", ""), toNeighbours).
		Complete(controllers.Reconciler(c.syncSubscription))
}

func (c *Catalog) syncSubscription(ctx context.Context, key client.ObjectKey) error {
	c.passes.RLock()
	defer c.passes.RUnlock()
	sub := &v1alpha1.Subscription{}
	if err := c.client.Get(ctx, key, sub); err != nil {
		return err
	}
	if sub.DeletionTimestamp != nil || !answersFor(sub.Spec) {
		return nil
	}
	before := sub.Status.DeepCopy()
	setCondition(sub, v1alpha1.SubscriptionCondition{
		Type:    v1alpha1.SubscriptionCatalogSourcesUnhealthy,
		Status:  corev1.ConditionFalse,
		Reason:  v1alpha1.AllCatalogSourcesHealthy,
		Message: "all available catalogsources are healthy",
	})
	err := c.advance(ctx, sub)
	if errors.Is(err, errUnsatisfiable) {
		setCondition(sub, v1alpha1.SubscriptionCondition{
			Type:    v1alpha1.SubscriptionResolutionFailed,
			Status:  corev1.ConditionTrue,
			Reason:  "ConstraintsNotSatisfiable",
			Message: err.Error(),
		})
	} else if err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(before, &sub.Status) {
		return nil
	}
	sub.Status.LastUpdated = metav1.Now()
	return c.client.Status().Update(ctx, sub)
}

// advance takes a Subscription as far as it can go now, and describes that in its status.
func (c *Catalog) advance(ctx context.Context, sub *v1alpha1.Subscription) error {
	// A Subscription is resolved once: there are no upgrades. A plan of the next generation would make one.
	if sub.Status.InstallPlanRef == nil {
		if err := c.propose(ctx, sub); err != nil {
			return err
		}
	}
	if err := c.followPlan(ctx, sub); err != nil {
		return err
	}
	return c.followCSV(ctx, sub)
}

// propose resolves a Subscription, and points it at a new InstallPlan.
func (c *Catalog) propose(ctx context.Context, sub *v1alpha1.Subscription) error {
	wanted, err := resolve(sub)
	if err != nil {
		return err
	}
	plan := newPlan(sub, wanted)
	// The plan exists already if an earlier pass could not write the Subscription's status.
	err = c.client.Get(ctx, client.ObjectKeyFromObject(plan), plan)
	if apierrors.IsNotFound(err) {
		err = c.createPlan(ctx, sub, plan)
	}
	if err != nil {
		return err
	}
	sub.Status.RemoveConditions(v1alpha1.SubscriptionResolutionFailed)
	sub.Status.CurrentCSV = plan.Spec.ClusterServiceVersionNames[0]
	sub.Status.InstallPlanGeneration = plan.Spec.Generation
	sub.Status.InstallPlanRef = &corev1.ObjectReference{
		APIVersion: v1alpha1.InstallPlanAPIVersion,
		Kind:       v1alpha1.InstallPlanKind,
		Namespace:  plan.Namespace,
		Name:       plan.Name,
		UID:        plan.UID,
	}
	sub.Status.Install = v1alpha1.NewInstallPlanReference(sub.Status.InstallPlanRef)
	return nil
}

// createPlan refuses, as OLM does, to install beside a ClusterServiceVersion that another Subscription has left or still has.
func (c *Catalog) createPlan(ctx context.Context, sub *v1alpha1.Subscription, plan *v1alpha1.InstallPlan) error {
	var installed v1alpha1.ClusterServiceVersionList
	err := c.client.List(ctx, &installed, client.InNamespace(sub.Namespace), client.MatchingLabels{PackageLabel: sub.Spec.Package})
	if err != nil {
		return err
	}
	for _, csv := range installed.Items {
		if !csv.IsCopied() {
			return unsatisfiable(sub, "clusterserviceversion %s exists and is not referenced by a subscription", csv.Name)
		}
	}
	return c.client.Create(ctx, plan)
}

func (c *Catalog) followPlan(ctx context.Context, sub *v1alpha1.Subscription) error {
	plan := &v1alpha1.InstallPlan{}
	err := c.client.Get(ctx, client.ObjectKey{Namespace: sub.Namespace, Name: sub.Status.InstallPlanRef.Name}, plan)
	if apierrors.IsNotFound(err) {
		sub.Status.RemoveConditions(v1alpha1.SubscriptionInstallPlanPending)
		setCondition(sub, v1alpha1.SubscriptionCondition{
			Type:   v1alpha1.SubscriptionInstallPlanMissing,
			Status: corev1.ConditionTrue,
			Reason: v1alpha1.ReferencedInstallPlanNotFound,
		})
		return nil
	}
	if err != nil {
		return err
	}
	if err := c.syncPlan(ctx, sub, plan); err != nil {
		return err
	}
	sub.Status.RemoveConditions(v1alpha1.SubscriptionInstallPlanMissing)
	if plan.Status.Phase == v1alpha1.InstallPlanPhaseComplete {
		sub.Status.RemoveConditions(v1alpha1.SubscriptionInstallPlanPending)
		return nil
	}
	setCondition(sub, v1alpha1.SubscriptionCondition{
		Type:    v1alpha1.SubscriptionInstallPlanPending,
		Status:  corev1.ConditionTrue,
		Reason:  string(plan.Status.Phase),
		Message: plan.Status.GetCondition(v1alpha1.InstallPlanInstalled).Message,
	})
	return nil
}

// followCSV does not bring back a ClusterServiceVersion that was deleted. Nor does OLM.
func (c *Catalog) followCSV(ctx context.Context, sub *v1alpha1.Subscription) error {
	if sub.Status.CurrentCSV == "" {
		return nil
	}
	err := c.client.Get(ctx, client.ObjectKey{Namespace: sub.Namespace, Name: sub.Status.CurrentCSV}, &v1alpha1.ClusterServiceVersion{})
	if err != nil {
		sub.Status.State = v1alpha1.SubscriptionStateUpgradePending
		return client.IgnoreNotFound(err)
	}
	sub.Status.State = v1alpha1.SubscriptionStateAtLatest
	sub.Status.InstalledCSV = sub.Status.CurrentCSV
	return nil
}

// setCondition leaves a condition that says the same alone, so that its time stays.
func setCondition(sub *v1alpha1.Subscription, condition v1alpha1.SubscriptionCondition) {
	if condition.Equals(sub.Status.GetCondition(condition.Type)) {
		return
	}
	condition.LastTransitionTime = new(metav1.Now())
	sub.Status.SetCondition(condition)
}
