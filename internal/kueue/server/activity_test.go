package server

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"sigs.k8s.io/kueue/pkg/features"

	"github.com/odhsim/odhsim/internal/kueue/server/gates"
)

// A fakeKueue also collects the reports about itself.
type fakeKueue struct {
	waiting atomic.Int32
	cycles  atomic.Int32
	updates atomic.Int32

	mu      sync.Mutex
	reports string
}

func (k *fakeKueue) look(context.Context) progress {
	return progress{backlog: int(k.waiting.Load()), cycles: int(k.cycles.Load()), slowestTimer: retryDelay}
}

func (k *fakeKueue) updateStatuses(context.Context) { k.updates.Add(1) }

func (k *fakeKueue) Write(p []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.reports += string(p)
	return len(p), nil
}

// reportsAfter lets time pass on the test's own clock.
func (k *fakeKueue) reportsAfter(pause time.Duration) string {
	time.Sleep(pause)
	synctest.Wait()
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.reports
}

func TestKueueIsBusyUntilItsRequestsEndAndItsBacklogStopsShrinking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		k := &fakeKueue{}
		work := newActivity(k)
		go work.report(t.Context(), k)
		g.Expect(k.reportsAfter(time.Second)).To(Equal("-"))
		g.Expect(k.updates.Load()).To(BeEquivalentTo(1))

		end := work.begin()
		g.Expect(k.reportsAfter(time.Minute)).To(Equal("-+"))
		k.waiting.Store(10)
		end()
		for range 9 {
			g.Expect(k.reportsAfter(time.Second)).To(Equal("-+"))
			k.cycles.Add(1)
			k.waiting.Add(-1)
		}
		// The last one is the head of a StrictFIFO queue, and stays.
		g.Expect(k.reportsAfter(handOver)).To(Equal("-+"))
		k.cycles.Add(fruitlessCycles)
		g.Expect(k.reportsAfter(handOver)).To(Equal("-+-"))

		// Now the scheduler does not even try it.
		work.note(0)
		g.Expect(k.reportsAfter(standstill / 2)).To(Equal("-+-+"))
		g.Expect(k.reportsAfter(standstill)).To(Equal("-+-+-"))
	})
}

func TestKueuesGatesAreApartFromThoseOfKubernetes(t *testing.T) {
	g := NewWithT(t)
	g.Expect(utilfeature.DefaultMutableFeatureGate.GetAll()).NotTo(HaveKey(features.PartialAdmission))
	gates.UseKueues()
	g.Expect(features.Enabled(features.PartialAdmission)).To(BeTrue())
}
