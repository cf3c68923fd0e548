package workloads

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/install"
)

// StoppedAnnotation takes the pods of a workload away.
const StoppedAnnotation = "kubeflow-resource-stopped"

// A runner is how one kind of workload gets its pods.
type runner struct {
	api.Workload
	child    schema.GroupVersionKind
	suffix   string
	replicas []string
}

var runners = []runner{
	{Workload: api.Notebook, child: api.Kind("apps/v1", "StatefulSet")},
	{api.InferenceService, api.Deployment, "-predictor", []string{"spec", "predictor", "minReplicas"}},
	{api.LLMInferenceService, api.Deployment, "-kserve", []string{"spec", "replicas"}},
}

// AddControllers adds a controller for each kind of workload.
func AddControllers(mgr manager.Manager) error {
	for _, r := range runners {
		err := builder.ControllerManagedBy(mgr).Named(strings.ToLower(r.Kind.Kind)).
			For(api.Object(r.Kind, "", "")).Owns(api.Object(r.child, "", "")).
			Complete(controllers.Reconciler(func(ctx context.Context, key client.ObjectKey) error {
				return r.reconcile(ctx, mgr, key)
			}))
		if err != nil {
			return err
		}
	}
	return nil
}

func (r runner) reconcile(ctx context.Context, mgr manager.Manager, key client.ObjectKey) error {
	obj := api.Object(r.Kind, "", "")
	if err := mgr.GetCache().Get(ctx, key, obj); err != nil || obj.GetDeletionTimestamp() != nil {
		return err
	}
	child, err := r.childOf(obj)
	if err != nil {
		return r.report(ctx, mgr.GetClient(), obj, 0, "InvalidPod", err.Error())
	}
	err = supplyAccount(ctx, mgr.GetClient(), obj)
	if err == nil {
		err = mgr.GetClient().Apply(ctx, client.ApplyConfigurationFromUnstructured(child),
			client.FieldOwner(install.FieldOwner), client.ForceOwnership)
	}
	if apierrors.IsInvalid(err) {
		return r.report(ctx, mgr.GetClient(), obj, 0, "InvalidPod", err.Error())
	} else if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	} else if err != nil {
		return err
	}
	ready, _, _ := unstructured.NestedInt64(child.Object, "status", "readyReplicas")
	if wanted := r.wantedReplicas(obj); ready == 0 || ready < wanted {
		return r.report(ctx, mgr.GetClient(), obj, ready, "PodsNotReady", fmt.Sprintf("%d of %d pods are ready", ready, wanted))
	}
	return r.report(ctx, mgr.GetClient(), obj, ready, "", "")
}

func (r runner) wantedReplicas(obj *unstructured.Unstructured) int64 {
	if _, stopped := obj.GetAnnotations()[StoppedAnnotation]; stopped {
		return 0
	}
	if replicas, set, _ := unstructured.NestedInt64(obj.Object, r.replicas...); set {
		return replicas
	}
	return 1
}

func (r runner) childOf(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	pod, err := Pod(obj)
	if err != nil {
		return nil, err
	}
	var template map[string]any
	if err := api.Reshape(corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}, &template); err != nil {
		return nil, err
	}
	spec := map[string]any{
		"replicas": r.wantedReplicas(obj), "template": template,
		"selector": map[string]any{"matchLabels": map[string]any{NameLabel: obj.GetName(), KindLabel: obj.GetKind()}},
	}
	// Either way, a pod that cannot be placed does not hold up its successor.
	if r.child == api.Deployment {
		spec["strategy"] = map[string]any{"type": "Recreate"}
	} else {
		spec["podManagementPolicy"] = "Parallel"
	}
	child := api.Object(r.child, obj.GetNamespace(), obj.GetName()+r.suffix)
	child.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(obj, r.Kind)})
	child.Object["spec"] = spec
	return child, nil
}

// report writes the Ready condition, which is true when there is no reason.
func (r runner) report(ctx context.Context, c client.Client, obj *unstructured.Unstructured, ready int64, reason, message string) error {
	condition := map[string]any{"type": "Ready", "status": "True"}
	if reason != "" {
		condition = map[string]any{"type": "Ready", "status": "False", "reason": reason, "message": message}
	}
	status := map[string]any{"conditions": []any{condition}}
	if r.Kind == api.Notebook.Kind {
		status["readyReplicas"], status["containerState"] = ready, map[string]any{}
	}
	if api.Contains(obj.Object["status"], status) {
		return nil
	}
	return c.Status().Patch(ctx, obj, install.MergePatch(map[string]any{"status": status}))
}
