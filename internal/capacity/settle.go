package capacity

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/workloads"
)

const (
	// gatherChanges lets a burst of changes end before the cluster is read again.
	gatherChanges = 30 * time.Millisecond
	// readAgainAfter covers the changes that are not watched, such as that of a workload's own status.
	readAgainAfter = 500 * time.Millisecond
)

// A Follower waits for a simulated cluster to decide about its workloads.
type Follower struct {
	client client.WithWatch
	// patience is how long the cluster may go without deciding anything more.
	patience time.Duration
	changed  chan struct{}
	// givenUp are the workloads that have outlasted the patience, and that are not waited for again.
	givenUp map[reports.Ref]bool
}

// Follow watches a cluster until ctx ends.
func Follow(ctx context.Context, c client.WithWatch, patience time.Duration) *Follower {
	f := &Follower{client: c, patience: patience, changed: make(chan struct{}, 1), givenUp: map[reports.Ref]bool{}}
	go f.watch(ctx, api.Pod.GroupKind())
	go f.watch(ctx, schema.GroupKind{Group: kueueGroup, Kind: "Workload"})
	return f
}

// watch may end early, or never start, since Settled also looks from time to time.
func (f *Follower) watch(ctx context.Context, kind schema.GroupKind) {
	mapping, err := f.client.RESTMapper().RESTMapping(kind)
	if err != nil {
		return
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(mapping.GroupVersionKind)
	watcher, err := f.client.Watch(ctx, list)
	if err != nil {
		return
	}
	defer watcher.Stop()
	for range watcher.ResultChan() {
		select {
		case f.changed <- struct{}{}:
		default:
		}
	}
}

// A Settlement is the state in which a cluster has come to rest.
type Settlement struct {
	*reports.Capacity
	// Undecided are the workloads about which it has not decided in time.
	Undecided map[reports.Ref]bool
}

// Settled describes the cluster once each pod that is going to be made runs, or waits for a reason that lasts.
func (f *Follower) Settled(ctx context.Context) (Settlement, error) {
	lastProgress := time.Now()
	lastSummary := ""
	for {
		objects, err := readSnapshot(ctx, f.client)
		if err != nil {
			return Settlement{}, err
		}
		s := surveyOf(objects)
		answer := s.describe()
		undecided := s.undecided()
		if answer.Summary() != lastSummary {
			lastSummary = answer.Summary()
			lastProgress = time.Now()
		}
		isNew := func(ref reports.Ref) bool { return !f.givenUp[ref] }
		if time.Since(lastProgress) > f.patience {
			maps.Copy(f.givenUp, undecided)
		}
		if !slices.ContainsFunc(slices.Collect(maps.Keys(undecided)), isNew) {
			return Settlement{Capacity: answer, Undecided: undecided}, s.outlastTheSecond(ctx)
		}
		err = f.awaitChange(ctx)
		if err != nil {
			return Settlement{}, err
		}
	}
}

// outlastTheSecond makes the next workload younger than those so far, where that counts. Kueue knows ages to the second, and
// settles a tie by chance.
func (s *survey) outlastTheSecond(ctx context.Context) error {
	if !slices.ContainsFunc(s.clusterQueues, clusterQueue.goesByAge) {
		return nil
	}
	thisSecond := time.Now().Truncate(time.Second)
	isFresh := func(condition metav1.Condition) bool { return !condition.LastTransitionTime.Time.Before(thisSecond) }
	for _, t := range s.tickets {
		if !t.CreationTimestamp.Time.Before(thisSecond) || slices.ContainsFunc(t.Status.Conditions, isFresh) {
			return await.NextSecond(ctx)
		}
	}
	return nil
}

func (f *Follower) awaitChange(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(readAgainAfter):
		return nil
	case <-f.changed:
	}
	err := await.Pause(ctx, gatherChanges)
	select {
	case <-f.changed:
	default:
	}
	return err
}

// undecided returns the workloads whose pods are still being made, placed or taken away.
func (s *survey) undecided() map[reports.Ref]bool {
	undecided := map[reports.Ref]bool{}
	for _, h := range s.households {
		if !s.isDecided(h) {
			undecided[h.head.ref()] = true
		}
	}
	for i := range s.pods.Items {
		pod := &s.pods.Items[i]
		head := s.family.head(pod.UID)
		if !api.HasEnded(pod.Status.Phase) && (pod.DeletionTimestamp != nil || isOrphan(head)) {
			undecided[head.ref()] = true
		}
	}
	return undecided
}

func (s *survey) isDecided(h *household) bool {
	if h.problem() != nil {
		return true
	}
	isUndecided := func(reason *reports.Reason) bool { return reason.Cause == reports.CauseStarting }
	isBeingEvicted := func(t *ticket) bool { return t.is("Evicted") && t.is("QuotaReserved") }
	if slices.ContainsFunc(s.reasonsOfPods(h), isUndecided) || slices.ContainsFunc(h.tickets, isBeingEvicted) {
		return false
	}
	for _, m := range h.members {
		if s.owesPods(h, m) {
			return false
		}
	}
	for _, group := range h.plan.Groups {
		if !s.hasItsPods(h, group) {
			return false
		}
	}
	return true
}

// owesPods reports whether one of Kubernetes' controllers has yet to make pods for a member.
func (s *survey) owesPods(h *household, m member) bool {
	var asked int64
	inOrder := false
	switch obj := m.Object.(type) {
	case *appsv1.Deployment:
		return obj.Status.ObservedGeneration < obj.Generation || !obj.Spec.Paused && !s.hasReplicaSets(h, obj)
	case *appsv1.ReplicaSet:
		asked = countOf(obj.Spec.Replicas)
	case *appsv1.StatefulSet:
		asked = countOf(obj.Spec.Replicas)
		inOrder = obj.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	case *batchv1.Job:
		if s.whyJobHasNoPods(obj) == nil && !slices.ContainsFunc(h.tickets, (*ticket).waits) {
			asked = wantedByJob(obj, countOf(obj.Spec.Parallelism))
		}
	default:
		return false
	}
	for _, pod := range h.pods {
		if !metav1.IsControlledBy(pod, m) {
			continue
		}
		if inOrder && !workloads.IsReady(pod) {
			return false
		}
		asked--
	}
	return asked > 0 && s.lastRefusal(m.GetUID()) == nil
}

// hasReplicaSets reports whether a Deployment has passed its number of pods on.
func (s *survey) hasReplicaSets(h *household, deployment *appsv1.Deployment) bool {
	var asked int64
	for _, m := range h.members {
		set, isSet := m.Object.(*appsv1.ReplicaSet)
		if isSet && metav1.IsControlledBy(set, deployment) {
			asked += countOf(set.Spec.Replicas)
		}
	}
	return asked == countOf(deployment.Spec.Replicas)
}

// hasItsPods reports whether a workload's controller has made all of a group's pods that it is going to.
func (s *survey) hasItsPods(h *household, group workloads.Group) bool {
	var made, placed int64
	for _, m := range h.members {
		inGroup := m.GetLabels()[workloads.GroupLabel] == group.Name
		if (inGroup || m.GetUID() == h.head.GetUID()) && s.lastRefusal(m.GetUID()) != nil {
			return true
		}
		pod, isPod := m.Object.(*corev1.Pod)
		if !isPod || !inGroup {
			continue
		}
		made++
		if pod.Spec.NodeName != "" {
			placed++
		}
	}
	return made >= min(group.Replicas, workloads.EndOfBatch(placed)) || len(h.pods) >= workloads.MostPods
}
