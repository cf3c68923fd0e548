package simulated

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

const busyMetrics = `# HELP workqueue_depth Current depth of the queue
# TYPE workqueue_depth gauge
workqueue_depth{controller="a",name="a"} 2
workqueue_depth{controller="b",name="has } in it"} 1
controller_runtime_active_workers{controller="a"} 1
workqueue_retries_total{controller="a",name="a"} 1e+01
go_goroutines 80
`

func TestQueuesAreAddedUpOverTheControllers(t *testing.T) {
	g := NewWithT(t)
	g.Expect(readQueues(busyMetrics)).To(Equal(queueState{shown: true, work: 4, putOff: 10}))
	for _, unreadable := range []string{"", "Unauthorized", `workqueue_depth{name="a"} 0`, busyMetrics + `workqueue_depth{name="c`} {
		g.Expect(readQueues(unreadable).shown).To(BeFalse(), unreadable)
	}
}

func TestATargetIsOutOfWorkOnlyIfEveryProgramShowsThat(t *testing.T) {
	g := NewWithT(t)
	empty := queueState{shown: true}
	var history queueHistory
	g.Expect(history.isOutOfWork([]queueState{empty, empty}, time.Second)).To(BeTrue())
	g.Expect(history.isOutOfWork([]queueState{empty, {shown: true, work: 1}}, time.Second)).To(BeFalse())
	g.Expect(history.isOutOfWork([]queueState{{}, empty}, time.Second)).To(BeFalse())
	g.Expect(history.isOutOfWork(nil, time.Second)).To(BeFalse())
}

func TestWorkThatWasPutOffMayStillCome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var history queueHistory
		retrying := []queueState{{shown: true, putOff: 1}}
		g.Expect(history.isOutOfWork(retrying, time.Second)).To(BeFalse())
		<-time.After(time.Second)
		g.Expect(history.isOutOfWork(retrying, 2*time.Second)).To(BeFalse())
		g.Expect(history.isOutOfWork(retrying, time.Second)).To(BeTrue())
	})
}
