package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/install"
)

// evictionRetry is the pause before a drain asks again to evict a pod. The API offers no way to wait for a budget's consent.
const evictionRetry = time.Second

// A SparedPod is one that a drain cannot evict yet.
type SparedPod struct {
	Pod *corev1.Pod
	// Why is the API server's answer, which names the disruption budget.
	Why string
}

// Drain does what kubectl drain --force --ignore-daemonsets does: it cordons the nodes, evicts their pods, and waits for
// those to end. A pod that a disruption budget protects stays, and is evicted later if the budget allows it while the node is cordoned.
func (f *Fleet) Drain(ctx context.Context, nodeOrPool string) error {
	// All of a pool is cordoned first, so that no pod moves from one of its nodes to the next.
	err := f.changeNodes(nodeOrPool, func(live *liveNode) error { return f.cordon(ctx, live.node.Name, true) })
	if err != nil {
		return err
	}
	var evicted []*corev1.Pod
	err = f.changeNodes(nodeOrPool, func(live *liveNode) error {
		wasWaiting := len(live.spared) > 0
		leaving, err := f.evictFrom(ctx, live)
		evicted = append(evicted, leaving...)
		if len(live.spared) > 0 && !wasWaiting {
			go f.keepDraining(live)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, pod := range evicted {
		if err := f.awaitEnd(ctx, pod); err != nil {
			return fmt.Errorf("waiting for an evicted pod to end: %w", err)
		}
	}
	return nil
}

func (f *Fleet) cordon(ctx context.Context, name string, cordoned bool) error {
	patch := install.MergePatch(map[string]any{"spec": map[string]bool{"unschedulable": cordoned}})
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := f.Client.Patch(ctx, node, patch); err != nil {
		return fmt.Errorf("setting whether node %s is cordoned: %w", name, err)
	}
	return nil
}

// evictFrom returns the pods that it has evicted, and notes in the node those that it could not. The caller holds f.changing.
func (f *Fleet) evictFrom(ctx context.Context, live *liveNode) ([]*corev1.Pod, error) {
	pods, err := f.podsOn(ctx, live.node.Name)
	if err != nil {
		return nil, err
	}
	var evicted []*corev1.Pod
	var spared []SparedPod
	for _, pod := range pods {
		owner := metav1.GetControllerOf(&pod)
		if owner != nil && owner.Kind == "DaemonSet" || pod.DeletionTimestamp != nil {
			continue
		}
		request := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
		err := f.Client.SubResource("eviction").Create(ctx, pod.DeepCopy(), request)
		switch {
		case err == nil:
			f.evictions.explain(&pod, "EvictionByEvictionAPI", "its node was drained")
			evicted = append(evicted, &pod)
		case apierrors.IsTooManyRequests(err):
			spared = append(spared, SparedPod{Pod: &pod, Why: whySpared(err)})
		case !wentMeanwhile(err):
			return evicted, fmt.Errorf("evicting pod %s/%s from node %s: %w", pod.Namespace, pod.Name, live.node.Name, err)
		}
	}
	live.spared = spared
	return evicted, nil
}

// wentMeanwhile reports whether a request about a pod failed because it has gone, or because another has its name now.
func wentMeanwhile(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsConflict(err) }

func whySpared(refusal error) string {
	cause, found := apierrors.StatusCause(refusal, policyv1.DisruptionBudgetCause)
	if found {
		return cause.Message
	}
	return refusal.Error()
}

// keepDraining stands for the kubectl drain that would still be running.
func (f *Fleet) keepDraining(live *liveNode) {
	for await.Pause(f.lifetime, evictionRetry) == nil {
		if !f.drainAgain(f.lifetime, live) {
			return
		}
	}
}

// drainAgain reports whether any pod is still to be evicted.
func (f *Fleet) drainAgain(ctx context.Context, live *liveNode) bool {
	f.changing.Lock()
	defer f.changing.Unlock()
	var node corev1.Node
	err := f.Client.Get(ctx, client.ObjectKey{Name: live.node.Name}, &node)
	if err != nil || !node.Spec.Unschedulable || f.nodes[node.Name] != live {
		live.spared = nil
		return false
	}
	// After a failure the same pods are still noted, and are tried again.
	_, _ = f.evictFrom(ctx, live)
	return len(live.spared) > 0
}

// SparedPods returns the pods that drains are waiting to evict.
func (f *Fleet) SparedPods() []SparedPod {
	f.changing.Lock()
	defer f.changing.Unlock()
	var all []SparedPod
	for _, name := range slices.Sorted(maps.Keys(f.nodes)) {
		all = append(all, f.nodes[name].spared...)
	}
	return all
}

// awaitEnd does not wait for a pod's object to go, which a finalizer may put off for ever.
func (f *Fleet) awaitEnd(ctx context.Context, pod *corev1.Pod) error {
	query := await.Query{Kind: api.Pod, Namespace: pod.Namespace, Name: pod.Name}
	return await.Until(ctx, f.Client, query, func(found []unstructured.Unstructured) error {
		return await.Gone(slices.DeleteFunc(found, func(seen unstructured.Unstructured) bool {
			phase := corev1.PodPhase(api.Text(&seen, "status", "phase"))
			return seen.GetUID() != pod.UID || phase == corev1.PodSucceeded || phase == corev1.PodFailed
		}))
	})
}

// collectPods does for nodes that have gone what the pod garbage collector would do a minute later.
func (f *Fleet) collectPods(ctx context.Context, nodes []string) error {
	for _, node := range nodes {
		pods, err := f.podsOn(ctx, node)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			err := f.collect(ctx, &pod)
			if err != nil && !wentMeanwhile(err) {
				return fmt.Errorf("deleting pod %s of node %s: %w", pod.Name, node, err)
			}
		}
	}
	return nil
}

func (f *Fleet) collect(ctx context.Context, pod *corev1.Pod) error {
	const reason = "DeletionByPodGC"
	if !api.HasEnded(pod.Status.Phase) && pod.DeletionTimestamp == nil {
		f.evictions.explain(pod, reason, "its node went away")
		// A Job's failure policy tells a disruption from a crash by this condition.
		condition := corev1.PodCondition{
			Type:               corev1.DisruptionTarget,
			Status:             corev1.ConditionTrue,
			Reason:             reason,
			Message:            "PodGC: node no longer exists",
			LastTransitionTime: metav1.Now(),
		}
		patch := api.JSON(map[string]any{
			"metadata": map[string]types.UID{"uid": pod.UID},
			"status":   corev1.PodStatus{Conditions: []corev1.PodCondition{condition}},
		})
		err := f.Client.Status().Patch(ctx, pod.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, []byte(patch)))
		// The server calls the patch invalid if a newer pod has the name.
		if err != nil && !apierrors.IsInvalid(err) {
			return err
		}
	}
	return f.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
}
