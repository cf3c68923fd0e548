package server

import (
	"context"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// mostRepeats is how often one Workload is given the same reason to wait while no queue changes.
const mostRepeats = 3

// A repeatFilter is the scheduler's client. The scheduler tries the head of a StrictFIFO queue for ever. If that has several
// reasons to wait, it writes now one and now another, many times a second, and the cluster would never be idle.
type repeatFilter struct {
	client.Client

	mu sync.Mutex
	// versions are those of the ClusterQueues, by name, since the counting began.
	versions map[string]string
	counts   map[reasonToWait]int
}

type reasonToWait struct {
	workload types.UID
	message  string
}

func (f *repeatFilter) Status() client.SubResourceWriter {
	return filteredStatuses{SubResourceWriter: f.Client.Status(), filter: f}
}

type filteredStatuses struct {
	client.SubResourceWriter
	filter *repeatFilter
}

func (s filteredStatuses) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	if s.filter.isRepeat(ctx, obj) {
		return nil
	}
	return s.SubResourceWriter.Patch(ctx, obj, patch, opts...)
}

func (f *repeatFilter) isRepeat(ctx context.Context, obj client.Object) bool {
	workload, isWorkload := obj.(*v1beta2.Workload)
	if !isWorkload {
		return false
	}
	reserved := meta.FindStatusCondition(workload.Status.Conditions, v1beta2.WorkloadQuotaReserved)
	if reserved == nil || reserved.Status != metav1.ConditionFalse {
		return false
	}
	var queues v1beta2.ClusterQueueList
	_ = f.List(ctx, &queues, client.UnsafeDisableDeepCopy)
	versions := map[string]string{}
	for _, queue := range queues.Items {
		versions[queue.Name] = queue.ResourceVersion
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts == nil || !maps.Equal(versions, f.versions) {
		f.versions = versions
		f.counts = map[reasonToWait]int{}
	}
	reason := reasonToWait{workload: workload.UID, message: reserved.Message}
	f.counts[reason]++
	return f.counts[reason] > mostRepeats
}
