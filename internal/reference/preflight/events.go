package preflight

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/controllers"
)

const announcedAnnotation = prefix + "created-event-sent"

// addPodFollower tells a pod's owner how the pod fares, and lets the pod go once that is done.
func addPodFollower(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("build-sign-pods").For(&corev1.Pod{}).
		Complete(controllers.Reconciler(func(ctx context.Context, key client.ObjectKey) error {
			var pod corev1.Pod
			err := mgr.GetClient().Get(ctx, key, &pod)
			if err == nil {
				err = follow(ctx, mgr, &pod)
			}
			return err
		}))
}

func follow(ctx context.Context, mgr manager.Manager, pod *corev1.Pod) error {
	reference, podType := metav1.GetControllerOf(pod), pod.Labels[PodTypeLabel]
	if reference == nil || podType == "" {
		return nil
	}
	var owner v1beta2.PreflightValidation
	if err := mgr.GetClient().Get(ctx, client.ObjectKey{Name: reference.Name}, &owner); client.IgnoreNotFound(err) != nil {
		return err
	}
	ownerGone := owner.UID != reference.UID

	type event struct{ severity, reason, verb string }
	var events []event
	if _, announced := pod.Annotations[announcedAnnotation]; !announced {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, announcedAnnotation, "")
		events = append(events, event{corev1.EventTypeNormal, "Created", "created"})
	}
	ending, ended := map[corev1.PodPhase]event{
		corev1.PodSucceeded: {corev1.EventTypeNormal, "Succeeded", "job succeeded"},
		corev1.PodFailed:    {corev1.EventTypeWarning, "Failed", "job failed"},
	}[pod.Status.Phase]
	if (ended || ownerGone) && controllerutil.RemoveFinalizer(pod, eventFinalizer) {
		events = append(events, ending)
	}
	if released := pod.DeletionTimestamp != nil && controllerutil.RemoveFinalizer(pod, gcFinalizer); !released && len(events) == 0 {
		return nil
	}
	if err := mgr.GetClient().Update(ctx, pod); err != nil || ownerGone {
		return err
	}
	title := strings.ToUpper(podType[:1]) + podType[1:]
	for _, e := range events {
		mgr.GetEventRecorder("kmm").Eventf(&owner, pod, e.severity, title+e.reason, title, "%s %s for kernel %s", title, e.verb, pod.Labels[kernelLabel])
	}
	return nil
}
