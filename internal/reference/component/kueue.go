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
	{Kind: api.OperatorCondition},
	{Kind: api.Auth, Changes: engine.Edited},
	{Kind: api.Namespace, Objects: engine.InKueue},
	{Kind: kind("Kueue")},
	{Kind: kind("ClusterQueue")},
	{Kind: kind("LocalQueue")},
	{Kind: kind("ResourceFlavor")},
	{Kind: clusterRole, Objects: engine.Named(viewerRole)},
}

var gpuFlavors = map[corev1.ResourceName]string{"amd.com/gpu": "amd-gpu-flavor", "nvidia.com/gpu": "nvidia-gpu-flavor"}

// requireKueueOperator takes the state that its message suggests in place of installing the operator.
func requireKueueOperator(suggested common.ManagementState) step {
	return func(ctx context.Context, p *pass) error {
		if p.specText("managementState") == string(common.Managed) {
			return engine.TerminalError("Kueue managementState Managed is not supported, please use Removed or Unmanaged")
		}
		version, err := p.OperatorVersion(ctx, "kueue-operator")
		if version != "" || err != nil {
			return err
		}
		return engine.TerminalErrorf("Kueue operator not installed, install it or change kueue component state to %s", suggested)
	}
}

func markDeploymentsAsInfo(_ context.Context, p *pass) error {
	p.SetFalseAsInfo(engine.DeploymentsAvailable, "", "")
	return nil
}

// createQueuesIfAsked creates only Kueue's configuration, unless the spec asks for the queues too.
func createQueuesIfAsked(ctx context.Context, p *pass) error {
	asked, _, _ := unstructured.NestedBool(p.Object.Object, "spec", "autoCreateQueues")
	if asked {
		return createQueues(ctx, p)
	}
	config, err := kueueConfig(ctx, p)
	if err != nil {
		return err
	}
	return p.CreateMissing(ctx, config)
}

// createQueues creates Kueue's configuration, and queues whose quota is all that the nodes offer. It changes none that exists.
func createQueues(ctx context.Context, p *pass) error {
	config, err := kueueConfig(ctx, p)
	if err != nil {
		return err
	}
	total, err := totalAllocatable(ctx, p)
	if err != nil {
		return err
	}
	objects := []*unstructured.Unstructured{config, resourceFlavor("default-flavor")}
	groups := []engine.Fields{resourceGroup("default-flavor", total, corev1.ResourceCPU, corev1.ResourceMemory)}
	for _, gpu := range slices.Sorted(maps.Keys(gpuFlavors)) {
		if _, advertised := total[gpu]; advertised {
			objects = append(objects, resourceFlavor(gpuFlavors[gpu]))
			groups = append(groups, resourceGroup(gpuFlavors[gpu], total, gpu))
		}
	}
	queue := engine.Object(kind("ClusterQueue"), "", p.specText("defaultClusterQueueName"), engine.Fields{"spec": engine.Fields{
		"namespaceSelector": engine.Fields{"matchLabels": engine.Fields{engine.KueueLabels[0]: "true"}},
		"resourceGroups":    groups,
	}})
	live, _ := engine.Find(ctx, p.Cache, queue.GroupVersionKind(), "", queue.GetName())
	if live != nil && !api.Contains(live.Object, queue.Object) {
		p.Defects.Hit(defects.QuotaFrozen, "ClusterQueue %q no longer matches the nodes", queue.GetName())
	}
	objects = append(objects, queue)
	if err := p.CreateMissing(ctx, objects...); err != nil {
		return err
	}
	return createLocalQueues(ctx, p)
}

func resourceFlavor(name string) *unstructured.Unstructured {
	return engine.Object(kind("ResourceFlavor"), "", name, engine.Fields{"spec": engine.Fields{}})
}

func resourceGroup(flavor string, total corev1.ResourceList, names ...corev1.ResourceName) engine.Fields {
	var quotas []engine.Fields
	for _, name := range names {
		quota := total[name]
		quotas = append(quotas, engine.Fields{"name": name, "nominalQuota": quota.String()})
	}
	return engine.Fields{"coveredResources": names, "flavors": []engine.Fields{{"name": flavor, "resources": quotas}}}
}

func totalAllocatable(ctx context.Context, p *pass) (corev1.ResourceList, error) {
	var nodes corev1.NodeList
	err := p.Server.List(ctx, &nodes)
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
	for _, namespace := range namespaces.Items {
		if !engine.InKueue(&namespace) || namespace.GetDeletionTimestamp() != nil {
			continue
		}
		if err := setAllKueueLabels(ctx, p, &namespace); err != nil {
			return err
		}
		spec := engine.Fields{"clusterQueue": p.specText("defaultClusterQueueName")}
		queue := engine.Object(kind("LocalQueue"), namespace.GetName(), p.specText("defaultLocalQueueName"), engine.Fields{"spec": spec})
		if err := p.CreateMissing(ctx, queue); err != nil {
			return err
		}
	}
	return nil
}

// setAllKueueLabels sets both of Kueue's labels on a namespace, even one that the user has set to "false".
func setAllKueueLabels(ctx context.Context, p *pass, namespace *unstructured.Unstructured) error {
	changes := map[string]string{}
	for _, label := range engine.KueueLabels {
		value := namespace.GetLabels()[label]
		if value == "false" {
			p.Defects.Hit(defects.KueueOptOutReverted, "namespace %q is put back", namespace.GetName())
		}
		if value != "true" {
			changes[label] = "true"
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return p.Client.Update(ctx, engine.AddLabels(namespace, changes))
}

func grantKueueRoles(ctx context.Context, p *pass) error {
	viewer, err := engine.Find(ctx, p.Cache, clusterRole, "", viewerRole)
	if viewer != nil && viewer.GetLabels()[batchUserLabel] != "true" {
		metadata := engine.Fields{"labels": engine.Fields{batchUserLabel: "true"}}
		err = p.Client.Patch(ctx, viewer, install.MergePatch(engine.Fields{"metadata": metadata}))
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	auth, err := p.Singleton(ctx, api.Auth)
	if auth == nil {
		return err
	}
	admins, _, _ := unstructured.NestedStringSlice(auth.Object, "spec", "adminGroups")
	return p.Apply(ctx, engine.Binding("", "kueue-admin-rolebinding", "kueue-batch-admin-role", admins))
}
