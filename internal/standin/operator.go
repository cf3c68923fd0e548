package standin

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controlplane"
)

// isOurs reports whether it falls to the stand-in to report on a module's object. A module's operator is known by its right
// to write that status. It must not be given, and its pod must be up, if the platform deploys one at all.
func (m *Modules) isOurs(ctx context.Context, obj client.Object, resource schema.GroupResource) (bool, error) {
	if m.given[resource] {
		return false, nil
	}
	for _, user := range m.Programs {
		isOperator, err := m.mayReport(ctx, user, obj, resource)
		if isOperator || err != nil {
			return false, err
		}
	}
	// The platform applies accounts and rights before a module's object, and Deployments after it.
	accounts, err := m.operatorAccounts(ctx, obj, resource)
	if err != nil {
		return false, err
	}
	if len(accounts) == 0 {
		// Either nobody could ever report, or the account has gone with its owner.
		return m.ownerStays(ctx, obj)
	}
	var deployments appsv1.DeploymentList
	if err := m.client.List(ctx, &deployments); err != nil {
		return false, err
	}
	isUp := false
	for _, deployment := range deployments.Items {
		pod := &deployment.Spec.Template.Spec
		if !slices.Contains(accounts, controlplane.ServiceAccountUser(deployment.Namespace, pod.ServiceAccountName)) {
			continue
		}
		if m.Runs(pod) {
			m.given[resource] = true
			return false, nil
		}
		isUp = isUp || deployment.Status.ReadyReplicas > 0
	}
	return isUp, nil
}

// ownerStays is true of an object that has no owner, too.
func (m *Modules) ownerStays(ctx context.Context, obj client.Object) (bool, error) {
	named := metav1.GetControllerOf(obj)
	if named == nil {
		return true, nil
	}
	owner := api.Object(api.Kind(named.APIVersion, named.Kind), "", "")
	if err := m.client.Get(ctx, client.ObjectKey{Name: named.Name}, owner); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return owner.GetUID() == named.UID && owner.GetDeletionTimestamp() == nil, nil
}

// operatorAccounts looks among the service accounts that have the same owner as the module's object.
func (m *Modules) operatorAccounts(ctx context.Context, obj client.Object, resource schema.GroupResource) ([]string, error) {
	var accounts corev1.ServiceAccountList
	if err := m.client.List(ctx, &accounts); err != nil {
		return nil, err
	}
	var users []string
	for _, account := range accounts.Items {
		if !haveOneOwner(obj, &account) {
			continue
		}
		user := controlplane.ServiceAccountUser(account.Namespace, account.Name)
		isOperator, err := m.mayReport(ctx, user, obj, resource)
		if err != nil {
			return nil, err
		}
		if isOperator {
			users = append(users, user)
		}
	}
	return users, nil
}

func haveOneOwner(a, b client.Object) bool {
	first := metav1.GetControllerOf(a)
	second := metav1.GetControllerOf(b)
	return first != nil && second != nil && first.UID == second.UID
}

func (m *Modules) mayReport(ctx context.Context, user string, obj client.Object, resource schema.GroupResource) (bool, error) {
	for _, verb := range []string{"update", "patch"} {
		write := &authorizationv1.ResourceAttributes{
			Verb:        verb,
			Group:       resource.Group,
			Resource:    resource.Resource,
			Subresource: "status",
			Name:        obj.GetName(),
		}
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: write}}
		if err := m.client.Create(ctx, review); err != nil || review.Status.Allowed {
			return review.Status.Allowed, err
		}
	}
	return false, nil
}
