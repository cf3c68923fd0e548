package fleet

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/api"
)

// evictionsKept bounds the memory of a cluster that runs for long.
const evictionsKept = 1000

// terminationTarget is the condition with which Kueue marks a pod that it stops.
const terminationTarget corev1.PodConditionType = "TerminationTarget"

// An Eviction is a pod that lost its place on a node. The API keeps no trace of it once the pod has gone.
type Eviction struct {
	Time time.Time
	// Pod holds what names the pod and its owner.
	Pod  metav1.ObjectMeta
	Node string
	// Reason is Kubernetes' or Kueue's own, such as PreemptionByScheduler.
	Reason  string
	Message string
}

// An evictionLog keeps the latest evictions, each pod once.
type evictionLog struct {
	mu      sync.Mutex
	entries []Eviction
	total   int
}

// Evictions returns the latest evictions, oldest first, and how many there have been in all.
func (f *Fleet) Evictions() (latest []Eviction, total int) {
	f.evictions.mu.Lock()
	defer f.evictions.mu.Unlock()
	return slices.Clone(f.evictions.entries), f.evictions.total
}

// observe notes a pod whose status says that it is being taken off its node, by whomever.
func (l *evictionLog) observe(pod *corev1.Pod) {
	if pod.Status.Reason == rejectedByKubelet {
		l.note(pod, pod.Status.Reason, pod.Status.Message, false)
		return
	}
	for _, condition := range pod.Status.Conditions {
		marksEviction := condition.Type == corev1.DisruptionTarget || condition.Type == terminationTarget
		if marksEviction && condition.Status == corev1.ConditionTrue && pod.Status.Phase != corev1.PodSucceeded {
			l.note(pod, condition.Reason, cmp.Or(condition.Message, condition.Reason), false)
			return
		}
	}
}

// explain notes an eviction of the fleet's own, whose cause it knows better than the pod's status does.
func (l *evictionLog) explain(pod *corev1.Pod, reason, message string) {
	if !api.HasEnded(pod.Status.Phase) {
		l.note(pod, reason, message, true)
	}
}

func (l *evictionLog) note(pod *corev1.Pod, reason, message string, replace bool) {
	entry := Eviction{
		Time: time.Now(),
		Pod: metav1.ObjectMeta{
			Namespace:       pod.Namespace,
			Name:            pod.Name,
			UID:             pod.UID,
			Labels:          pod.Labels,
			OwnerReferences: pod.OwnerReferences,
		},
		Node:    pod.Spec.NodeName,
		Reason:  reason,
		Message: message,
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.entries, func(earlier Eviction) bool { return earlier.Pod.UID == pod.UID })
	if i < 0 {
		oldestKept := max(0, len(l.entries)+1-evictionsKept)
		l.entries = append(l.entries[oldestKept:], entry)
		l.total++
	} else if replace {
		l.entries[i] = entry
	}
}
