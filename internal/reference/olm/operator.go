package olm

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	operators "github.com/odhsim/odhsim/internal/api/operators/v1"
	"github.com/odhsim/odhsim/internal/controllers"
)

func (o olm) addOperatorController(mgr manager.Manager) error {
	toOperators := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) (requests []reconcile.Request) {
		for _, key := range keysOf(obj) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: strings.TrimPrefix(key, keyPrefix)}})
		}
		return requests
	})
	b := builder.ControllerManagedBy(mgr).For(&operators.Operator{})
	for _, kind := range componentKinds {
		// OLM lists Services but does not watch them.
		if kind.Kind != "Service" {
			b.Watches(api.Object(kind.GroupVersionKind, "", ""), toOperators)
		}
	}
	return b.Complete(controllers.Reconciler(func(ctx context.Context, key client.ObjectKey) error {
		return o.syncOperator(ctx, key.Name)
	}))
}

func (o olm) syncOperator(ctx context.Context, name string) error {
	members, err := o.find(ctx, byKey, Key(name))
	if err != nil {
		return err
	}
	operator := &operators.Operator{ObjectMeta: metav1.ObjectMeta{Name: name}}
	err = o.Get(ctx, client.ObjectKey{Name: name}, operator)
	if apierrors.IsNotFound(err) && len(members) > 0 {
		return o.createOperator(ctx, operator)
	}
	if err != nil {
		return err
	}
	components := &operators.Components{LabelSelector: &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: Key(name), Operator: metav1.LabelSelectorOpExists}},
	}}
	for _, member := range members {
		components.Refs = append(components.Refs, refTo(&member))
	}
	slices.SortFunc(components.Refs, func(a, b operators.Ref) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	if equality.Semantic.DeepEqual(components, operator.Status.Components) {
		return nil
	}
	operator.Status.Components = components
	return o.Status().Update(ctx, operator)
}

// createOperator creates an Operator with no status. The creation starts another pass, which lists its components.
func (o olm) createOperator(ctx context.Context, operator *operators.Operator) error {
	err := o.Create(ctx, operator)
	if apierrors.IsInvalid(err) {
		// A label's key may be no valid name, and no retry changes that.
		return reconcile.TerminalError(err)
	}
	return client.IgnoreAlreadyExists(err)
}

func refTo(obj *unstructured.Unstructured) operators.Ref {
	ref := operators.Ref{ObjectReference: corev1.ObjectReference{
		APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(),
	}}
	var status struct {
		// A ClusterServiceVersion's one condition is made of the top level of its status.
		operators.Condition
		Phase      string                `json:"phase"`
		Conditions []operators.Condition `json:"conditions"`
	}
	_ = api.Reshape(obj.Object["status"], &status)
	ref.Conditions = status.Conditions
	if obj.GroupVersionKind() == api.ClusterServiceVersion {
		status.Type = status.Phase
		status.Status = string(metav1.ConditionTrue)
		ref.Conditions = []operators.Condition{status.Condition}
	}
	return ref
}
