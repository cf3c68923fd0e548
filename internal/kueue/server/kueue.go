package server

import (
	"context"
	"fmt"
	"time"

	dto "github.com/prometheus/client_model/go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	"sigs.k8s.io/kueue/apis/kueue/v1beta2"
	queuecache "sigs.k8s.io/kueue/pkg/cache/queue"
	schedulercache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/constants"
	"sigs.k8s.io/kueue/pkg/controller/core"
	"sigs.k8s.io/kueue/pkg/controller/core/indexer"
	"sigs.k8s.io/kueue/pkg/controller/tas"
	tasindexer "sigs.k8s.io/kueue/pkg/controller/tas/indexer"
	"sigs.k8s.io/kueue/pkg/metrics"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption/expectations"
	"sigs.k8s.io/kueue/pkg/util/roletracker"
	"sigs.k8s.io/kueue/pkg/webhooks"

	"github.com/odhsim/odhsim/internal/kueue"
)

// retryDelay is how long Kueue gathers changes before it looks again at the workloads that did not fit. On a cluster that is
// a second, which every wait for idleness would have to outlast.
const retryDelay = 20 * time.Millisecond

// runningKueue is what can be asked of Kueue's parts while they run.
type runningKueue struct {
	client client.Reader
	queues *queuecache.Manager
	usage  *schedulercache.Cache
	// These two write the queues' statuses. They are second copies of Kueue's controllers, which watch nothing.
	clusterQueues reconcile.Reconciler
	localQueues   reconcile.Reconciler
}

// addKueue adds Kueue's own parts to a manager.
func addKueue(ctx context.Context, mgr manager.Manager, settings kueue.Scheduling) (*runningKueue, error) {
	if err := indexer.Setup(ctx, mgr.GetFieldIndexer()); err != nil {
		return nil, err
	}
	if err := tasindexer.SetupIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return nil, err
	}
	c := mgr.GetClient()
	config := configuration(settings)
	preemptions := expectations.New()
	usage := schedulercache.New(c,
		schedulercache.WithFairSharing(settings.FairSharing),
		schedulercache.WithPodsReadyTracking(settings.OneAtATime))
	retries := queuecache.NewRequeuer(queuecache.WithBatchPeriod(retryDelay))
	queues := queuecache.NewManager(c, usage, retries, queuecache.WithPreemptionExpectations(preemptions))

	failed, err := core.SetupControllers(mgr, queues, usage, config, nil, preemptions, nil)
	if err != nil {
		return nil, fmt.Errorf("the controller for %s: %w", failed, err)
	}
	failed, err = tas.SetupControllers(mgr, queues, usage, config, nil)
	if err != nil {
		return nil, fmt.Errorf("the controller %s: %w", failed, err)
	}
	failed, err = webhooks.Setup(mgr, nil)
	if err != nil {
		return nil, fmt.Errorf("the webhook for %s: %w", failed, err)
	}
	events := mgr.GetEventRecorderFor(constants.AdmissionName) //nolint:staticcheck // Kueue takes the older kind of recorder.
	admitter := scheduler.New(queues, usage, &repeatFilter{Client: c}, events,
		scheduler.WithFairSharing(config.FairSharing),
		scheduler.WithPreemptionExpectations(preemptions))
	for _, part := range []manager.Runnable{retries, admitter} {
		if err := mgr.Add(part); err != nil {
			return nil, err
		}
	}
	return &runningKueue{
		client:        c,
		queues:        queues,
		usage:         usage,
		clusterQueues: core.NewClusterQueueReconciler(changesOnly{c}, queues, usage, core.WithFairSharing(settings.FairSharing)),
		localQueues:   core.NewLocalQueueReconciler(changesOnly{c}, queues, usage),
	}, nil
}

// configuration is what Red Hat's operator makes of the settings.
func configuration(settings kueue.Scheduling) *configapi.Configuration {
	config := &configapi.Configuration{Namespace: new(configapi.DefaultNamespace)}
	if settings.FairSharing {
		strategies := []configapi.PreemptionStrategy{configapi.LessThanOrEqualToFinalShare, configapi.LessThanInitialShare}
		config.FairSharing = &configapi.FairSharing{PreemptionStrategies: strategies}
	}
	if settings.PodsReadyTimeout > 0 {
		config.WaitForPodsReady = &configapi.WaitForPodsReady{
			Timeout:        metav1.Duration{Duration: settings.PodsReadyTimeout},
			BlockAdmission: &settings.OneAtATime,
		}
	}
	configapi.SetDefaults_Configuration(config)
	return config
}

// look tells how far the scheduler has got.
func (k *runningKueue) look(ctx context.Context) progress {
	return progress{backlog: k.backlog(ctx), cycles: cycles(), slowestTimer: k.slowestTimer(ctx)}
}

// backlog counts the workloads that the scheduler is trying or has yet to try.
func (k *runningKueue) backlog(ctx context.Context) int {
	var queues v1beta2.ClusterQueueList
	_ = k.client.List(ctx, &queues, client.UnsafeDisableDeepCopy)
	setAside := k.queues.DumpInadmissible()
	count := 0
	for _, queue := range queues.Items {
		name := v1beta2.ClusterQueueReference(queue.Name)
		pending, err := k.queues.Pending(&queue)
		if err == nil && k.usage.ClusterQueueActive(name) {
			count += max(pending-len(setAside[name]), 0)
		}
	}
	return count
}

// cycles counts the scheduler's cycles that have admitted nothing.
func cycles() int {
	counter := metrics.AdmissionAttemptsTotal.WithLabelValues(string(metrics.AdmissionResultInadmissible), roletracker.GetRole(nil))
	var reading dto.Metric
	_ = counter.Write(&reading)
	return int(reading.GetCounter().GetValue())
}

// slowestTimer is the longest that Kueue may put off a change. Its controllers for topologies gather changes for a second.
func (k *runningKueue) slowestTimer(ctx context.Context) time.Duration {
	var topologies v1beta2.TopologyList
	_ = k.client.List(ctx, &topologies, client.UnsafeDisableDeepCopy)
	if len(topologies.Items) > 0 {
		return constants.UpdatesBatchPeriod
	}
	return retryDelay
}
