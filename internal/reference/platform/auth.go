package platform

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	services "github.com/odhsim/odhsim/internal/api/services/v1alpha1"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// authController binds the groups of the Auth object to the platform's roles.
func authController() *engine.Controller {
	return &engine.Controller{
		Kind:    api.Auth,
		Owns:    []schema.GroupVersionKind{engine.RoleBinding, engine.ClusterRoleBinding},
		Watches: []engine.Watch{{Kind: api.DSCInitialization, Changes: engine.Edited}},
		Run:     reconcileAuth,
	}
}

func reconcileAuth(ctx context.Context, p *engine.Pass) error {
	var auth services.Auth
	if err := api.Reshape(p.Object, &auth); err != nil {
		return err
	}
	applications, err := p.ApplicationsNamespace(ctx)
	if err != nil {
		return err
	}
	grants := []struct {
		namespace, name string
		groups          []string
	}{
		{applications, "admingroup", auth.Spec.AdminGroups},
		{engine.IngressNamespace, "admingroup-ingress", auth.Spec.AdminGroups},
		{"", "admingroupcluster", auth.Spec.AdminGroups},
		{"", "allowedgroupcluster", auth.Spec.AllowedGroups},
	}
	for _, grant := range grants {
		role := "data-science-" + grant.name + "-role"
		if err := p.Apply(ctx, engine.Binding(grant.namespace, role+"binding", role, grant.groups)); err != nil {
			return err
		}
	}
	return createAdminGroup(ctx, p)
}

// createAdminGroup creates the flavour's group of administrators, if the cluster keeps its own groups.
func createAdminGroup(ctx context.Context, p *engine.Pass) error {
	authentication, err := engine.Find(ctx, p.Client, openshift.MustAPI("Authentication").GVK(), "", "cluster")
	if authentication == nil {
		return err
	}
	mode := api.Text(authentication, "spec", "type")
	if mode != "" && mode != "IntegratedOAuth" {
		return nil
	}
	group := engine.Object(openshift.MustAPI("Group").GVK(), "", p.Flavour.AdminGroup, engine.Fields{"users": []string{}})
	return p.CreateMissing(ctx, group)
}
