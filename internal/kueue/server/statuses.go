package server

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// updateStatuses writes now the queues' counts and conditions that Kueue's controllers would write a second later.
// Those also make up for a failure here.
func (k *runningKueue) updateStatuses(ctx context.Context) {
	var clusterQueues v1beta2.ClusterQueueList
	_ = k.client.List(ctx, &clusterQueues, client.UnsafeDisableDeepCopy)
	for _, queue := range clusterQueues.Items {
		_, _ = k.clusterQueues.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&queue)})
	}
	var localQueues v1beta2.LocalQueueList
	_ = k.client.List(ctx, &localQueues, client.UnsafeDisableDeepCopy)
	for _, queue := range localQueues.Items {
		_, _ = k.localQueues.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&queue)})
	}
}

// A changesOnly client drops the update of a status that has not changed. Kueue's controllers send one in every pass, and it
// would count as work.
type changesOnly struct{ client.Client }

func (c changesOnly) Status() client.SubResourceWriter {
	return changedStatuses{SubResourceWriter: c.Client.Status(), cache: c.Client}
}

type changedStatuses struct {
	client.SubResourceWriter
	cache client.Reader
}

func (s changedStatuses) Update(ctx context.Context, obj client.Object, options ...client.SubResourceUpdateOption) error {
	known := obj.DeepCopyObject().(client.Object)
	if err := s.cache.Get(ctx, client.ObjectKeyFromObject(obj), known); err != nil {
		return err
	}
	if equality.Semantic.DeepEqual(known, obj) {
		return nil
	}
	return s.SubResourceWriter.Update(ctx, obj, options...)
}
