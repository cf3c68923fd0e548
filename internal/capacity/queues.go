package capacity

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/odhsim/odhsim/internal/reports"
)

func (s *survey) queues() []reports.Queue {
	var queues []reports.Queue
	for i := range s.clusterQueues {
		source := &s.clusterQueues[i]
		queue := reports.Queue{
			Name:     source.Name,
			Cohort:   cmp.Or(source.Spec.CohortName, source.Spec.Cohort),
			Inactive: source.whyInactive(),
			Quotas:   source.quotas(),
			Waiting:  s.waiters(source.Name),
		}
		for _, t := range s.tickets {
			if t.is("Admitted") && !t.is("Finished") && t.Status.Admission != nil && t.Status.Admission.ClusterQueue == source.Name {
				queue.Admitted += t.pods()
			}
		}
		queues = append(queues, queue)
	}
	slices.SortFunc(queues, func(a, b reports.Queue) int { return compareNames(a.Name, b.Name) })
	return queues
}

func (q *clusterQueue) whyInactive() string {
	active := meta.FindStatusCondition(q.Status.Conditions, "Active")
	if active == nil || active.Status == metav1.ConditionTrue {
		return ""
	}
	why := strings.TrimPrefix(active.Message, "Can't admit new workloads: ")
	return strings.TrimSuffix(why, ".")
}

func (q *clusterQueue) quotas() []reports.Quota {
	quotas := []reports.Quota{}
	for _, group := range q.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			for _, resource := range flavor.Resources {
				nominal := amountOf(corev1.ResourceName(resource.Name), resource.NominalQuota)
				quotas = append(quotas, reports.Quota{Flavor: flavor.Name, Resource: resource.Name, Nominal: nominal})
			}
		}
	}
	for _, flavor := range q.Status.FlavorsReservation {
		for _, resource := range flavor.Resources {
			i := indexOfQuota(quotas, flavor.Name, resource.Name)
			if i >= 0 {
				quotas[i].Used = amountOf(corev1.ResourceName(resource.Name), resource.Total)
				quotas[i].Borrowed = amountOf(corev1.ResourceName(resource.Name), resource.Borrowed)
			}
		}
	}
	return quotas
}

func indexOfQuota(quotas []reports.Quota, flavor, resource string) int {
	return slices.IndexFunc(quotas, func(quota reports.Quota) bool { return quota.Flavor == flavor && quota.Resource == resource })
}

func (s *survey) localQueue(namespace, name string) *localQueue {
	for i, queue := range s.localQueues {
		if queue.Namespace == namespace && queue.Name == name {
			return &s.localQueues[i]
		}
	}
	return nil
}

func (s *survey) clusterQueue(name string) *clusterQueue {
	for i, queue := range s.clusterQueues {
		if queue.Name == name {
			return &s.clusterQueues[i]
		}
	}
	return nil
}

// line returns the tickets that wait in a ClusterQueue, in Kueue's order.
func (s *survey) line(queue string) []*ticket {
	var line []*ticket
	for i := range s.tickets {
		t := &s.tickets[i]
		local := s.localQueue(t.Namespace, t.Spec.QueueName)
		if t.waits() && local != nil && local.Spec.ClusterQueue == queue {
			line = append(line, t)
		}
	}
	slices.SortFunc(line, func(a, b *ticket) int {
		return cmp.Or(
			cmp.Compare(b.Spec.Priority, a.Spec.Priority),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			compareRefs(s.family.ticketHead(a).ref(), s.family.ticketHead(b).ref()),
		)
	})
	return line
}

// waiters gives each workload the place of its first ticket.
func (s *survey) waiters(queue string) []reports.Waiter {
	var waiters []reports.Waiter
	places := map[reports.Ref]int{}
	for _, t := range s.line(queue) {
		workload := s.family.ticketHead(t).ref()
		place, listed := places[workload]
		if !listed {
			place = len(waiters)
			places[workload] = place
			waiters = append(waiters, reports.Waiter{Workload: workload, Priority: t.Spec.Priority})
		}
		waiters[place].Pods += t.pods()
	}
	return waiters
}

// whyQueued says why Kueue has not admitted a ticket.
func (s *survey) whyQueued(t *ticket) *reports.Reason {
	reason := s.whyNotAdmitted(t)
	evicted := meta.FindStatusCondition(t.Status.Conditions, "Evicted")
	if evicted == nil || evicted.Status != metav1.ConditionTrue || reason.Cause == reports.CauseStarting {
		return reason
	}
	if evicted.Reason == "Preempted" {
		return because(reports.CausePreempted, "preempted by %s, and now %s", s.preemptor(evicted.Message), reason.Text)
	}
	return because(reports.CauseEvicted, "evicted, since %s", reason.Text)
}

var preemptorUID = regexp.MustCompile(`\(UID: ([^,]+),`)

func (s *survey) preemptor(message string) string {
	match := preemptorUID.FindStringSubmatch(message)
	for i := range s.tickets {
		if match != nil && string(s.tickets[i].UID) == match[1] {
			return s.family.ticketHead(&s.tickets[i]).ref().String()
		}
	}
	return "a workload that has since gone"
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
	return explainRefusal(queue, reserved.Message)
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
	case queue.whyInactive() != "":
		return nil, because(reports.CauseInactiveQueue, "ClusterQueue %s is inactive: it %s", queue.Name, queue.whyInactive())
	}
	return queue, nil
}

// whyUnexamined explains a ticket on which Kueue has given no verdict. A strict queue looks only at its first.
func (s *survey) whyUnexamined(t *ticket, queue *clusterQueue) *reports.Reason {
	if queue.Spec.QueueingStrategy == "StrictFIFO" {
		for _, other := range s.line(queue.Name) {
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
func explainRefusal(queue *clusterQueue, message string) *reports.Reason {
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
	return explainShortage(queue, shortage[3], shortage[2], shortage[1] == "")
}

func explainShortage(queue *clusterQueue, flavor, resource string, exceedsAll bool) *reports.Reason {
	var quota reports.Quota
	quotas := queue.quotas()
	i := indexOfQuota(quotas, flavor, resource)
	if i >= 0 {
		quota = quotas[i]
	}
	nominal := reports.Amount(resource, quota.Nominal)
	if exceedsAll {
		const text = "it asks for more than the whole quota of ClusterQueue %s: %s %s in flavor %s"
		return because(reports.CauseQuota, text, queue.Name, nominal, resource, flavor)
	}
	const text = "the quota of ClusterQueue %s has too little left: %s of %s %s in use in flavor %s"
	return because(reports.CauseQuota, text, queue.Name, reports.Amount(resource, quota.Used), nominal, resource, flavor)
}
