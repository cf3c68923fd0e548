package workloads

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/install"
)

// applyChild has a Deployment or a StatefulSet run a group's pods.
func (p *pass) applyChild(ctx context.Context, group Group, count int64) (progress, error) {
	selector := selectorOf(p.workload, group.Name)
	spec := map[string]any{"replicas": count, "template": group.Template, "selector": metav1.LabelSelector{MatchLabels: selector}}
	// Both settings keep a pod that cannot be scheduled from holding up the one that replaces it.
	if p.kind.child == api.Deployment {
		spec["strategy"] = map[string]any{"type": "Recreate"}
	} else {
		spec["podManagementPolicy"] = "Parallel"
	}
	name := strings.TrimSuffix(p.workload.GetName()+"-"+group.Name, "-")
	child := api.Object(p.kind.child, p.workload.GetNamespace(), name)
	// Kueue goes by the labels of the child itself, and would send one that has none to the default queue.
	child.SetLabels(union(onlyKueues(group.Template.Labels), selector))
	child.SetOwnerReferences(ownedBy(p.workload))
	var plainSpec map[string]any
	err := api.Reshape(spec, &plainSpec)
	if err != nil {
		return progress{}, err
	}
	child.Object["spec"] = plainSpec
	configuration := client.ApplyConfigurationFromUnstructured(child)
	err = p.client.Apply(ctx, configuration, client.FieldOwner(install.FieldOwner), client.ForceOwnership)
	if err != nil {
		return progress{}, err
	}
	ready, _, _ := unstructured.NestedInt64(child.Object, "status", "readyReplicas")
	return progress{ready: ready, refused: api.StatusOf(child).Condition("ReplicaFailure") != nil}, nil
}

func (p *pass) removeSurplusChildren(ctx context.Context, plan Plan) error {
	children := api.List(p.kind.child)
	err := p.listOwn(ctx, children)
	if err != nil {
		return err
	}
	for _, child := range children.Items {
		isWanted := slices.ContainsFunc(plan.Groups, func(group Group) bool { return group.Name == child.GetLabels()[GroupLabel] })
		if isWanted || !metav1.IsControlledBy(&child, p.workload) {
			continue
		}
		err = p.client.Delete(ctx, &child)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
