package promptlists

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
)

// A slowCache takes some time over each list, and counts how often etcd is asked meanwhile.
type slowCache struct {
	storage.Interface
	takes time.Duration
	asked atomic.Int32
}

func (c *slowCache) GetList(context.Context, string, storage.ListOptions, runtime.Object) error {
	<-time.After(c.takes)
	return nil
}

func (c *slowCache) RequestWatchProgress(context.Context) error {
	c.asked.Add(1)
	return nil
}

func TestEtcdIsAskedOnlyWhileACurrentListWaits(t *testing.T) {
	for name, row := range map[string]struct {
		resourceVersion string
		takes           time.Duration
		asked           int32
	}{
		"answered at once":    {"", firstReminder / 2, 0},
		"ever less often":     {"", 10 * firstReminder, 3},
		"any version will do": {"0", 10 * firstReminder, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			g := NewWithT(t)
			cache := &slowCache{takes: row.takes}
			options := storage.ListOptions{ResourceVersion: row.resourceVersion}
			g.Expect(promptStorage{cache}.GetList(t.Context(), "", options, nil)).To(Succeed())
			// This is synctest's clock, so it takes no time to see that nothing more is asked.
			<-time.After(time.Hour)
			g.Expect(cache.asked.Load()).To(Equal(row.asked), name)
		})
	}
}
