package engine

import (
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fieldpath"
)

// DeploymentsAvailable is the condition that follows an object's Deployments.
const DeploymentsAvailable = "DeploymentsAvailable"

// The kinds that grant roles.
var (
	RoleBinding        = rbacv1.SchemeGroupVersion.WithKind("RoleBinding")
	ClusterRoleBinding = rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding")
)

// StandInDeployment returns a Deployment of one small pod, in place of a real operand.
func StandInDeployment(namespace, name string, podLabels, podAnnotations map[string]string) *unstructured.Unstructured {
	selector := map[string]string{"app.kubernetes.io/name": name}
	container := Fields{
		"name":      "manager",
		"image":     "images.odhsim.test/" + name,
		"resources": Fields{"requests": Fields{"cpu": "10m", "memory": "64Mi"}},
	}
	template := &unstructured.Unstructured{}
	AddLabels(template, podLabels)
	AddLabels(template, selector)
	template.SetAnnotations(podAnnotations)
	template.Object["spec"] = Fields{"containers": []Fields{container}}
	spec := Fields{"replicas": 1, "selector": Fields{"matchLabels": selector}, "template": template.Object}
	return Object(api.Deployment, namespace, name, Fields{"spec": spec})
}

// AddToSelector has a Deployment select, and give its pods, some more labels.
func AddToSelector(deployment *unstructured.Unstructured, more map[string]string) {
	for key, value := range more {
		_ = unstructured.SetNestedField(deployment.Object, value, "spec", "selector", "matchLabels", key)
		_ = unstructured.SetNestedField(deployment.Object, value, "spec", "template", "metadata", "labels", key)
	}
}

// makeWay deletes a Deployment that an earlier release has left, and that cannot be changed into the wanted one.
// It reports whether it has.
func (p *Pass) makeWay(ctx context.Context, wanted, live *unstructured.Unstructured) (bool, error) {
	owner := metav1.GetControllerOf(live)
	hasOtherComponent := owner != nil && owner.APIVersion == api.ComponentGroup.String() && owner.Kind != p.controller.Kind.Kind
	selector := fieldpath.Path{"spec", "selector"}
	hasOtherSelector := !equality.Semantic.DeepEqual(selector.In(wanted.Object), selector.In(live.Object))
	isOlder := live.GetAnnotations()[stampPrefix+"version"] != p.Installed.Version.String()
	if !isOlder || owner == nil || !hasOtherComponent && !hasOtherSelector {
		return false, nil
	}
	if hasOtherSelector && p.Defects.Hit(defects.SelectorBlocksUpgrade, "Deployment %q has another selector", live.GetName()) {
		return false, nil
	}
	uid := live.GetUID()
	return true, client.IgnoreNotFound(p.Client.Delete(ctx, live, client.Preconditions{UID: &uid}))
}

// CountDeployments sets DeploymentsAvailable from the Deployments in a namespace that carry the pass's label.
func (p *Pass) CountDeployments(ctx context.Context, namespace string) error {
	if p.OutsideCache(namespace) {
		return TerminalErrorf(
			"error fetching list of deployments: unable to list: %s because of unknown namespace for the cache", namespace)
	}
	deployments := api.List(api.Deployment)
	ours := client.MatchingLabels{api.PartOfLabel: p.controller.name()}
	if err := p.Cache.List(ctx, deployments, client.InNamespace(namespace), ours); err != nil {
		return err
	}
	// One that was applied a moment ago counts, although the cache has yet to see it.
	counted := map[string]bool{}
	for id := range p.applied {
		if id.kind == api.Deployment && id.Namespace == namespace {
			counted[id.Name] = true
		}
	}
	ready := 0
	for _, deployment := range deployments.Items {
		counted[deployment.GetName()] = true
		replicas, _, _ := unstructured.NestedInt64(deployment.Object, "status", "replicas")
		readyReplicas, _, _ := unstructured.NestedInt64(deployment.Object, "status", "readyReplicas")
		if replicas > 0 && readyReplicas == replicas {
			ready++
		}
	}
	if ready > 0 && ready == len(counted) {
		p.SetTrue(DeploymentsAvailable)
	} else {
		p.SetFalse(DeploymentsAvailable, "DeploymentsNotReady", fmt.Sprintf("%d/%d deployments ready", ready, len(counted)))
	}
	return nil
}

// Binding grants a role to groups: in a namespace, or across the cluster if that is empty.
func Binding(namespace, name, role string, groups []string) *unstructured.Unstructured {
	kind := RoleBinding
	roleKind := "Role"
	if namespace == "" {
		kind = ClusterRoleBinding
		roleKind = "ClusterRole"
	}
	content := Fields{"roleRef": rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: roleKind, Name: role}}
	var subjects []rbacv1.Subject
	for _, group := range groups {
		subjects = append(subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: group})
	}
	if len(subjects) > 0 {
		content["subjects"] = subjects
	}
	return Object(kind, namespace, name, content)
}
