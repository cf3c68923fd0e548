package addons

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/openshift"
)

// fields is a part of an object whose kind has no Go type here.
type fields = map[string]any

// condition gives an object's creation as the time of the transition, so that a status depends only on the present state.
func condition(obj *unstructured.Unstructured, conditionType string, holds bool, reason string) fields {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return fields{
		"type":               conditionType,
		"status":             string(status),
		"reason":             reason,
		"message":            "",
		"observedGeneration": obj.GetGeneration(),
		"lastTransitionTime": obj.GetCreationTimestamp().UTC().Format(time.RFC3339),
	}
}

// report replaces an object's status, unless it says all this already. It conflicts with any change since obj was read.
func report(ctx context.Context, c client.Client, obj *unstructured.Unstructured, status fields) error {
	if api.Contains(obj.Object["status"], status) {
		return nil
	}
	obj.Object["status"] = status
	return c.Status().Update(ctx, obj)
}

// A configuration is the kind that sets up one of OpenShift's operators, and carries its health.
type configuration struct{ kind string }

func (c configuration) addTo(mgr manager.Manager) error {
	pass := func(ctx context.Context, key client.ObjectKey) error { return c.sync(ctx, mgr.GetClient(), key) }
	return builder.ControllerManagedBy(mgr).For(blank(c.kind)).Complete(controllers.Reconciler(pass))
}

// sync leaves conditions that someone else has written, so that a test can make the operator look unwell.
func (c configuration) sync(ctx context.Context, cluster client.Client, key client.ObjectKey) error {
	obj := blank(c.kind)
	if err := cluster.Get(ctx, key, obj); err != nil {
		return err
	}
	conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
	if len(conditions) > 0 {
		return nil
	}
	healthy := []any{condition(obj, "Available", true, "AsExpected"), condition(obj, "Degraded", false, "AsExpected")}
	return report(ctx, cluster, obj, fields{"conditions": healthy})
}

func blank(kind string) *unstructured.Unstructured {
	return api.Object(openshift.MustAPI(kind).GVK(), "", "")
}
