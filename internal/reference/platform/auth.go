package platform

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	services "github.com/odhsim/odhsim/internal/api/services/v1alpha1"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

// authController binds the groups of the Auth object to the platform's roles.
func authController() *engine.Controller {
	return &engine.Controller{
		Kind: api.Auth,
		Owns: []schema.GroupVersionKind{engine.RoleBinding, engine.ClusterRoleBinding},
		Watches: []engine.Watch{
			{Kind: api.DSCInitialization, Changes: engine.Edited},
			{Kind: api.Namespace, Objects: hasOtherAdminRole},
		},
		Run: reconcileAuth,
	}
}

// otherAdminRoles are those that administrators get outside the applications' namespace, in a release that has the capability.
var otherAdminRoles = []struct {
	capability      release.Capability
	namespace, name string
}{
	{"ingress-admin-role", engine.IngressNamespace, "admingroup-ingress"},
	{"maas-admin-role", "models-as-a-service", "admingroup-maas"},
	{"kuadrant-admin-role", "kuadrant-system", "admingroup-kuadrant"},
}

func hasOtherAdminRole(namespace client.Object) bool {
	for _, role := range otherAdminRoles {
		if role.namespace == namespace.GetName() {
			return true
		}
	}
	return false
}

// A grant binds groups to a role in a namespace, or across the cluster if that is empty.
type grant struct {
	namespace, name string
	groups          []string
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
	grants := []grant{
		{applications, "admingroup", auth.Spec.AdminGroups},
		{"", "admingroupcluster", auth.Spec.AdminGroups},
		{"", "allowedgroupcluster", auth.Spec.AllowedGroups},
	}
	for _, role := range otherAdminRoles {
		namespace, err := engine.Find(ctx, p.Cache, api.Namespace, "", role.namespace)
		if err != nil {
			return err
		}
		if p.Release.Has(role.capability) && namespace != nil && namespace.GetDeletionTimestamp() == nil {
			grants = append(grants, grant{role.namespace, role.name, auth.Spec.AdminGroups})
		}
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
