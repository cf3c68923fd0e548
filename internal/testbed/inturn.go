package testbed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/capacity"
	"github.com/odhsim/odhsim/internal/manifest"
)

// longestTurn is how long a workload about which the cluster decides nothing more may hold up the next.
const longestTurn = 10 * time.Second

var operatorGroup = api.Kind("operators.coreos.com/v1", "OperatorGroup")

// ApplyInTurn is ApplyAll for a simulated cluster. The workloads come last, each once the cluster has decided about those
// before it, so the same ones get what is scarce as in a check.
func ApplyInTurn(ctx context.Context, cluster Cluster, objects []manifest.Object) error {
	var competing, others []manifest.Object
	for _, obj := range objects {
		if capacity.IsWorkloadKind(obj.GroupVersionKind().GroupKind()) {
			competing = append(competing, obj)
		} else {
			others = append(others, obj)
		}
	}
	if len(competing) == 0 {
		return ApplyAll(ctx, cluster, objects)
	}
	err := installKueueFirst(ctx, cluster, others)
	if err != nil {
		return fmt.Errorf("installing Kueue: %w", err)
	}
	err = ApplyAll(ctx, cluster, append(others, competing[0]))
	if err != nil {
		return err
	}
	ctx, stopFollowing := context.WithCancel(ctx)
	defer stopFollowing()
	follower := capacity.Follow(ctx, cluster.About().Client, longestTurn)
	for _, workload := range competing[1:] {
		_, err = follower.Settled(ctx)
		if err != nil {
			return err
		}
		err = ApplyAll(ctx, cluster, []manifest.Object{workload})
		if err != nil {
			return err
		}
	}
	return nil
}

// installKueueFirst sees a Subscription to Kueue through, since a pod that is made earlier gets past its queue. Like a
// missing namespace, a missing OperatorGroup is supplied.
func installKueueFirst(ctx context.Context, cluster Cluster, objects []manifest.Object) error {
	i := slices.IndexFunc(objects, subscribesToKueue)
	if i < 0 {
		return nil
	}
	subscription := objects[i]
	namespace := subscription.GetNamespace()
	needed := slices.DeleteFunc(slices.Clone(objects), func(obj manifest.Object) bool {
		return obj.GetKind() != operatorGroup.Kind || obj.GetNamespace() != namespace
	})
	info := cluster.About()
	existing, err := await.Query{Kind: operatorGroup, Namespace: namespace}.List(ctx, info.Client)
	if err != nil {
		return err
	}
	if len(needed) == 0 && len(existing.Items) == 0 {
		group := api.Object(operatorGroup, namespace, "kueue-operator")
		needed = append(needed, manifest.Object{Unstructured: group, Source: subscription.Source})
	}
	err = ApplyAll(ctx, cluster, append(needed, subscription))
	if err != nil {
		return err
	}
	// A Subscription that cannot be resolved says so itself, and the cluster is still of use.
	limited, cancel := context.WithTimeout(ctx, info.Target.Timeout)
	defer cancel()
	_ = await.Until(limited, info.Client, await.Query{Kind: api.ClusterServiceVersion, Namespace: namespace}, hasKueue)
	return context.Cause(ctx)
}

func subscribesToKueue(obj manifest.Object) bool {
	isAutomatic := api.Text(obj.Unstructured, "spec", "installPlanApproval") != "Manual"
	isKueue := obj.GroupVersionKind() == api.Subscription && api.Text(obj.Unstructured, "spec", "name") == "kueue-operator"
	return isKueue && isAutomatic && obj.GetNamespace() != ""
}

func hasKueue(csvs []unstructured.Unstructured) error {
	for _, csv := range csvs {
		if strings.HasPrefix(csv.GetName(), "kueue-operator.") && api.Text(&csv, "status", "phase") == "Succeeded" {
			return nil
		}
	}
	return errors.New("no ClusterServiceVersion of Kueue has succeeded")
}
