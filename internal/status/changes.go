package status

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// watchedKinds are those whose changes can change a status. A workload of any other kind shows in the objects that it owns.
var watchedKinds = []schema.GroupKind{
	api.CRD.GroupKind(),
	api.Node.GroupKind(),
	api.Pod.GroupKind(),
	api.Deployment.GroupKind(),
	api.Subscription.GroupKind(),
	api.DataScienceCluster.GroupKind(),
	api.Notebook.Kind.GroupKind(),
	api.InferenceService.Kind.GroupKind(),
	api.LLMInferenceService.Kind.GroupKind(),
	{Kind: "Event"},
	{Kind: "PersistentVolumeClaim"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "batch", Kind: "Job"},
	{Group: "policy", Kind: "PodDisruptionBudget"},
	{Group: "resource.k8s.io", Kind: "ResourceSlice"},
	{Group: "kueue.x-k8s.io", Kind: "ClusterQueue"},
	{Group: "kueue.x-k8s.io", Kind: "LocalQueue"},
	{Group: "kueue.x-k8s.io", Kind: "Workload"},
	{Group: "ray.io", Kind: "RayCluster"},
	{Group: "ray.io", Kind: "RayJob"},
	{Group: "kubeflow.org", Kind: "PyTorchJob"},
}

// Changes tells when a cluster's status may have changed.
type Changes struct {
	client  client.WithWatch
	pending chan struct{}
	// watching holds the kinds whose watch is open.
	watching sync.Map
}

// Follow watches a cluster until ctx ends. Wait and Settle take that ctx too.
func Follow(ctx context.Context, c client.WithWatch) *Changes {
	changes := &Changes{client: c, pending: make(chan struct{}, 1)}
	changes.watchTheRest(ctx)
	return changes
}

// Note counts as a change something that the API does not show.
func (c *Changes) Note() {
	select {
	case c.pending <- struct{}{}:
	default:
	}
}

// watchTheRest opens the watches that are not open. One that cannot be had is tried again after the next change, which
// may be the arrival of its CRD.
func (c *Changes) watchTheRest(ctx context.Context) {
	for _, kind := range watchedKinds {
		if _, open := c.watching.Load(kind); open {
			continue
		}
		watcher, err := c.watch(ctx, kind)
		if err != nil {
			continue
		}
		c.watching.Store(kind, true)
		go func() {
			for range watcher.ResultChan() {
				c.Note()
			}
			c.watching.Delete(kind)
			c.Note()
		}()
	}
}

// watch starts from the present, so that the objects that exist already are not all sent.
func (c *Changes) watch(ctx context.Context, kind schema.GroupKind) (watch.Interface, error) {
	mapping, err := api.Mapping(c.client.RESTMapper(), kind)
	if err != nil {
		return nil, err
	}
	list := &metav1.PartialObjectMetadataList{}
	listKind := mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List")
	list.SetGroupVersionKind(listKind)
	if err := c.client.List(ctx, list, client.Limit(1)); err != nil {
		return nil, err
	}
	list.SetGroupVersionKind(listKind)
	return c.client.Watch(ctx, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
}

// Wait returns once something has changed since the last call.
func (c *Changes) Wait(ctx context.Context) error {
	select {
	case <-c.pending:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Settle returns once nothing has changed for quiet, or after longest. It then follows any kind that has come to be served.
func (c *Changes) Settle(ctx context.Context, quiet, longest time.Duration) {
	c.quieten(ctx, quiet, longest)
	c.watchTheRest(ctx)
}

func (c *Changes) quieten(ctx context.Context, quiet, longest time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for {
		select {
		case <-c.pending:
		case <-time.After(quiet):
			return
		case <-ctx.Done():
			return
		}
	}
}

const (
	// calmQuiet is longer than the gaps while controllers and the scheduler answer one another.
	calmQuiet = 700 * time.Millisecond
	// calmLongest keeps a cluster that never rests from holding up a command.
	calmLongest = 15 * time.Second
)

// AwaitCalm lets a cluster answer what has just been done to it, so that the next status shows the result and not a step on the way.
func AwaitCalm(ctx context.Context, c client.WithWatch) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	Follow(ctx, c).quieten(ctx, calmQuiet, calmLongest)
}
