package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/capacity"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workloads"
)

const topicPlacement = "placement"

// A placing is a workload that is to be run on the fleet.
type placing struct {
	entry *entry
	// stored is nil until the cluster has taken it.
	stored *unstructured.Unstructured
}

// hasFleet reports whether the user has said which nodes the cluster has. Pods are placed on no others.
func (c *checker) hasFleet() bool { return !c.dryRunsOnly && (c.FleetNamed || c.input.Fleet != "") }

// hasPods reports whether an object is of a kind that odhsim's stand-ins give pods.
func hasPods(obj manifest.Object) bool { return isAmong(kindOf(obj), workloads.Kinds()) }

// HasWorkloads reports whether anything in the input could be placed on a fleet.
func HasWorkloads(input Input) bool {
	return slices.ContainsFunc(input.Objects, hasPods) || slices.ContainsFunc(input.Objects, isPlain)
}

// awaitPlace lines an admitted workload up for the fleet.
func (c *checker) awaitPlace(e *entry) {
	const unplaced = "pods are validated, and placed only if --fleet names the nodes"
	switch {
	case c.dryRunsOnly || e.Verdict == topicRefused:
	case c.hasFleet():
		c.placings = append(c.placings, &placing{entry: e})
	case isWorkload(e.source) && !slices.Contains(c.report.Notes, unplaced):
		c.note(unplaced)
	}
}

// place runs the workloads, and reports what the cluster makes of them. Each is applied once the cluster has decided about
// those before it, so the input's order settles who gets what is scarce.
func (c *checker) place(ctx context.Context) error {
	// Of two manifests of one object, the last stays.
	c.placings = slices.DeleteFunc(c.placings, func(p *placing) bool {
		return p.entry.sent.GetName() != "" && c.byKey[keyOf(p.entry.sent)] != p.entry
	})
	if len(c.placings) == 0 {
		return nil
	}
	err := c.clearOldWorkloads(ctx)
	if err != nil {
		return fmt.Errorf("removing the old workloads: %w", err)
	}
	err = c.supplyForPods(ctx)
	if err != nil {
		return fmt.Errorf("applying what the pods need: %w", err)
	}
	ctx, stopFollowing := context.WithCancel(ctx)
	defer stopFollowing()
	follower := capacity.Follow(ctx, c.Client, c.Target.Timeout)
	answer, err := follower.Settled(ctx)
	if err != nil {
		return err
	}
	for i, p := range c.placings {
		// A name that the server made up would differ from run to run.
		if p.entry.sent.GetName() == "" {
			p.entry.sent.SetName(fmt.Sprint(p.entry.sent.GetGenerateName(), i))
		}
		answer, err = c.runWorkload(ctx, p, follower)
		if err != nil {
			return fmt.Errorf("%s: %w", p.entry.Name, err)
		}
	}
	// Each workload has shown its defects once already.
	c.cluster.TakeDefectHits()
	c.reportCapacity(answer)
	return nil
}

// runWorkload applies one workload, and returns the state of the cluster once that has settled.
func (c *checker) runWorkload(ctx context.Context, p *placing, follower *capacity.Follower) (capacity.Settlement, error) {
	if isPlain(p.entry.source) {
		return c.runPlain(ctx, p, follower)
	}
	err := p.note(c.apply(ctx, p.entry.sent, false))
	if err != nil {
		return capacity.Settlement{}, err
	}
	return follower.Settled(ctx)
}

// note takes in the server's answer to a workload. It returns an error only if the check cannot go on.
func (p *placing) note(response testbed.Response) error {
	switch classify(response.Err) {
	case admitted:
		p.stored = response.Object
	case refused:
		p.entry.warn(topicPlacement, nil, "it is not placed, since the cluster refuses it: %v", response.Err)
	case undecided:
		p.entry.skip("it could not be placed: %v", response.Err)
	case unanswered:
		return response.Err
	}
	return nil
}

// clearOldWorkloads frees what the workloads of the old manifests hold.
func (c *checker) clearOldWorkloads(ctx context.Context) error {
	for _, old := range c.input.Old {
		if !isWorkload(old) {
			continue
		}
		obj := api.Object(old.GroupVersionKind(), cmp.Or(old.GetNamespace(), c.DefaultNamespace), old.GetName())
		err := c.Do(ctx, testbed.Request{Verb: testbed.Delete, Object: obj}).Err
		// One that was refused is not there to delete.
		if err != nil && classify(err) != refused {
			return err
		}
	}
	return nil
}

func (c *checker) reportCapacity(answer capacity.Settlement) {
	order := map[reports.Ref]int{}
	for i, p := range c.placings {
		if p.stored != nil {
			order[capacity.RefOf(p.stored)] = i
			c.reportPlacement(p, answer)
		}
	}
	// The cluster knows a workload's age only to the second.
	slices.SortStableFunc(answer.Workloads, func(a, b reports.Workload) int { return order[a.Ref] - order[b.Ref] })
	for _, queue := range answer.Queues {
		slices.SortStableFunc(queue.Waiting, func(a, b reports.Waiter) int {
			return cmp.Or(cmp.Compare(b.Priority, a.Priority), order[a.Workload]-order[b.Workload])
		})
	}
	c.report.Capacity = answer.Capacity
}

func (c *checker) reportPlacement(p *placing, answer capacity.Settlement) {
	e := p.entry
	ref := capacity.RefOf(p.stored)
	workload, exists := answer.Find(ref)
	reachedScheduler := workload.Running > 0 || workload.Reason != nil && workload.Reason.Never
	skipsQueue := p.stored.GetLabels()[api.QueueLabel] != "" && workload.Queue == "" && reachedScheduler
	if skipsQueue {
		const text = "it names a queue, but is placed without one: the input does not show a Kueue that manages it in namespace %s"
		e.note(reports.TopicNotChecked, queuePath, text, ref.Namespace)
	}
	switch {
	case !exists && ref.Kind == api.Pod.Kind:
		e.warn(topicPlacement, nil, "it is preempted, and nothing makes a bare Pod again")
	case !exists:
		e.skip("it is not placed, since its namespace is the platform's own")
	case answer.Undecided[ref]:
		e.skip("%s, and the cluster has not decided about the rest within %v: %s", running(workload), c.Target.Timeout, workload.Why())
	case workload.Reason == nil:
		e.note(topicPlacement, nil, "%s", running(workload))
	default:
		e.reportWaiting(workload, skipsQueue || e.mayBeQueued)
	}
}

// running says how many of a workload's pods run, and where.
func running(workload reports.Workload) string {
	switch {
	case workload.Wanted == 0 && workload.Finished > 0:
		return "it has run to its end"
	case workload.Wanted == 0:
		return "it asks for no pods"
	case workload.Running == 0:
		return workload.Count() + " pods run"
	}
	return workload.Count() + " pods run, on " + workload.Where()
}

// reportWaiting gives an error only for what is certain. A queue that the input does not show may add a toleration to a pod.
func (e *entry) reportWaiting(workload reports.Workload, skipsQueue bool) {
	reason := workload.Reason
	advice := waitingAdvice[reason.Cause]
	switch {
	case reason.Cause == reports.CauseInvalidPod:
		e.fail("invalid pod", specPath, "%s", reason.Text)
		return
	case reason.Cause == reports.CauseSuspended:
		e.note(topicPlacement, nil, "%s: %s", running(workload), reason.Text)
	case reason.Never && !skipsQueue:
		e.fail(topicPlacement, nil, "%s, and no node could ever take the rest: %s", running(workload), reason.Text)
	default:
		e.warn(topicPlacement, advice.at, "%s: %s", running(workload), reason.Text)
	}
	if advice.fix != "" {
		e.suggest("%s", advice.fix)
	}
}

// waitingAdvice holds the field that a cause points to, and what to do about it.
var waitingAdvice = map[reports.Cause]struct {
	at  fieldpath.Path
	fix string
}{
	reports.CauseQuota:         {fix: "Raise the queue's quota, let it borrow from a cohort, or accept that this workload waits its turn."},
	reports.CauseNoQueue:       {at: queuePath, fix: "Add the queue to the repository, or name one that exists."},
	reports.CauseInactiveQueue: {at: queuePath, fix: "Give the queue what it lacks, or name another."},
	reports.CauseNotAdmitted:   {at: queuePath, fix: "Make the workload and its queue suit each other, or name another queue."},
	reports.CausePreempted:     {fix: "Raise its priority or its queue's quota, or accept that it gives way."},
	reports.CauseNoFreeDevice:  {fix: "Add nodes, or have it or the workloads before it ask for less."},
	reports.CauseNoFreeRoom:    {fix: "Add nodes, or have it or the workloads before it ask for less."},
	reports.CauseTooLarge:      {fix: "Have it, or its profile, ask for what one of the nodes has."},
	reports.CauseTaint:         {fix: "Give it, its profile or its queue's flavor a toleration for the taint."},
	reports.CauseSelector:      {fix: "Have it, its profile or its queue's flavor select labels that the nodes have."},
	reports.CauseClaim:         {fix: usualFixes[topicMissing]},
	reports.CauseResourceQuota: {fix: "Raise the ResourceQuota, or have the namespace's workloads ask for less."},
	reports.CauseNoRuntime:     {at: runtimePath, fix: "Add a runtime that supports the model, or name one that does."},
}
