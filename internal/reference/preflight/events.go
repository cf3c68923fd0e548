package preflight

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/controllers"
)

const announcedAnnotation = prefix + "created-event-sent"

func addPodFollower(mgr manager.Manager) error {
	follower := podFollower{Client: mgr.GetClient(), recorder: mgr.GetEventRecorder("kmm")}
	return builder.ControllerManagedBy(mgr).
		Named("build-sign-pods").
		For(&corev1.Pod{}).
		Complete(controllers.Reconciler(follower.follow))
}

// A podFollower tells a pod's owner how the pod fares, and removes the pod's finalizers once that is done.
type podFollower struct {
	client.Client
	recorder events.EventRecorder
}

// A podEvent is one thing that a pod's owner is told.
type podEvent struct{ severity, reason, verb string }

var podCreated = podEvent{corev1.EventTypeNormal, "Created", "created"}

var podEndings = map[corev1.PodPhase]podEvent{
	corev1.PodSucceeded: {corev1.EventTypeNormal, "Succeeded", "job succeeded"},
	corev1.PodFailed:    {corev1.EventTypeWarning, "Failed", "job failed"},
}

func (f podFollower) follow(ctx context.Context, key client.ObjectKey) error {
	pod := &corev1.Pod{}
	if err := f.Get(ctx, key, pod); err != nil {
		return err
	}
	reference := metav1.GetControllerOf(pod)
	podType := pod.Labels[podTypeLabel]
	if reference == nil || podType == "" {
		return nil
	}
	var owner v1beta2.PreflightValidation
	err := f.Get(ctx, client.ObjectKey{Name: reference.Name}, &owner)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	ownerGone := owner.UID != reference.UID

	var news []podEvent
	if !metav1.HasAnnotation(pod.ObjectMeta, announcedAnnotation) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, announcedAnnotation, "")
		news = append(news, podCreated)
	}
	ending, ended := podEndings[pod.Status.Phase]
	if ended || ownerGone {
		unreported := controllerutil.RemoveFinalizer(pod, eventFinalizer)
		if unreported {
			news = append(news, ending)
		}
	}
	released := false
	if pod.DeletionTimestamp != nil {
		released = controllerutil.RemoveFinalizer(pod, gcFinalizer)
	}
	if !released && len(news) == 0 {
		return nil
	}
	if err := f.Update(ctx, pod); err != nil {
		return err
	}
	if ownerGone {
		return nil
	}
	title := strings.ToUpper(podType[:1]) + podType[1:]
	kernel := pod.Labels[kernelLabel]
	for _, event := range news {
		f.recorder.Eventf(&owner, pod, event.severity, title+event.reason, title, "%s %s for kernel %s", title, event.verb, kernel)
	}
	return nil
}
