package check

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/catalog"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/openshift"
)

const (
	kueuePackage = "kueue-operator"
	// kueueManagedLabel puts a namespace under Kueue.
	kueueManagedLabel = "kueue.openshift.io/managed"
)

// queueSettings are Kueue's kinds that have no namespace, each after those that it names.
var queueSettings = []schema.GroupKind{
	{Group: "kueue.openshift.io", Kind: "Kueue"},
	{Group: kueueGroup, Kind: "WorkloadPriorityClass"},
	{Group: kueueGroup, Kind: "Topology"},
	{Group: kueueGroup, Kind: "AdmissionCheck"},
	resourceFlavor,
	{Group: kueueGroup, Kind: "Cohort"},
	clusterQueue,
}

// supplyQueues sets Kueue up if it would manage one of the workloads, and returns once it has taken in every ClusterQueue.
func (c *checker) supplyQueues(ctx context.Context) error {
	if !slices.ContainsFunc(c.placings, func(p *placing) bool { return c.isUnderKueue(ctx, p.entry.sent.GetNamespace()) }) {
		return nil
	}
	runs, err := c.supplyKueue(ctx)
	if err != nil || !runs {
		return err
	}
	for _, kind := range queueSettings {
		// Another part of the tree may be another cluster's, so its queues count only if this one has none.
		objects := c.tree.present[kind]
		if len(c.tree.present[clusterQueue]) == 0 {
			objects = c.tree.anywhere(kind)
		}
		err = c.applyAllSupport(ctx, objects)
		if err != nil {
			return err
		}
	}
	// The platform may make queues of its own, and Kueue starts again if its configuration has changed.
	err = c.WaitUntilSteady(ctx)
	if err != nil {
		return err
	}
	return c.Await(ctx, await.Query{Kind: clusterQueue.WithVersion("v1beta2")}, queuesAreSeen)
}

func (c *checker) isUnderKueue(ctx context.Context, name string) bool {
	namespace := c.Read(ctx, api.Object(api.Namespace, "", name))
	return namespace.Err == nil && namespace.Object.GetLabels()[kueueManagedLabel] == "true"
}

// supplyKueue installs Kueue if the input subscribes to it or has queues, and reports whether the cluster has it.
func (c *checker) supplyKueue(ctx context.Context) (bool, error) {
	operator, err := openshift.PrerequisiteNamed(kueuePackage)
	if err != nil {
		return false, err
	}
	installed, err := catalog.InstalledCSV(ctx, c.Client, operator)
	if err != nil || installed != "" {
		return installed != "", err
	}
	subscriptions := c.tree.anywhere(api.Subscription.GroupKind())
	i := slices.IndexFunc(subscriptions, func(obj manifest.Object) bool {
		return api.Text(obj.Unstructured, "spec", "name") == kueuePackage
	})
	if i >= 0 {
		return true, c.subscribe(ctx, subscriptions[i])
	}
	if len(c.tree.anywhere(clusterQueue))+len(c.tree.anywhere(localQueue)) == 0 {
		return false, nil
	}
	c.note("%s counts as installed, since the input has queues", operator.Name)
	return true, c.Install(ctx, operator)
}

func queuesAreSeen(queues []unstructured.Unstructured) error {
	for _, queue := range queues {
		active := api.StatusOf(&queue).Condition("Active")
		if active == nil || active.ObservedGeneration < queue.GetGeneration() {
			return fmt.Errorf("Kueue has not looked at the ClusterQueue %s", queue.GetName())
		}
	}
	return nil
}
