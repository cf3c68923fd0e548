package bridge

import (
	"context"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/constants"
	jobconstants "sigs.k8s.io/kueue/pkg/controller/constants"
	podconstants "sigs.k8s.io/kueue/pkg/controller/jobs/pod/constants"
	podutil "sigs.k8s.io/kueue/pkg/util/pod"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/kueue"
)

// The API server calls these webhooks only for the namespaces that are managed.

// A podWebhook gates each new pod that must wait for Kueue.
type podWebhook struct{ *bridge }

func (w podWebhook) Default(ctx context.Context, pod *corev1.Pod) error {
	// A copy of another pod may come with that one's annotation.
	delete(pod.Annotations, jobAnnotation)
	jobName, err := w.jobOfNewPod(ctx, pod)
	if err != nil || jobName == "" {
		return err
	}
	if jobName == podGroup {
		if err := joinGroup(pod); err != nil {
			return err
		}
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, jobAnnotation, jobName)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, constants.ManagedByKueueLabelKey, constants.ManagedByKueueLabelValue)
	podutil.Gate(pod, podconstants.SchedulingGateName)
	// No gate can be added later, when it is known whether the flavor has a topology.
	podutil.Gate(pod, v1beta2.TopologySchedulingGate)
	return nil
}

// jobOfNewPod returns the value of a pod's jobAnnotation, or "" if it is not queued.
func (b *bridge) jobOfNewPod(ctx context.Context, pod *corev1.Pod) (string, error) {
	config, err := b.config(ctx)
	if err != nil {
		return "", err
	}
	ancestor, err := b.queuedAncestor(ctx, pod, config)
	if err != nil || ancestor != "" {
		return ancestor, err
	}
	isOfQueuedDeployment := pod.Annotations[podconstants.SuspendedByParentAnnotation] != "" && config.Manages(kueue.Deployment)
	if !isOfQueuedDeployment && !config.Manages(kueue.Pod) {
		return "", nil
	}
	if err := b.useDefaultQueue(ctx, pod); err != nil {
		return "", err
	}
	switch {
	case !mustWait(pod, config):
		return "", nil
	case pod.Labels[podconstants.GroupNameLabel] != "":
		return podGroup, nil
	}
	return onePod, nil
}

// useDefaultQueue sends an object that names no queue to the LocalQueue "default", if its namespace has one.
func (b *bridge) useDefaultQueue(ctx context.Context, obj client.Object) error {
	if obj.GetLabels()[api.QueueLabel] != "" {
		return nil
	}
	key := client.ObjectKey{Namespace: obj.GetNamespace(), Name: string(jobconstants.DefaultLocalQueueName)}
	if err := b.live.Get(ctx, key, &v1beta2.LocalQueue{}); err != nil {
		return client.IgnoreNotFound(err)
	}
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{api.QueueLabel: key.Name}))
	return nil
}

// admitOwner is the webhook for Deployments and for the owners' kinds.
func (b *bridge) admitOwner(ctx context.Context, request admission.Request) admission.Response {
	obj := &unstructured.Unstructured{}
	if err := obj.UnmarshalJSON(request.Object.Raw); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if err := b.prepareOwner(ctx, obj); err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	changed, err := obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, changed)
}

func (b *bridge) prepareOwner(ctx context.Context, obj *unstructured.Unstructured) error {
	framework := kueue.Deployment
	o, isOwner := ownerOfKind(obj.GetKind())
	if isOwner {
		framework = o.framework
	}
	config, err := b.config(ctx)
	if err != nil || !config.Manages(framework) {
		return err
	}
	ancestor, err := b.queuedAncestor(ctx, obj, config)
	if err != nil || ancestor != "" {
		return err
	}
	if err := b.useDefaultQueue(ctx, obj); err != nil {
		return err
	}
	switch {
	case !mustWait(obj, config):
		return nil
	case framework == kueue.Deployment:
		return passQueueToPods(obj)
	case framework == kueue.BatchJob:
		return unstructured.SetNestedField(obj.Object, true, o.suspend...)
	}
	return nil
}

// passQueueToPods has each pod of a Deployment queue by itself, under the Deployment's labels.
func passQueueToPods(deployment *unstructured.Unstructured) error {
	for _, label := range []string{api.QueueLabel, jobconstants.WorkloadPriorityClassLabel} {
		value := deployment.GetLabels()[label]
		if value == "" {
			continue
		}
		if err := unstructured.SetNestedField(deployment.Object, value, "spec", "template", "metadata", "labels", label); err != nil {
			return fmt.Errorf("labelling the pods: %w", err)
		}
	}
	mark := []string{"spec", "template", "metadata", "annotations", podconstants.SuspendedByParentAnnotation}
	return unstructured.SetNestedField(deployment.Object, "deployment", mark...)
}
