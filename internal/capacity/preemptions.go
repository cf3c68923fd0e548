package capacity

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/reports"
)

// preemptorUID matches the messages of Kueue, and of the scheduler.
var preemptorUID = regexp.MustCompile(`(?:\(UID: |Preempted by pod )([^, ]+)`)

// preempted puts before a workload's present reason who has taken its place.
func (s *survey) preempted(message string, now *reports.Reason) *reports.Reason {
	return because(reports.CausePreempted, "preempted by %s, and now %s", s.preemptor(message), now.Text)
}

func (s *survey) preemptor(message string) string {
	const gone = "a workload that has since gone"
	match := preemptorUID.FindStringSubmatch(message)
	if match == nil {
		return gone
	}
	uid := types.UID(match[1])
	for i := range s.tickets {
		if s.tickets[i].UID == uid {
			return s.family.ticketHead(&s.tickets[i]).ref().String()
		}
	}
	_, isMember := s.family[uid]
	if !isMember {
		return gone
	}
	return s.family.head(uid).ref().String()
}

// lastPreemption finds the event of a pod that has gone. The pod that waits in its place knows nothing of it.
func (s *survey) lastPreemption(h *household) *corev1.Event {
	var last *corev1.Event
	for i := range s.preemptions.Items {
		event := &s.preemptions.Items[i]
		victim := event.InvolvedObject
		isEarlier := event.CreationTimestamp.Time.Before(h.head.GetCreationTimestamp().Time)
		if victim.Namespace != h.head.GetNamespace() || isEarlier || !h.madePodNamed(podNameOf(victim)) {
			continue
		}
		if last == nil || !event.CreationTimestamp.Before(&last.CreationTimestamp) {
			last = event
		}
	}
	return last
}

// podNameOf takes off what Kueue adds to a pod's name to name its Workload.
func podNameOf(victim corev1.ObjectReference) string {
	if victim.Kind == "Pod" {
		return victim.Name
	}
	return withoutLastPart(strings.TrimPrefix(victim.Name, "pod-"))
}

func withoutLastPart(name string) string { return name[:max(0, strings.LastIndex(name, "-"))] }

// madePodNamed reports whether a name is that of one of the workload's pods, or of one that its ReplicaSet or Job has made.
func (h *household) madePodNamed(name string) bool {
	for _, m := range h.members {
		namesAtRandom := m.kind == "ReplicaSet" || m.kind == "Job"
		if m.kind == "Pod" && m.GetName() == name || namesAtRandom && m.GetName() == withoutLastPart(name) {
			return true
		}
	}
	return false
}
