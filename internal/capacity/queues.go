package capacity

import (
	"cmp"
	"slices"
	"strings"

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
			Quotas:   s.quotas(source),
			Waiting:  s.waiters(source.Name),
		}
		for _, t := range s.tickets {
			if t.is("Admitted") && t.holdsQuotaOf(source.Name) {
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

// quotas adds up the use from the tickets, since the queue's own status lags behind them.
func (s *survey) quotas(q *clusterQueue) []reports.Quota {
	quotas := []reports.Quota{}
	for _, group := range q.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			for _, resource := range flavor.Resources {
				nominal := amountOf(resource.Name, resource.NominalQuota)
				quotas = append(quotas, reports.Quota{Flavor: flavor.Name, Resource: string(resource.Name), Nominal: nominal})
			}
		}
	}
	for i := range s.tickets {
		if s.tickets[i].holdsQuotaOf(q.Name) {
			addUse(quotas, &s.tickets[i])
		}
	}
	return quotas
}

func addUse(quotas []reports.Quota, t *ticket) {
	for _, assignment := range t.Status.Admission.PodSetAssignments {
		for name, quantity := range assignment.ResourceUsage {
			i := indexOfQuota(quotas, assignment.Flavors[name], string(name))
			if i >= 0 {
				quotas[i].Used += amountOf(name, quantity)
				quotas[i].Borrowed = max(0, quotas[i].Used-quotas[i].Nominal)
			}
		}
	}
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

func (s *survey) findLines() map[string][]*ticket {
	lines := map[string][]*ticket{}
	for i := range s.tickets {
		t := &s.tickets[i]
		local := s.localQueue(t.Namespace, t.Spec.QueueName)
		if t.waits() && local != nil {
			lines[local.Spec.ClusterQueue] = append(lines[local.Spec.ClusterQueue], t)
		}
	}
	for _, line := range lines {
		slices.SortFunc(line, func(a, b *ticket) int {
			return cmp.Or(
				cmp.Compare(b.Spec.Priority, a.Spec.Priority),
				a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
				compareRefs(s.family.ticketHead(a).ref(), s.family.ticketHead(b).ref()),
			)
		})
	}
	return lines
}

// waiters gives each workload the place of its first ticket.
func (s *survey) waiters(queue string) []reports.Waiter {
	var waiters []reports.Waiter
	places := map[reports.Ref]int{}
	for _, t := range s.lines[queue] {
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
