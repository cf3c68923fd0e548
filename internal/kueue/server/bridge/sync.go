package bridge

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/constants"
	"sigs.k8s.io/kueue/pkg/workload"
)

// sync takes one job a step further. Each write leads to another pass.
func (b *bridge) sync(ctx context.Context, key client.ObjectKey) error {
	j, err := b.load(ctx, key)
	if err != nil {
		return err
	}
	wl, err := b.findWorkload(ctx, key, j)
	if err == nil && j.isGroup() {
		err = b.syncGroup(ctx, j, wl)
	}
	switch {
	case err != nil:
		return err
	case j.hasLeftQueue:
		return b.releaseGatedPods(ctx, j)
	case j.object == nil || wl != nil && workload.IsFinished(wl):
		return nil
	case j.outcome != nil:
		return b.finish(ctx, wl, *j.outcome)
	case wl == nil:
		return b.enqueue(ctx, j)
	case workload.IsEvicted(wl):
		return b.evict(ctx, j, wl)
	}
	if err := b.followLabels(ctx, j, wl); err != nil {
		return err
	}
	if !workload.ReclaimablePodsAreEqual(j.reclaimable, wl.Status.ReclaimablePods) && len(j.reclaimable) > 0 {
		return workload.UpdateReclaimablePods(ctx, b.client, wl, j.reclaimable)
	}
	if !workload.IsAdmitted(wl) {
		return b.stop(ctx, j, "NotAdmitted", "Not admitted by cluster queue")
	}
	if err := b.start(ctx, j, wl); err != nil {
		return err
	}
	return b.reportPodsReady(ctx, j, wl)
}

// giveUp says why a job gets no Workload. It is not tried again until something changes.
func (b *bridge) giveUp(j *job, err error) error {
	b.events.Eventf(j.object, nil, corev1.EventTypeWarning, "ErrWorkloadCompose", "Queue", "%v", err)
	return reconcile.TerminalError(err)
}

func (b *bridge) finish(ctx context.Context, wl *v1beta2.Workload, end outcome) error {
	if wl == nil {
		return nil
	}
	reason := v1beta2.WorkloadFinishedReasonFailed
	if end.succeeded {
		reason = v1beta2.WorkloadFinishedReasonSucceeded
	}
	return workload.Finish(ctx, b.client, wl, reason, end.message, clock.RealClock{})
}

// evict stops a job's pods, and gives its quota back once they have gone.
func (b *bridge) evict(ctx context.Context, j *job, wl *v1beta2.Workload) error {
	eviction := *meta.FindStatusCondition(wl.Status.Conditions, v1beta2.WorkloadEvicted)
	if err := b.stop(ctx, j, "WorkloadEvicted", eviction.Message); err != nil {
		return err
	}
	if len(startedPods(j)) > 0 {
		return nil
	}
	if meta.FindStatusCondition(wl.Status.Conditions, v1beta2.WorkloadPodsReady) != nil {
		// At its next admission the pods start afresh.
		afresh := podsReadyCondition(nil, false)
		if !workload.HasConditionWithTypeAndReason(wl, &afresh) {
			return b.setCondition(ctx, wl, afresh)
		}
	}
	if !workload.HasQuotaReservation(wl) {
		return b.followLabels(ctx, j, wl)
	}
	// After any other kind of eviction, Kueue's controller says when the Workload may queue again.
	queueAgain := eviction.Reason == v1beta2.WorkloadEvictedByPreemption || eviction.Reason == v1beta2.WorkloadEvictedDueToNodeFailures
	return workload.PatchAdmissionStatus(ctx, b.client, wl, clock.RealClock{}, func(wl *v1beta2.Workload) (bool, error) {
		workload.SetRequeuedCondition(wl, eviction.Reason, eviction.Message, queueAgain)
		workload.UnsetQuotaReservationWithCondition(wl, "Pending", eviction.Message, time.Now())
		return true, nil
	})
}

// reportPodsReady writes the condition that gang scheduling goes by.
func (b *bridge) reportPodsReady(ctx context.Context, j *job, wl *v1beta2.Workload) error {
	if b.orders.Scheduling.PodsReadyTimeout == 0 {
		return nil
	}
	before := meta.FindStatusCondition(wl.Status.Conditions, v1beta2.WorkloadPodsReady)
	now := podsReadyCondition(before, allPodsReady(j, wl))
	if workload.HasConditionWithTypeAndReason(wl, &now) {
		return nil
	}
	return b.setCondition(ctx, wl, now)
}

func (b *bridge) setCondition(ctx context.Context, wl *v1beta2.Workload, c metav1.Condition) error {
	manager := constants.JobControllerName
	return workload.SetConditionAndUpdate(ctx, b.client, wl, c.Type, c.Status, c.Reason, c.Message, manager, clock.RealClock{})
}

// podsReadyCondition tells pods that have yet to start from those that ran and must recover, which have a time-out of their own.
func podsReadyCondition(before *metav1.Condition, areReady bool) metav1.Condition {
	hasRun := before != nil && before.Reason != v1beta2.WorkloadWaitForStart
	condition := metav1.Condition{Type: v1beta2.WorkloadPodsReady, Status: metav1.ConditionFalse, Message: "Not all pods are ready"}
	if areReady {
		condition.Status = metav1.ConditionTrue
		condition.Message = "All pods are ready"
	}
	switch {
	case areReady && hasRun && before.Reason != v1beta2.WorkloadStarted:
		condition.Reason = v1beta2.WorkloadRecovered
	case areReady:
		condition.Reason = v1beta2.WorkloadStarted
	case hasRun:
		condition.Reason = v1beta2.WorkloadWaitForRecovery
	default:
		condition.Reason = v1beta2.WorkloadWaitForStart
	}
	return condition
}
