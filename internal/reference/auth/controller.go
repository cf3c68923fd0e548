// Package auth binds the groups of the Auth object to the platform's roles.
package auth

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	services "github.com/odhsim/odhsim/internal/api/services/v1alpha1"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// Add adds the controller.
func Add(env *engine.Env) error {
	return env.Add(&engine.Controller{
		Kind:    api.Auth,
		Owns:    []schema.GroupVersionKind{engine.RoleBinding, engine.ClusterRoleBinding},
		Watches: []engine.Watch{{Kind: api.DSCInitialization, When: engine.Edited}},
		Run:     run,
	})
}

func run(ctx context.Context, p *engine.Pass) error {
	var auth services.Auth
	if err := api.Reshape(p.Object, &auth); err != nil {
		return err
	}
	applications, err := p.ApplicationsNamespace(ctx)
	if err != nil {
		return err
	}
	for _, grant := range []struct {
		namespace, name string
		groups          []string
	}{
		{applications, "admingroup", auth.Spec.AdminGroups},
		{engine.IngressNamespace, "admingroup-ingress", auth.Spec.AdminGroups},
		{"", "admingroupcluster", auth.Spec.AdminGroups},
		{"", "allowedgroupcluster", auth.Spec.AllowedGroups},
	} {
		role := "data-science-" + grant.name + "-role"
		if err := p.Apply(ctx, engine.Binding(grant.namespace, role+"binding", role, grant.groups)); err != nil {
			return err
		}
	}
	authentication, err := engine.Find(ctx, p.Client, openshift.MustAPI("Authentication").GVK(), "", "cluster")
	if authentication == nil {
		return err
	}
	if mode := api.Text(authentication, "spec", "type"); mode != "" && mode != "IntegratedOAuth" {
		return nil
	}
	return p.CreateOnly(ctx, engine.Object(openshift.MustAPI("Group").GVK(), "", p.Flavour.AdminGroup, engine.Fields{"users": []string{}}))
}
