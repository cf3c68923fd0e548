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

// A runner describes how one kind of workload gets its pods.
type runner struct {
	api.Workload
	// child is the kind that runs the pods. Its name is the workload's, followed by suffix.
	child  schema.GroupVersionKind
	suffix string
	// replicas is the path of the workload's number of pods, if it has one.
	replicas []string
}

var runners = []runner{
	{Workload: api.Notebook, child: api.Kind("apps/v1", "StatefulSet")},
	{Workload: api.InferenceService, child: api.Deployment, suffix: "-predictor", replicas: []string{"spec", "predictor", "minReplicas"}},
	{Workload: api.LLMInferenceService, child: api.Deployment, suffix: "-kserve", replicas: []string{"spec", "replicas"}},
}

// AddControllers adds a controller for each kind of workload.
func AddControllers(mgr manager.Manager) error {
	for _, r := range runners {
		pass := func(ctx context.Context, key client.ObjectKey) error {
			obj := api.Object(r.Kind, "", "")
			if err := mgr.GetCache().Get(ctx, key, obj); err != nil {
				return err
			}
			return r.reconcile(ctx, mgr.GetClient(), obj)
		}
		err := builder.ControllerManagedBy(mgr).
			Named(strings.ToLower(r.Kind.Kind)).
			For(api.Object(r.Kind, "", "")).
			Owns(api.Object(r.child, "", "")).
			Complete(controllers.Reconciler(pass))
		if err != nil {
			return fmt.Errorf("adding the controller for %s: %w", r.Kind.Kind, err)
		}
	}
	return nil
}

func (r runner) reconcile(ctx context.Context, c client.Client, obj *unstructured.Unstructured) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	child, err := r.childOf(obj)
	if err != nil {
		return r.report(ctx, c, obj, 0, "InvalidPod", err.Error())
	}
	err = applyChild(ctx, c, obj, child)
	switch {
	case apierrors.IsInvalid(err):
		return r.report(ctx, c, obj, 0, "InvalidPod", err.Error())
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil
	case err != nil:
		return err
	}
	ready, _, _ := unstructured.NestedInt64(child.Object, "status", "readyReplicas")
	wanted := r.wantedReplicas(obj)
	if ready == 0 || ready < wanted {
		return r.report(ctx, c, obj, ready, "PodsNotReady", fmt.Sprintf("%d of %d pods are ready", ready, wanted))
	}
	return r.report(ctx, c, obj, ready, "", "")
}

// applyChild applies child and what its pods need. Afterwards, child holds the server's answer.
func applyChild(ctx context.Context, c client.Client, workload, child *unstructured.Unstructured) error {
	if err := supplyAccount(ctx, c, workload); err != nil {
		return err
	}
	return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(child), client.FieldOwner(install.FieldOwner), client.ForceOwnership)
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
	typedTemplate := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
	var template map[string]any
	if err := api.Reshape(typedTemplate, &template); err != nil {
		return nil, err
	}
	spec := map[string]any{
		"replicas": r.wantedReplicas(obj),
		"template": template,
		"selector": map[string]any{"matchLabels": map[string]any{NameLabel: obj.GetName(), KindLabel: obj.GetKind()}},
	}
	// Both settings keep a pod that cannot be scheduled from holding up the one that replaces it.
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
		status["readyReplicas"] = ready
		status["containerState"] = map[string]any{}
	}
	if api.Contains(obj.Object["status"], status) {
		return nil
	}
	return c.Status().Patch(ctx, obj, install.MergePatch(map[string]any{"status": status}))
}
