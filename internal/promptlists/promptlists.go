// Package promptlists spares the API server's lists a wait that only matters to a cluster that is driven as hard as ours.
//
// A list is answered from the server's cache, once etcd has confirmed that the cache is up to date. The cache asks for that
// at most every 100 ms, so a controller that lists a kind in each pass spends most of its time waiting.
package promptlists

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
)

// firstReminder is how long a list waits before etcd is asked. Each further wait is twice as long.
const firstReminder = 2 * time.Millisecond

// Getter gives each kind the storage that the embedded one would, with prompt lists.
type Getter struct{ generic.RESTOptionsGetter }

// GetRESTOptions implements generic.RESTOptionsGetter.
func (g Getter) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := g.RESTOptionsGetter.GetRESTOptions(resource, example)
	decorate := options.Decorator
	options.Decorator = func(
		config *storagebackend.ConfigForResource, prefix string, key func(runtime.Object) (string, error),
		newObject, newList func() runtime.Object, attributes storage.AttrFunc, triggers storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		cached, destroy, err := decorate(config, prefix, key, newObject, newList, attributes, triggers, indexers)
		return promptStorage{cached}, destroy, err
	}
	return options, err
}

type promptStorage struct{ storage.Interface }

func (s promptStorage) GetList(ctx context.Context, key string, options storage.ListOptions, list runtime.Object) error {
	mustBeCurrent := options.ResourceVersion == ""
	if mustBeCurrent {
		waiting, answered := context.WithCancel(ctx)
		defer answered()
		go s.remind(waiting)
	}
	return s.Interface.GetList(ctx, key, options, list)
}

func (s promptStorage) remind(waiting context.Context) {
	for pause := firstReminder; ; pause *= 2 {
		select {
		case <-waiting.Done():
			return
		case <-time.After(pause):
			// If this fails, the cache's own request still comes. etcd's client may keep the context for a stream that others share.
			_ = s.RequestWatchProgress(context.WithoutCancel(waiting))
		}
	}
}
