package migration

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	sizeAnnotation = "notebooks.opendatahub.io/last-size-selection"

	reasonSkipped    = "HardwareProfileMigrationSkipped"
	reasonServerless = "ServerlessMigrationSkipped"
)

var unqueuedEndings = map[string]string{
	api.Notebook.Kind.Kind:         " (add the label to the Workbench to fix; see RHOAIENG-50667)",
	api.InferenceService.Kind.Kind: " on the InferenceService",
}

// withoutProfile returns the workloads of a kind that name none.
func (m migration) withoutProfile(ctx context.Context, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	workloads := api.List(kind)
	err := engine.IgnoreAbsent(m.Client.List(ctx, workloads))
	hasProfile := func(workload unstructured.Unstructured) bool {
		return workload.GetAnnotations()[api.ProfileAnnotation] != ""
	}
	return slices.DeleteFunc(workloads.Items, hasProfile), err
}

func (m migration) attachNotebooks(ctx context.Context) error {
	notebooks, err := m.withoutProfile(ctx, api.Notebook.Kind)
	failures := []error{err}
	for _, notebook := range notebooks {
		profile := acceleratorProfileOf(&notebook, forNotebooks)
		chosen := notebook.GetAnnotations()[sizeAnnotation]
		isChosen := func(s size) bool { return s.name == chosen }
		if profile.Name == "" && chosen != "" && slices.ContainsFunc(m.config.notebookSizes, isChosen) {
			profile.Name = sizeProfileName(chosen, forNotebooks)
		}
		if profile.Name != "" {
			failures = append(failures, m.attach(ctx, &notebook, profile))
		}
	}
	return errors.Join(failures...)
}

// acceleratorProfileOf returns the successor of the AcceleratorProfile that an object names. Both fields may be empty.
func acceleratorProfileOf(obj *unstructured.Unstructured, u use) client.ObjectKey {
	annotations := obj.GetAnnotations()
	if annotations[api.AcceleratorAnnotation] == "" {
		return client.ObjectKey{}
	}
	name := slug(annotations[api.AcceleratorAnnotation]) + "-" + string(u)
	return client.ObjectKey{Namespace: annotations[api.AcceleratorNamespaceAnnotation], Name: name}
}

func (m migration) attachModels(ctx context.Context) error {
	models, err := m.withoutProfile(ctx, api.InferenceService.Kind)
	failures := []error{err}
	for _, model := range models {
		modes := []string{model.GetAnnotations()[api.DeploymentModeAnnotation], api.Text(&model, "status", "deploymentMode")}
		if slices.Contains(modes, "Serverless") {
			const format = "Skipping HardwareProfile migration for Serverless InferenceService %s " +
				"(Serverless mode not supported in RHOAI 3.x)"
			failures = append(failures, m.reportSkipped(ctx, &model, reasonServerless, fmt.Sprintf(format, model.GetName())))
			continue
		}
		failures = append(failures, m.attach(ctx, &model, m.profileOfModel(ctx, &model)))
	}
	return errors.Join(failures...)
}

// profileOfModel goes by the accelerator of the model's runtime, and else by the size that has exactly its resources.
func (m migration) profileOfModel(ctx context.Context, model *unstructured.Unstructured) client.ObjectKey {
	runtimeName := api.Text(model, "spec", "predictor", "model", "runtime")
	// A runtime that cannot be read counts as one without an accelerator.
	runtime, _ := engine.Find(ctx, m.Client, servingRuntimeKind, model.GetNamespace(), runtimeName)
	if runtime != nil && runtime.GetAnnotations()[api.AcceleratorAnnotation] != "" {
		return acceleratorProfileOf(runtime, forServing)
	}
	requests := amountAt(model, "spec", "predictor", "model", "resources", "requests")
	limits := amountAt(model, "spec", "predictor", "model", "resources", "limits")
	for _, s := range m.config.modelSizes {
		if requests != (amount{}) && s.requests == requests && s.limits == limits {
			return client.ObjectKey{Name: sizeProfileName(s.name, forServing)}
		}
	}
	return client.ObjectKey{Name: customServing}
}

// attach names a profile in a workload. The update goes through the webhooks, which then inject the profile.
func (m migration) attach(ctx context.Context, workload *unstructured.Unstructured, profile client.ObjectKey) error {
	unqueued, err := m.lacksQueue(ctx, workload)
	if err != nil {
		return err
	}
	if unqueued {
		const format = "Skipping HardwareProfile migration for %s %s: namespace is Kueue-managed but missing required label %q"
		message := fmt.Sprintf(format, workload.GetKind(), workload.GetName(), api.QueueLabel)
		return m.reportSkipped(ctx, workload, reasonSkipped, message+unqueuedEndings[workload.GetKind()])
	}
	namespace, err := m.namespaceOf(ctx, profile.Name, profile.Namespace, workload.GetNamespace(), m.namespace)
	if err != nil {
		return err
	}
	if namespace == "" {
		return m.reportSkipped(ctx, workload, reasonSkipped, "Skipping HardwareProfile annotation as it could not be located")
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		err := m.Client.Get(ctx, client.ObjectKeyFromObject(workload), workload)
		if err != nil {
			return err
		}
		naming := map[string]string{api.ProfileAnnotation: profile.Name, api.ProfileNamespaceAnnotation: namespace}
		workload.SetAnnotations(labels.Merge(workload.GetAnnotations(), naming))
		return m.Client.Update(ctx, workload)
	})
	if err != nil {
		return fmt.Errorf("failed to set HardwareProfile annotation for %s %s: %w", workload.GetKind(), workload.GetName(), err)
	}
	return nil
}

// lacksQueue reports whether the release passes a workload over, since the webhook for Kueue's label might refuse its update.
func (m migration) lacksQueue(ctx context.Context, workload *unstructured.Unstructured) (bool, error) {
	if !m.Release.Has(sparesUnqueued) || workload.GetLabels()[api.QueueLabel] != "" {
		return false, nil
	}
	namespace, err := engine.Find(ctx, m.Client, api.Namespace, "", workload.GetNamespace())
	return namespace != nil && engine.InKueue(namespace), err
}

// namespaceOf returns the first of some namespaces that has a profile, or "".
func (m migration) namespaceOf(ctx context.Context, profile string, candidates ...string) (string, error) {
	for _, namespace := range candidates {
		if namespace == "" {
			continue
		}
		found, err := engine.Find(ctx, m.Client, api.HardwareProfile, namespace, profile)
		if found != nil || err != nil {
			return namespace, err
		}
	}
	return "", nil
}

// reportSkipped writes the event itself, and not through a recorder, so that it is there by the time that the migration ends.
func (m migration) reportSkipped(ctx context.Context, workload *unstructured.Unstructured, reason, message string) error {
	return m.Client.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: workload.GetNamespace(), GenerateName: workload.GetName() + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: workload.GetAPIVersion(),
			Kind:       workload.GetKind(),
			Namespace:  workload.GetNamespace(),
			Name:       workload.GetName(),
			UID:        workload.GetUID(),
		},
		Type:          corev1.EventTypeWarning,
		Reason:        reason,
		Message:       message,
		LastTimestamp: metav1.Now(),
		Source:        corev1.EventSource{Component: "opendatahub-operator"},
	})
}
