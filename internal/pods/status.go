package pods

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// longestStart is how long a pod that is on its way up keeps the target from counting as idle.
const longestStart = 30 * time.Second

// report writes the pod's status whenever it changes, and removes a deleted pod once its programs have ended.
func (p *pod) report() {
	work := workMarker{hold: p.runtime.host.Plane.Audit.Hold}
	defer work.set(false)
	patience := time.After(longestStart)
	var written corev1.PodStatus
	for {
		changed := p.stateChanged.next()
		status := p.status(written)
		work.set(patience != nil && isOnItsWay(status))
		var again <-chan time.Time
		if err := p.publish(status, written); err != nil {
			again = time.After(retryPause)
		} else {
			written = status
		}
		select {
		case <-changed:
		case <-again:
		case <-patience:
			patience = nil
		case <-p.alive.Done():
			return
		}
	}
}

// A workMarker tells the waits that a pod is at work, although it makes no request.
type workMarker struct {
	hold    func() (release func())
	release func()
}

func (w *workMarker) set(working bool) {
	switch {
	case working && w.release == nil:
		w.release = w.hold()
	case !working && w.release != nil:
		w.release()
		w.release = nil
	}
}

// isOnItsWay reports whether a pod is neither ready nor held up.
func isOnItsWay(status corev1.PodStatus) bool {
	heldUp := func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.State.Waiting.Message != "" }
	unready := func(c corev1.ContainerStatus) bool { return !c.Ready }
	all := slices.Concat(status.InitContainerStatuses, status.ContainerStatuses)
	return !api.HasEnded(status.Phase) && slices.ContainsFunc(all, unready) && !slices.ContainsFunc(all, heldUp)
}

func (p *pod) publish(status, written corev1.PodStatus) error {
	server := p.runtime.host.Client
	latest := p.latest.Load().DeepCopy()
	// Somebody else may have ended the pod, and then its status is theirs.
	if !equality.Semantic.DeepEqual(status, written) && !api.HasEnded(latest.Status.Phase) {
		// The UID keeps the patch off a new pod of the same name.
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": p.UID}, "status": status})
		if err != nil {
			return err
		}
		if err := server.Status().Patch(p.alive, latest, client.RawPatch(types.StrategicMergePatchType, patch)); err != nil {
			return err
		}
	}
	if latest.DeletionTimestamp == nil || !api.HasEnded(status.Phase) {
		return nil
	}
	return client.IgnoreNotFound(server.Delete(p.alive, latest, client.GracePeriodSeconds(0), client.Preconditions{UID: &p.UID}))
}

// status returns the part of the pod's status that is the kubelet's. A condition that is as before keeps its time.
func (p *pod) status(before corev1.PodStatus) corev1.PodStatus {
	ended := p.hasEnded()
	address := p.address.String()
	status := corev1.PodStatus{StartTime: &p.started, PodIP: address, PodIPs: []corev1.PodIP{{IP: address}}}
	initialized := true
	for _, c := range p.containers {
		shown := c.state().ContainerStatus
		if c.role != mainRole {
			initialized = initialized && c.letsNextStart()
			status.InitContainerStatuses = append(status.InitContainerStatuses, shown)
			continue
		}
		if !initialized && shown.State.Waiting != nil && shown.State.Waiting.Message == "" {
			shown.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
		}
		status.ContainerStatuses = append(status.ContainerStatuses, shown)
	}
	status.Phase = phaseOf(status.ContainerStatuses, ended)
	ready := p.isReady()
	status.Conditions = []corev1.PodCondition{
		condition(before, corev1.PodInitialized, initialized || status.Phase == corev1.PodRunning || status.Phase == corev1.PodSucceeded),
		condition(before, corev1.ContainersReady, ready),
		condition(before, corev1.PodReady, ready),
	}
	return status
}

func (p *pod) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func phaseOf(containers []corev1.ContainerStatus, ended bool) corev1.PodPhase {
	neverRan := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.LastTerminationState.Terminated == nil
	}
	didNotSucceed := func(c corev1.ContainerStatus) bool {
		return c.State.Terminated == nil || c.State.Terminated.ExitCode != 0
	}
	switch {
	case ended && slices.ContainsFunc(containers, didNotSucceed):
		return corev1.PodFailed
	case ended:
		return corev1.PodSucceeded
	case slices.ContainsFunc(containers, neverRan):
		return corev1.PodPending
	}
	return corev1.PodRunning
}

func condition(before corev1.PodStatus, kind corev1.PodConditionType, holds bool) corev1.PodCondition {
	value := corev1.ConditionFalse
	if holds {
		value = corev1.ConditionTrue
	}
	for _, earlier := range before.Conditions {
		if earlier.Type == kind && earlier.Status == value {
			return earlier
		}
	}
	return corev1.PodCondition{Type: kind, Status: value, LastTransitionTime: metav1.Now()}
}

// noteEvent leaves a warning that kubectl describe shows. The same message is noted only once.
func (p *pod) noteEvent(reason, message string) {
	now := metav1.Now()
	name := fmt.Sprintf("%s.%08x", p.UID, crc32.ChecksumIEEE([]byte(message)))
	_ = p.runtime.host.Client.Create(p.alive, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: p.Namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: p.Namespace, Name: p.Name, UID: p.UID},
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        message,
		Source:         corev1.EventSource{Component: "kubelet", Host: p.Spec.NodeName},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	})
}
