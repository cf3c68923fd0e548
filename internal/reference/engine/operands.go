package engine

import (
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// DeploymentsAvailable is the condition that follows an object's Deployments.
const DeploymentsAvailable = "DeploymentsAvailable"

// The kinds that grant roles.
var (
	RoleBinding        = rbacv1.SchemeGroupVersion.WithKind("RoleBinding")
	ClusterRoleBinding = rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding")
)

// StandIn returns a Deployment of one small pod, in place of a real operand.
func StandIn(namespace, name string, podLabels, podAnnotations map[string]string) *unstructured.Unstructured {
	selector := map[string]string{"app.kubernetes.io/name": name}
	template := Label(&unstructured.Unstructured{}, podLabels)
	template.SetAnnotations(podAnnotations)
	Label(template, selector).Object["spec"] = Fields{"containers": []Fields{{
		"name": "manager", "image": "images.odhsim.test/" + name,
		"resources": Fields{"requests": Fields{"cpu": "10m", "memory": "64Mi"}},
	}}}
	return Object(api.Deployment, namespace, name, Fields{"spec": Fields{
		"replicas": 1, "selector": Fields{"matchLabels": selector}, "template": template.Object,
	}})
}

// CountDeployments sets DeploymentsAvailable from the Deployments in a namespace that carry the pass's label.
func (p *Pass) CountDeployments(ctx context.Context, namespace string) error {
	if p.Blind(namespace) {
		return Unmetf("error fetching list of deployments: unable to list: %s because of unknown namespace for the cache", namespace)
	}
	deployments := api.List(api.Deployment)
	if err := p.Cache.List(ctx, deployments, client.InNamespace(namespace), client.MatchingLabels{api.PartOfLabel: p.controller.name()}); err != nil {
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
		if readyReplicas, _, _ := unstructured.NestedInt64(deployment.Object, "status", "readyReplicas"); replicas > 0 && readyReplicas == replicas {
			ready++
		}
	}
	if ready > 0 && ready == len(counted) {
		p.True(DeploymentsAvailable)
	} else {
		p.False(DeploymentsAvailable, "DeploymentsNotReady", fmt.Sprintf("%d/%d deployments ready", ready, len(counted)))
	}
	return nil
}

// Binding grants a role to groups: in a namespace, or across the cluster if that is empty.
func Binding(namespace, name, role string, groups []string) *unstructured.Unstructured {
	kind, roleKind := RoleBinding, "Role"
	if namespace == "" {
		kind, roleKind = ClusterRoleBinding, "ClusterRole"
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
