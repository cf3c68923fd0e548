package simulated

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/release"
)

// A follower upgrades the platform when the channel of its Subscription changes.
type follower struct {
	*Cluster
	subscription client.ObjectKey
	// settled is the channel that needs nothing more done: at first the one that the cluster started with.
	settled string
	tell    func(string)
}

// FollowChannel has each later change of the platform's channel upgrade it, as OLM would. tell is told of each step.
// The cluster must have no sessions from then on.
func (c *Cluster) FollowChannel(ctx context.Context, tell func(string)) error {
	flavour := c.Target.Flavour
	f := &follower{Cluster: c, subscription: client.ObjectKey{Namespace: flavour.OperatorNamespace, Name: flavour.Package}, tell: tell}
	subscription := api.Object(api.Subscription, "", "")
	err := c.Client.Get(ctx, f.subscription, subscription)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	f.settled = api.Text(subscription, "spec", "channel")
	toSubscription := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: f.subscription}}
	})
	isNear := predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetNamespace() == flavour.OperatorNamespace })
	return builder.ControllerManagedBy(c.standIns).
		Named("platform-channel").
		Watches(api.Object(api.Subscription, "", ""), toSubscription).
		Watches(api.Object(api.InstallPlan, "", ""), toSubscription).
		WithEventFilter(isNear).
		// A pass of package controllers would keep the cluster from ever being idle while it waits for just that.
		Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, client.IgnoreNotFound(f.follow(ctx))
		}))
}

// follow takes one step. That changes the Subscription's status, which leads to the next.
func (f *follower) follow(ctx context.Context) error {
	subscription := api.Object(api.Subscription, "", "")
	err := f.Client.Get(ctx, f.subscription, subscription)
	channel := api.Text(subscription, "spec", "channel")
	if err != nil || channel == f.settled {
		return err
	}
	next, err := f.nextOn(channel)
	if err != nil {
		return f.giveUp(ctx, subscription, "ResolutionFailed", err)
	}
	if next == nil {
		f.settled = channel
		return f.setStatus(ctx, subscription, map[string]any{"conditions": nil, "state": "AtLatestKnown"})
	}
	plan, err := f.planFor(ctx, subscription, *next)
	if err != nil || plan.Object["spec"].(map[string]any)["approved"] != true {
		return err
	}
	f.tell(fmt.Sprintf("Upgrading from %s to %s, on channel %s", f.CurrentPlatform(), next, channel))
	err = f.Upgrade(ctx, *next)
	if errors.As(err, new(*catalog.Refusal)) {
		unwritten := f.setStatus(ctx, plan, map[string]any{"phase": "Failed"})
		return errors.Join(unwritten, f.giveUp(ctx, subscription, "InstallPlanFailed", err))
	}
	if err != nil {
		f.End(err)
		return nil
	}
	err = f.Watcher().WaitUntilTakenOver(ctx)
	if err != nil {
		f.tell("warning: " + err.Error())
	}
	f.tell("Upgraded to " + next.String())
	return f.setStatus(ctx, plan, map[string]any{"phase": "Complete"})
}

// nextOn returns nil if the cluster has what the channel leads to.
func (f *follower) nextOn(channel string) (*Platform, error) {
	current, err := f.FirstPlatform()
	if err != nil {
		return nil, err
	}
	destination := Platform{Release: release.ForChannel(f.Target.Flavour.Name, channel)}
	switch {
	case f.options.Successor != nil:
		destination, err = PlatformOf(f.options.Successor)
	case current.File != nil:
		err = errors.New("a target's own operator is upgraded only to that of --to-target")
	case destination.Release == nil:
		err = fmt.Errorf("no operators found in channel %s of package %s", channel, f.Target.Flavour.Package)
	}
	if err != nil || destination.Version().Equals(f.CurrentPlatform().Version()) {
		return nil, err
	}
	route, err := f.CurrentPlatform().RouteTo(destination)
	if err != nil {
		return nil, err
	}
	return &route[0], nil
}

// planFor returns the InstallPlan of one step, and makes it if need be.
func (f *follower) planFor(
	ctx context.Context, subscription *unstructured.Unstructured, next Platform,
) (*unstructured.Unstructured, error) {
	plan := api.Object(api.InstallPlan, f.subscription.Namespace, "install-v"+next.Version().String())
	err := f.Client.Get(ctx, client.ObjectKeyFromObject(plan), plan)
	if client.IgnoreNotFound(err) != nil || err == nil {
		return plan, err
	}
	approval := "Automatic"
	phase := "Installing"
	if api.Text(subscription, "spec", "installPlanApproval") == "Manual" {
		approval = "Manual"
		phase = "RequiresApproval"
	}
	csv := f.Target.Flavour.Package + ".v" + next.Version().String()
	plan.Object["spec"] = map[string]any{"approval": approval, "approved": approval != "Manual", "clusterServiceVersionNames": []any{csv}}
	plan.Object["status"] = map[string]any{"phase": phase, "catalogSources": []any{api.Text(subscription, "spec", "source")}}
	err = install.Objects(ctx, f.Client, plan)
	if err != nil {
		return nil, err
	}
	if approval == "Manual" {
		f.tell(fmt.Sprintf("The upgrade to %s waits until the InstallPlan %s is approved", next, plan.GetName()))
	}
	reference := map[string]any{"kind": plan.GetKind(), "namespace": plan.GetNamespace(), "name": plan.GetName()}
	pending := map[string]any{"state": "UpgradePending", "currentCSV": csv, "installPlanRef": reference, "conditions": nil}
	return plan, f.setStatus(ctx, subscription, pending)
}

// giveUp says why a channel is not followed. The old operator goes on running, and another change of channel tries again.
func (f *follower) giveUp(ctx context.Context, subscription *unstructured.Unstructured, conditionType string, why error) error {
	f.settled = api.Text(subscription, "spec", "channel")
	f.tell(fmt.Sprintf("warning: staying on %s: %v", f.CurrentPlatform(), why))
	condition := map[string]any{"type": conditionType, "status": metav1.ConditionTrue, "message": why.Error()}
	return f.setStatus(ctx, subscription, map[string]any{"conditions": []any{condition}})
}

func (f *follower) setStatus(ctx context.Context, obj *unstructured.Unstructured, status map[string]any) error {
	return f.Client.Status().Patch(ctx, obj.DeepCopy(), install.MergePatch(map[string]any{"status": status}))
}
