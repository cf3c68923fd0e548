package capacity

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/reports"
)

// whyQueued says why Kueue has not admitted a ticket.
func (s *survey) whyQueued(t *ticket) *reports.Reason {
	reason := s.whyNotAdmitted(t)
	evicted := meta.FindStatusCondition(t.Status.Conditions, "Evicted")
	if evicted == nil || evicted.Status != metav1.ConditionTrue || reason.Cause == reports.CauseStarting {
		return reason
	}
	if evicted.Reason == "Preempted" {
		return s.preempted(evicted.Message, reason)
	}
	return because(reports.CauseEvicted, "evicted, since %s", reason.Text)
}

func (s *survey) whyNotAdmitted(t *ticket) *reports.Reason {
	queue, reason := s.findQueue(t.Namespace, t.Spec.QueueName)
	if reason != nil {
		return reason
	}
	if t.Spec.Active != nil && !*t.Spec.Active {
		return because(reports.CauseSuspended, "its Workload %s is deactivated", t.Name)
	}
	if t.is("QuotaReserved") {
		return because(reports.CauseNotAdmitted, "it has quota in ClusterQueue %s, and waits for the queue's admission checks", queue.Name)
	}
	reserved := meta.FindStatusCondition(t.Status.Conditions, "QuotaReserved")
	if reserved == nil || reserved.Reason == "Inadmissible" && mentionsQueue.MatchString(reserved.Message) {
		return s.whyUnexamined(t, queue)
	}
	return s.explainRefusal(queue, reserved.Message)
}

// mentionsQueue matches what Kueue said of a queue that has since been made or become active.
var mentionsQueue = regexp.MustCompile(`^(Local|Cluster)Queue \S+ (is|doesn't)`)

// findQueue returns the ClusterQueue behind a LocalQueue, or why that can admit nothing.
func (s *survey) findQueue(namespace, name string) (*clusterQueue, *reports.Reason) {
	local := s.localQueue(namespace, name)
	if local == nil {
		return nil, because(reports.CauseNoQueue, "there is no LocalQueue %s in namespace %s", name, namespace)
	}
	queue := s.clusterQueue(local.Spec.ClusterQueue)
	switch {
	case queue == nil:
		return nil, because(reports.CauseNoQueue, "there is no ClusterQueue %s, which LocalQueue %s names", local.Spec.ClusterQueue, name)
	case strings.HasPrefix(local.Spec.StopPolicy, "Hold"):
		return nil, because(reports.CauseInactiveQueue, "LocalQueue %s is stopped", name)
	case s.awaitsFlavorThatExists(queue):
		return nil, because(reports.CauseStarting, "ClusterQueue %s is becoming active", queue.Name)
	case queue.whyInactive() != "":
		return nil, because(reports.CauseInactiveQueue, "ClusterQueue %s is inactive: it %s", queue.Name, queue.whyInactive())
	}
	return queue, nil
}

// awaitsFlavorThatExists is true for the moment that Kueue takes to learn of a new flavor.
func (s *survey) awaitsFlavorThatExists(queue *clusterQueue) bool {
	active := meta.FindStatusCondition(queue.Status.Conditions, "Active")
	if active == nil || active.Reason != "FlavorNotFound" {
		return false
	}
	isMissing := func(quota reports.Quota) bool {
		return !slices.ContainsFunc(s.flavors, func(flavor resourceFlavor) bool { return flavor.Name == quota.Flavor })
	}
	return !slices.ContainsFunc(s.quotas(queue), isMissing)
}

// whyUnexamined explains a ticket on which Kueue has given no verdict. A strict queue looks only at its first.
func (s *survey) whyUnexamined(t *ticket, queue *clusterQueue) *reports.Reason {
	if queue.Spec.QueueingStrategy == "StrictFIFO" {
		for _, other := range s.lines[queue.Name] {
			if other != t && meta.IsStatusConditionFalse(other.Status.Conditions, "QuotaReserved") {
				const text = "it is behind %s, which waits for quota in ClusterQueue %s (StrictFIFO)"
				return because(reports.CauseQuota, text, s.family.ticketHead(other).ref(), queue.Name)
			}
		}
	}
	return because(reports.CauseStarting, "Kueue has not looked at it yet")
}

var (
	quotaShortage = regexp.MustCompile(`insufficient (unused )?quota for (\S+) in flavor ([^,]+),`)
	uncovered     = regexp.MustCompile(`resource (\S+) unavailable in ClusterQueue`)
	podSetPrefix  = regexp.MustCompile(`couldn't assign flavors to pod set \S+: `)
)

// explainRefusal picks one reason from Kueue's message, which lists every flavor and resource that it tried.
func (s *survey) explainRefusal(queue *clusterQueue, message string) *reports.Reason {
	if strings.Contains(message, "Pending the preemption") || strings.HasPrefix(message, "Preempted to") {
		return because(reports.CauseStarting, "Kueue is preempting workloads")
	}
	missing := uncovered.FindStringSubmatch(message)
	if missing != nil {
		return because(reports.CauseQuota, "ClusterQueue %s has no quota for %s", queue.Name, missing[1])
	}
	shortages := quotaShortage.FindAllStringSubmatch(message, -1)
	if len(shortages) == 0 {
		why := podSetPrefix.ReplaceAllString(message, "")
		return because(reports.CauseNotAdmitted, "ClusterQueue %s does not admit it: %s", queue.Name, why)
	}
	// A quota that may come free says more than one that is too small, and a device says more than CPU or memory.
	shortage := slices.MinFunc(shortages, func(a, b []string) int {
		return cmp.Or(strings.Compare(b[1], a[1]), compareResources(corev1.ResourceName(a[2]), corev1.ResourceName(b[2])))
	})
	return s.explainShortage(queue, shortage[3], shortage[2], shortage[1] == "")
}

func (s *survey) explainShortage(queue *clusterQueue, flavor, resource string, exceedsAll bool) *reports.Reason {
	var quota reports.Quota
	quotas := s.quotas(queue)
	i := indexOfQuota(quotas, flavor, resource)
	if i >= 0 {
		quota = quotas[i]
	}
	nominal := reports.Amount(resource, quota.Nominal)
	if exceedsAll {
		const text = "it asks for more than the whole quota of ClusterQueue %s: %s %s in flavor %s"
		return because(reports.CauseQuota, text, queue.Name, nominal, resource, flavor)
	}
	const text = "ClusterQueue %s has too little quota left: it uses %s of its %s %s in flavor %s"
	return because(reports.CauseQuota, text, queue.Name, reports.Amount(resource, quota.Used), nominal, resource, flavor)
}

// whyNoTicket returns why Kueue has given up on making a ticket for an object or for one of its owners, or nil.
func (s *survey) whyNoTicket(uid types.UID) *reports.Reason {
	for _, event := range s.unqueued.Items {
		if s.family.descendsFrom(uid, map[types.UID]bool{event.InvolvedObject.UID: true}) {
			return because(reports.CauseNotAdmitted, "Kueue cannot queue it: %s", event.Message)
		}
	}
	return nil
}

// isUnderKueue reports whether Kueue runs, and manages a namespace. One that a release deploys itself manages all.
func (s *survey) isUnderKueue(name string) bool {
	isLabelled := slices.ContainsFunc(s.namespaces.Items, func(namespace corev1.Namespace) bool {
		return namespace.Name == name && namespace.Labels["kueue.openshift.io/managed"] == "true"
	})
	return slices.ContainsFunc(s.deployments.Items, func(deployment appsv1.Deployment) bool {
		return deployment.Name == "kueue-controller-manager" || isLabelled && deployment.Name == "openshift-kueue-operator"
	})
}
