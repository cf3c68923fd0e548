// Package olm reconciles OLM's Operator, and spreads the labels that make objects its components.
package olm

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
)

const (
	keyPrefix = "operators.coreos.com/"
	// ManagedLabel set to "true" makes an object of most kinds visible to OLM.
	ManagedLabel = "olm.managed"
	copiedLabel  = "olm.copiedFrom"

	byKey   = "componentKey"
	byOwner = "owningCSV"
)

type componentKind struct {
	schema.GroupVersionKind
	// needsManaged is set if OLM sees only those objects of the kind that carry ManagedLabel.
	needsManaged bool
}

const rbac = "rbac.authorization.k8s.io/v1"

// componentKinds is in the order that refs are listed.
var componentKinds = []componentKind{
	{api.Kind("apiregistration.k8s.io/v1", "APIService"), true},
	{api.Kind(rbac, "ClusterRole"), true},
	{api.Kind(rbac, "ClusterRoleBinding"), true},
	{api.ClusterServiceVersion, false},
	{api.ConfigMap, true},
	{api.CRD, true},
	{api.Deployment, true},
	{api.InstallPlan, false},
	{api.Namespace, false},
	{api.OperatorCondition, false},
	{api.Kind(rbac, "Role"), true},
	{api.Kind(rbac, "RoleBinding"), true},
	{api.Kind("v1", "Secret"), false},
	{api.Kind("v1", "Service"), true},
	{api.Kind("v1", "ServiceAccount"), true},
	{api.Subscription, false},
}

// CacheFilters hides from the manager what OLM does not see.
func CacheFilters() map[client.Object]cache.ByObject {
	notCopied, _ := labels.NewRequirement(copiedLabel, selection.DoesNotExist, nil)
	managed := labels.SelectorFromSet(labels.Set{ManagedLabel: "true"})
	filters := map[client.Object]cache.ByObject{
		api.Object(api.ClusterServiceVersion, "", ""): {Label: labels.NewSelector().Add(*notCopied)},
	}
	for _, kind := range componentKinds {
		if kind.needsManaged {
			filters[api.Object(kind.GroupVersionKind, "", "")] = cache.ByObject{Label: managed}
		}
	}
	return filters
}

// indexes find components by the keys that they carry, and by the ClusterServiceVersions that own them.
var indexes = map[string]client.IndexerFunc{byKey: keysOf, byOwner: ownersOf}

// Key returns the label key of an Operator's components.
func Key(operator string) string {
	if len(operator) > validation.LabelValueMaxLength {
		operator = strings.TrimRight(operator[:validation.LabelValueMaxLength], "._-")
	}
	return keyPrefix + operator
}

func keysOf(obj client.Object) []string {
	var keys []string
	for key := range obj.GetLabels() {
		if strings.HasPrefix(key, keyPrefix) {
			keys = append(keys, key)
		}
	}
	return keys
}

type olm struct {
	client.Client
	cache client.Reader
}

// Add adds the controllers.
func Add(ctx context.Context, mgr manager.Manager) error {
	for _, kind := range componentKinds {
		for index, values := range indexes {
			if err := mgr.GetFieldIndexer().IndexField(ctx, api.Object(kind.GroupVersionKind, "", ""), index, values); err != nil {
				return fmt.Errorf("indexing the kind %s: %w", kind.Kind, err)
			}
		}
	}
	o := olm{Client: mgr.GetClient(), cache: mgr.GetCache()}
	if err := o.addOperatorController(mgr); err != nil {
		return fmt.Errorf("adding the Operator controller: %w", err)
	}
	if err := o.addAdoptionControllers(mgr); err != nil {
		return fmt.Errorf("adding the adoption controllers: %w", err)
	}
	return nil
}

// find returns the visible objects of every component kind that an index holds under a value.
func (o olm) find(ctx context.Context, index, value string) ([]unstructured.Unstructured, error) {
	var found []unstructured.Unstructured
	for _, kind := range componentKinds {
		list := api.List(kind.GroupVersionKind)
		if err := o.cache.List(ctx, list, client.MatchingFields{index: value}); err != nil {
			return nil, err
		}
		found = append(found, list.Items...)
	}
	return found, nil
}
