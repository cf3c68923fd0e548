package workloads

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reports"
)

// A workload may ask for a billion pods. So they are made a batch at a time, while all so far have found a node, up to a limit.
const (
	batch    = 100
	MostPods = 2000
)

// EndOfBatch returns how many pods of a group may exist, given how many have a node.
func EndOfBatch(placed int64) int64 { return (placed/batch + 1) * batch }

// queueHeadStart is the age at which a pod has its place in a queue before any new one. Kueue orders by whole seconds.
const queueHeadStart = 2 * time.Second

// A pass brings one workload's pods and status up to date.
type pass struct {
	*controller
	workload *unstructured.Unstructured
	// pods are the workload's by group, apart from those that are being deleted.
	pods map[string][]corev1.Pod
	// againAfter asks for another pass even if nothing changes.
	againAfter time.Duration
}

// progress is how far one group has come.
type progress struct {
	ready int64
	// refused is set if the server does not let its next pod be made.
	refused bool
}

func (p *pass) run(ctx context.Context, key client.ObjectKey) error {
	err := p.cache.Get(ctx, key, p.workload)
	if err != nil || p.workload.GetDeletionTimestamp() != nil {
		return err
	}
	runtimes, err := p.runtimes(ctx, key.Namespace)
	if err != nil {
		return err
	}
	plan := p.kind.planOf(p.workload, runtimes)
	if plan.Problem != nil {
		return p.reportProblem(ctx, plan.Problem)
	}
	ready, err := p.carryOut(ctx, plan)
	switch {
	case apierrors.IsInvalid(err):
		return p.reportProblem(ctx, &reports.Reason{Cause: reports.CauseInvalidPod, Text: err.Error()})
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil
	case err != nil:
		return err
	}
	return p.reportProgress(ctx, ready, plan.Wanted())
}

// carryOut makes the groups one after another, so that which of them gets the last GPU is no matter of chance.
func (p *pass) carryOut(ctx context.Context, plan Plan) (ready int64, err error) {
	err = p.prepare(ctx, plan)
	if err != nil {
		return 0, err
	}
	budget := int64(MostPods)
	earlierUndecided := false
	for i, group := range plan.Groups {
		count := min(group.Replicas, budget, p.mostForNow(group))
		budget -= count
		if earlierUndecided && count > 0 && len(p.pods[group.Name]) == 0 {
			continue
		}
		made, err := p.makeGroup(ctx, group, count)
		if err != nil {
			return 0, err
		}
		ready += made.ready
		isLast := i == len(plan.Groups)-1
		if !isLast && !p.isDecided(group, count, made) {
			earlierUndecided = true
		}
	}
	return ready, nil
}

// prepare finds the workload's pods, makes what they need, and removes the groups that it no longer has.
func (p *pass) prepare(ctx context.Context, plan Plan) error {
	var pods corev1.PodList
	err := p.listOwn(ctx, &pods)
	if err != nil {
		return err
	}
	p.pods = map[string][]corev1.Pod{}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			group := pod.Labels[GroupLabel]
			p.pods[group] = append(p.pods[group], pod)
		}
	}
	err = supplyAccount(ctx, p.client, p.workload)
	if err != nil {
		return err
	}
	if p.kind.child == api.Pod {
		return p.removeSurplusPods(ctx, plan, pods.Items)
	}
	return p.removeSurplusChildren(ctx, plan)
}

func (p *pass) listOwn(ctx context.Context, list client.ObjectList) error {
	own := client.MatchingLabels{NameLabel: p.workload.GetName(), KindLabel: p.kind.Kind}
	// A name that is too long for a label is on no pod, and the server says why when the first is made.
	if len(validation.IsValidLabelValue(p.workload.GetName())) > 0 {
		return nil
	}
	return p.cache.List(ctx, list, client.InNamespace(p.workload.GetNamespace()), own)
}

func (p *pass) makeGroup(ctx context.Context, group Group, count int64) (progress, error) {
	if p.kind.child == api.Pod {
		return p.makePods(ctx, group, count)
	}
	return p.applyChild(ctx, group, count)
}

// mostForNow returns the end of the batch that the group has reached.
func (p *pass) mostForNow(group Group) int64 {
	var placed int64
	for _, pod := range p.pods[group.Name] {
		if pod.Spec.NodeName != "" {
			placed++
		}
	}
	return EndOfBatch(placed)
}

// isDecided reports whether each of a group's pods has a node, has been turned down, or has its place in a queue.
func (p *pass) isDecided(group Group, count int64, made progress) bool {
	pods := p.pods[group.Name]
	if int64(len(pods)) < count && !made.refused {
		return false
	}
	for _, pod := range pods {
		isGated := len(pod.Spec.SchedulingGates) > 0
		// Kueue admits all the pods of Ray or PyTorch together, so those have no order in a queue.
		if isGated && p.kind.child != api.Pod && time.Since(pod.CreationTimestamp.Time) < queueHeadStart {
			p.againAfter = queueHeadStart
			return false
		}
		turnedDown := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Reason == corev1.PodReasonUnschedulable
		})
		awaitsScheduler := pod.Spec.NodeName == "" && pod.Spec.SchedulerName == corev1.DefaultSchedulerName
		if awaitsScheduler && !isGated && !turnedDown {
			return false
		}
	}
	return true
}

func ownedBy(workload *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(workload, workload.GroupVersionKind())}
}
