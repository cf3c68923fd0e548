package component

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	viewerRole     = "kueue-clusterqueue-viewer-role"
	batchUserLabel = "rbac.kueue.x-k8s.io/batch-user"
)

var clusterRole = api.Kind("rbac.authorization.k8s.io/v1", "ClusterRole")

var kueueWatches = []engine.Watch{
	{Kind: api.OperatorCondition}, {Kind: api.Auth, When: engine.Edited}, {Kind: api.Namespace, Only: engine.InKueue},
	{Kind: kind("Kueue")}, {Kind: kind("ClusterQueue")}, {Kind: kind("LocalQueue")}, {Kind: kind("ResourceFlavor")},
	{Kind: clusterRole, Only: engine.Named(viewerRole)},
}

var gpuFlavors = map[corev1.ResourceName]string{"amd.com/gpu": "amd-gpu-flavor", "nvidia.com/gpu": "nvidia-gpu-flavor"}

func requireKueueOperator(ctx context.Context, p *pass) error {
	if p.spec("managementState") == string(common.Managed) {
		return engine.Unmet("Kueue managementState Managed is not supported, please use Removed or Unmanaged")
	}
	version, err := p.OperatorVersion(ctx, "kueue-operator")
	if version != "" || err != nil {
		return err
	}
	return engine.Unmet("Kueue operator not installed, install it or change kueue component state to Managed")
}

func excuseDeployments(_ context.Context, p *pass) error {
	p.Inform(engine.DeploymentsAvailable, "", "")
	return nil
}

func createQueues(ctx context.Context, p *pass) error {
	config, err := kueueConfig(ctx, p)
	if err != nil {
		return err
	}
	total, err := totalAllocatable(ctx, p)
	if err != nil {
		return err
	}
	objects := []*unstructured.Unstructured{config}
	var groups []engine.Fields
	addGroup := func(flavor string, names ...corev1.ResourceName) {
		var quotas []engine.Fields
		for _, name := range names {
			quota := total[name]
			quotas = append(quotas, engine.Fields{"name": name, "nominalQuota": quota.String()})
		}
		groups = append(groups, engine.Fields{"coveredResources": names, "flavors": []engine.Fields{{"name": flavor, "resources": quotas}}})
		objects = append(objects, engine.Object(kind("ResourceFlavor"), "", flavor, engine.Fields{"spec": engine.Fields{}}))
	}
	addGroup("default-flavor", corev1.ResourceCPU, corev1.ResourceMemory)
	for _, gpu := range slices.Sorted(maps.Keys(gpuFlavors)) {
		if _, advertised := total[gpu]; advertised {
			addGroup(gpuFlavors[gpu], gpu)
		}
	}
	queue := engine.Object(kind("ClusterQueue"), "", p.spec("defaultClusterQueueName"), engine.Fields{"spec": engine.Fields{
		"namespaceSelector": engine.Fields{"matchLabels": engine.Fields{engine.KueueLabels[0]: "true"}}, "resourceGroups": groups,
	}})
	if live, _ := engine.Find(ctx, p.Cache, queue.GroupVersionKind(), "", queue.GetName()); live != nil && !api.Contains(live.Object, queue.Object) {
		p.Defects.Hit(defects.QuotaFrozen, "ClusterQueue %q no longer matches the nodes", queue.GetName())
	}
	if err := p.CreateOnly(ctx, append(objects, queue)...); err != nil {
		return err
	}
	return createLocalQueues(ctx, p)
}

func totalAllocatable(ctx context.Context, p *pass) (corev1.ResourceList, error) {
	var nodes corev1.NodeList
	err := p.Manager.GetAPIReader().List(ctx, &nodes)
	total := corev1.ResourceList{}
	for _, node := range nodes.Items {
		for name, quantity := range node.Status.Allocatable {
			sum := total[name]
			sum.Add(quantity)
			total[name] = sum
		}
	}
	return total, err
}

func createLocalQueues(ctx context.Context, p *pass) error {
	namespaces := api.List(api.Namespace)
	if err := p.Cache.List(ctx, namespaces); err != nil {
		return err
	}
	both := engine.Fields{"metadata": engine.Fields{"labels": engine.Fields{engine.KueueLabels[0]: "true", engine.KueueLabels[1]: "true"}}}
	for _, namespace := range namespaces.Items {
		if !engine.InKueue(&namespace) || namespace.GetDeletionTimestamp() != nil {
			continue
		}
		if !api.Contains(namespace.Object, both) {
			if slices.ContainsFunc(engine.KueueLabels, func(label string) bool { return namespace.GetLabels()[label] == "false" }) {
				p.Defects.Hit(defects.KueueOptOutReverted, "namespace %q is put back", namespace.GetName())
			}
			if err := p.Client.Update(ctx, engine.Label(&namespace, map[string]string{engine.KueueLabels[0]: "true", engine.KueueLabels[1]: "true"})); err != nil {
				return err
			}
		}
		err := p.CreateOnly(ctx, engine.Object(kind("LocalQueue"), namespace.GetName(), p.spec("defaultLocalQueueName"), engine.Fields{
			"spec": engine.Fields{"clusterQueue": p.spec("defaultClusterQueueName")},
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

func grantKueueRoles(ctx context.Context, p *pass) error {
	viewer, err := engine.Find(ctx, p.Cache, clusterRole, "", viewerRole)
	if viewer != nil && viewer.GetLabels()[batchUserLabel] != "true" {
		err = p.Client.Patch(ctx, viewer, install.MergePatch(engine.Fields{"metadata": engine.Fields{"labels": engine.Fields{batchUserLabel: "true"}}}))
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	auth, err := p.Only(ctx, api.Auth)
	if auth == nil {
		return err
	}
	admins, _, _ := unstructured.NestedStringSlice(auth.Object, "spec", "adminGroups")
	return p.Apply(ctx, engine.Binding("", "kueue-admin-rolebinding", "kueue-batch-admin-role", admins))
}
