package fleet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An outcome is how a fate shows in a pod's status.
type outcome struct {
	phase corev1.PodPhase
	// reason is why the containers are not running.
	reason   string
	exitCode int32
}

var outcomes = map[Fate]outcome{
	Run:        {phase: corev1.PodRunning},
	Crash:      {phase: corev1.PodRunning, reason: "CrashLoopBackOff", exitCode: 1},
	FailToPull: {phase: corev1.PodPending, reason: "ImagePullBackOff"},
	misspelt:   {phase: corev1.PodPending, reason: "CreateContainerConfigError"},
	Succeed:    {phase: corev1.PodSucceeded, reason: "Completed"},
	Fail:       {phase: corev1.PodFailed, reason: "Error", exitCode: 1},
}

// fateShown reads back the fate of a pod that has not ended, or "" if it has not started.
func fateShown(pod *corev1.Pod) Fate {
	if len(pod.Status.ContainerStatuses) == 0 {
		return ""
	}
	reason := ""
	if waiting := pod.Status.ContainerStatuses[0].State.Waiting; waiting != nil {
		reason = waiting.Reason
	}
	for fate, o := range outcomes {
		if o.reason == reason {
			return fate
		}
	}
	return ""
}

// statusFor returns the pod's status once it has met a fate. It calls nextIP if the pod is only now starting.
func statusFor(pod *corev1.Pod, fate Fate, nextIP func() string) *corev1.PodStatus {
	now := metav1.Now()
	status := pod.Status.DeepCopy()
	status.Phase = outcomes[fate].phase
	if status.StartTime == nil {
		status.StartTime = &now
		status.PodIP = nextIP()
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	ready := corev1.ConditionFalse
	if fate == Run {
		ready = corev1.ConditionTrue
	}
	setCondition(status, corev1.PodInitialized, corev1.ConditionTrue, now)
	setCondition(status, corev1.ContainersReady, ready, now)
	setCondition(status, corev1.PodReady, ready, now)

	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		shown := containerStatus(container, fate, now)
		if fate == misspelt {
			asked := Fate(pod.Annotations[FateAnnotation])
			shown.State.Waiting.Message = asked.Check().Error()
		}
		status.ContainerStatuses = append(status.ContainerStatuses, shown)
	}
	status.InitContainerStatuses = nil
	for _, container := range pod.Spec.InitContainers {
		status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(container, Succeed, now))
	}
	return status
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, value corev1.ConditionStatus, now metav1.Time) {
	others := slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	status.Conditions = append(others, corev1.PodCondition{Type: kind, Status: value, LastTransitionTime: now})
}

func containerStatus(container corev1.Container, fate Fate, now metav1.Time) corev1.ContainerStatus {
	o := outcomes[fate]
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: fate == Run, Started: new(fate == Run)}
	switch fate {
	case Run:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
	case Succeed, Fail:
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: o.reason, ExitCode: o.exitCode, StartedAt: now, FinishedAt: now}
	case Crash, FailToPull, misspelt:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: o.reason}
	}
	if fate == Crash {
		status.RestartCount = 1
	}
	return status
}
